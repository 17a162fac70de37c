from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from ggen.cli import main

# Seeded and quick; no deadline, because a first call may compile.
settings.register_profile("ggen", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("ggen")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public benchmark graphs are not in ../shared/data")
    return folder


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run a ggen command in an empty folder. Unless `fails` is set, it must succeed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result

    return run
