"""What all benchmarks share: where the data is, the choice of cases, and clocks."""

import argparse
import json
import os
import resource
import subprocess
import sys
from pathlib import Path
from time import perf_counter, process_time
from typing import Any, NamedTuple

SHARED = Path(__file__).resolve().parents[2] / "shared"
# Set for ggen too, which then finds data sets by name.
DATA = Path(os.environ.setdefault("GGEN_DATA_DIR", str(SHARED / "data")))
CHECKS = SHARED / "checks"
GGEN = Path(sys.executable).with_name("ggen")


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


def process(*command):
    """The seconds, CPU seconds and peak memory of a command."""
    # A child's peak starts from its parent's, so this small file stands in between.
    watched = [sys.executable, __file__, *map(str, command)]
    return json.loads(subprocess.check_output(watched))


def python(code):
    """As `process`, without the time that Python takes to free its objects at the end."""
    return process(sys.executable, "-Wignore", "-c", f"{code}; import os; os._exit(0)")


def _watch(command):
    seconds = timed(subprocess.run, command, check=True, stdout=subprocess.DEVNULL).seconds
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return {
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "megabytes": peak_megabytes(resource.RUSAGE_CHILDREN),
    }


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


if __name__ == "__main__":
    print(json.dumps(_watch(sys.argv[1:])))
