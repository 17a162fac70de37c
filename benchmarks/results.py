"""The result files that benchmarks write, and from which docs/make_figures.py makes its page.

A file is JSON Lines. A row holds the key that names its case, its figures, and under "measured"
the commit and the machine. Set GGEN_RESULTS_DIR to try something without replacing these rows.
"""

import json
import os
import platform
import re
import subprocess
from pathlib import Path

from filelock import FileLock
from loky import cpu_count

ROOT = Path(__file__).resolve().parents[1]
FOLDER = Path(os.environ.get("GGEN_RESULTS_DIR", ROOT / "benchmarks" / "results"))
DIGITS = 6


def commit():
    """The last one that changed the package, with a plus if it has been edited since."""

    def git(*arguments):
        command = ["git", *arguments, "--", "ggen", "plugins"]
        return subprocess.check_output(command, cwd=ROOT, text=True).strip()

    return git("log", "-1", "--format=%H")[:7] + "+" * bool(git("status", "--porcelain"))


def processor():
    if platform.system() != "Linux":
        return platform.processor()
    about = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", about)
    vectors = " with AVX-512" if "avx512f" in about else " with AVX2" if "avx2" in about else ""
    return (name[1] if name else platform.machine()) + vectors


# Taken on import, since the checkout may move on while a benchmark runs.
MEASURED = {"commit": commit(), "processor": processor(), "cores": cpu_count()}


def rows(name, **key):
    """The rows of a result file that have these values."""
    path = FOLDER / f"{name}.jsonl"
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return [row for row in map(json.loads, lines) if key.items() <= row.items()]


def record(name, key, figures):
    """Prints a row, and stores it in the place of the one with the same key."""
    text = json.dumps(key | figures, default=lambda array: array.tolist())
    row = json.loads(text, parse_float=lambda number: float(f"{float(number):.{DIGITS}g}"))
    print(json.dumps(row), flush=True)
    row.setdefault("measured", MEASURED)
    FOLDER.mkdir(parents=True, exist_ok=True)
    with FileLock(FOLDER / ".lock"):
        kept = rows(name)
        same = (i for i, old in enumerate(kept) if all(old.get(k) == row[k] for k in key))
        place = next(same, len(kept))
        kept[place : place + 1] = [row]
        draft = FOLDER / ".draft"
        draft.write_text("".join(f"{json.dumps(each)}\n" for each in kept), encoding="utf-8")
        draft.replace(FOLDER / f"{name}.jsonl")
