"""What all benchmarks share: where the data is, the choice of cases, and clocks."""

import argparse
import os
import resource
import sys
from pathlib import Path
from time import perf_counter, process_time
from typing import Any, NamedTuple

SHARED = Path(__file__).resolve().parents[2] / "shared"
# Set for ggen too, which then finds data sets by name.
DATA = Path(os.environ.setdefault("GGEN_DATA_DIR", str(SHARED / "data")))
CHECKS = SHARED / "checks"


class Timing(NamedTuple):
    result: Any
    seconds: float
    cpu_seconds: float


def timed(work, *arguments, **keywords):
    wall, cpu = perf_counter(), process_time()
    result = work(*arguments, **keywords)
    return Timing(result, perf_counter() - wall, process_time() - cpu)


def best_of(repeats, work, *arguments, **keywords):
    timings = (timed(work, *arguments, **keywords) for _ in range(repeats))
    return min(timings, key=lambda timing: timing.seconds)


def peak_megabytes(of=resource.RUSAGE_SELF):
    return resource.getrusage(of).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def parser_for(description, cases):
    """A command line that takes the names of cases, and by default all of them."""

    def case(name):
        if name not in cases:
            raise argparse.ArgumentTypeError(f"{name} is none of {', '.join(cases)}")
        return name

    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", type=case, default=list(cases), help=", ".join(cases))
    return parser
