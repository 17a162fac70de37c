"""The command that runs studies."""

from pathlib import Path
from typing import Any

import click

import ggen
from ggen._support.notes import note, warn
from ggen._support.text import counted, print_text
from ggen.cli import flags
from ggen.errors import GgenError


@click.command(
    epilog=flags.examples("ggen bench paper --dry-run", "ggen bench paper --quick --out paper")
)
@click.argument("study")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Default: a folder in ggen-runs, named after the study.",
)
@click.option(
    "--jobs", type=click.IntRange(min=1), help="Local processes. Default: fill the cores."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run the cells on this Dask cluster.")
@click.option("--quick", is_flag=True, help="A short pass, to see that everything works.")
@click.option("--dry-run", is_flag=True, help="List the cells, and run none.")
@click.option("--force", is_flag=True, help="Run finished cells again; use any folder.")
@flags.as_json
@flags.general
def bench(study: str, out: Path | None, as_json: bool, **arguments: Any) -> None:
    """Run STUDY, a TOML file or the built-in `paper` or `leaderboard`, and write its tables.

    Finished cells in --out are reused. The status is 1 if any cell failed.
    """
    out = out or Path("ggen-runs", Path(study).stem + "-quick" * arguments["quick"])
    try:
        result = ggen.bench(study, out, **arguments)
    except KeyboardInterrupt:
        warn("Interrupted. Finished cells are kept; repeat the command to run the others.")
        raise click.exceptions.Exit(flags.INTERRUPTED_STATUS) from None
    if as_json:
        flags.print_json({"cells": result.cells, "rows": result.rows})
    else:
        print_text(str(result))
    if arguments["dry_run"]:
        note(result.summary())
    if failed := result.cells["failed"]:
        raise GgenError(
            f"{counted(failed, 'cell')} failed, for the reasons given. Once these are mended, the "
            "same command runs only what is missing."
        )
