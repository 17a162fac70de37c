import csv
from pathlib import Path

import pytest

from ggen.registry import plugins


@pytest.fixture
def tiny():
    """A study of baselines alone, which takes a moment."""
    return {
        "data": ["community-small"],
        "options": {"data.graphs": 30},
        "models": ["er", "ba"],
        "seeds": [0, 1],
        "count": 20,
        "metrics": ["degree", "nodes", "connected"],
        "figures": False,
    }


@pytest.fixture
def csv_rows():
    def read(folder):
        with Path(folder, "results.csv").open(encoding="utf-8", newline="") as stream:
            return list(csv.DictReader(stream))

    return read


@pytest.fixture
def moody(tmp_path):
    """Loads a copy of the plugin file with misbehaving baselines, and gives its path."""
    path = tmp_path / "moody.py"
    path.write_bytes(Path(__file__).with_name("moody.py").read_bytes())
    plugins().add_file(path)
    yield path
    plugins.cache_clear()
