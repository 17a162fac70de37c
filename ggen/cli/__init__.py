"""The command line: a thin layer over the Python API. Commands import what they need when run."""

import io
import sys
from typing import Any

import click

from ggen._spelling import on_command_line
from ggen._support.machine import hold_libraries_to_quota
from ggen.cli import data, evaluation, generation, plugins, studies
from ggen.errors import GgenError


class _Ggen(click.Group):
    def main(self, *arguments: Any, **keywords: Any) -> Any:
        # A pipe on Windows has a code page such as cp1252, which lacks most letters.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        hold_libraries_to_quota()
        with on_command_line():
            return super().main(*arguments, **keywords)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GgenError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from None
        except MemoryError:
            raise click.ClickException("Out of memory. Use fewer or smaller graphs.") from None


@click.group(cls=_Ggen, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ggen-toolkit", prog_name="ggen")
def main() -> None:
    """Learn graphs from examples, sample new ones and measure how good they are."""


for module in (data, evaluation, generation, plugins, studies):
    for command in module.COMMANDS:
        main.add_command(command)
