"""Time and peak memory of whole commands, as a user waits for them.

    python benchmarks/commands.py [CASE ...]

`first-run` is the README's command with an empty cache of compiled code. The others find theirs in
the cache, and take the quicker of two calls.
"""

import contextlib
import os
from tempfile import TemporaryDirectory
from unittest.mock import patch

from harness import DATA, GGEN, parser_for, process
from results import record

import ggen

SMALL = DATA / "benchmarks" / "community-small"


def measure(line, calls=2):
    costs = (process(GGEN, *line.split()) for _ in range(calls))
    record("commands", {"command": line}, min(costs, key=lambda cost: cost["seconds"]))


def small():
    ggen.write(ggen.read(SMALL), "small.g6", force=True)
    measure("list-plugins")
    measure("inspect small.g6")
    measure("evaluate small.g6 small.g6")


def sampling():
    ggen.fit(SMALL, model="graphrnn-rnn", out="graphrnn")
    for count in (10, 100_000, 1_000_000):
        measure(f"sample graphrnn --count {count} --out new.jsonl --force")


def first_run():
    ggen.write(ggen.read("pipelines"), "builds.graphml")
    with patch.dict(os.environ, NUMBA_CACHE_DIR="empty-cache"):
        measure("run --data builds.graphml --out first", calls=1)


CASES = {"small": small, "sampling": sampling, "first-run": first_run}

if __name__ == "__main__":
    names = parser_for(__doc__, CASES).parse_args().cases
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in names:
            CASES[name]()
