"""The benchmarks' result files, and the page that is made from them."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
RECORD = """
import sys
from results import record
for seed in range(20):
    for value in (0, 1):
        record("trial", {"writer": sys.argv[1], "seed": seed}, {"value": value})
"""


@pytest.fixture
def page():
    """The live globals of the page's generator."""
    return runpy.run_path(str(ROOT / "docs" / "make_figures.py"))["figures"].__globals__


def test_the_page_is_current(page):
    stored = (ROOT / "docs" / "figures.md").read_text("utf-8")
    assert page["figures"]() == stored, "Run python docs/make_figures.py"


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="a row names its commit")
def test_two_writers_leave_the_last_row_of_each_key(tmp_path):
    place = {"cwd": ROOT / "benchmarks", "env": os.environ | {"GGEN_RESULTS_DIR": str(tmp_path)}}
    writers = [subprocess.Popen([sys.executable, "-c", RECORD, name], **place) for name in "ab"]
    assert [writer.wait() for writer in writers] == [0, 0]
    rows = list(map(json.loads, (tmp_path / "trial.jsonl").read_text().splitlines()))
    found = sorted((row["writer"], row["seed"], row["value"]) for row in rows)
    assert found == [(name, seed, 1) for name in "ab" for seed in range(20)]
    assert set(rows[0]["measured"]) == {"commit", "processor", "cores"}


def test_seeds_give_a_mean_and_a_range_and_displace_carried_rows(page, tmp_path):
    new = {"commit": "bbb", "processor": "AMD", "cores": 1}
    old = new | {"commit": "aaa", "carried": True}
    trials = [("tree", 0.1, old), ("tree", 0.8, new), ("tree", 0.9, new), ("grid", 0.5, old)]
    rows = ({"set": name, "valid": valid, "measured": how} for name, valid, how in trials)
    (tmp_path / "trial.jsonl").write_text("\n".join(map(json.dumps, rows)))
    page["RESULTS"] = tmp_path
    found = page["cases"]("trial", "set")
    text = page["table"](found, {"Set": "{set}", "Valid": "{valid:.0%}", "Absent": "{fcd}"})
    assert text.splitlines()[2:] == [
        "| tree | 85% (80% to 90%) | (a) |",
        "| grid | 50% | (b) |",
        "",
        "*(a) Measured at commit `bbb`, on 1 core of an AMD.*",
        "*(b) Carried over from commit `aaa`, on 1 core of an AMD.*",
    ]
    assert page["listed"](page["where"](found, "valid < 0.6"), "{set}") == "grid"
