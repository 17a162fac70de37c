"""The command line: a thin layer over the Python API. Commands import what they need when run."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from ggen._spelling import on_command_line
from ggen._support.machine import hold_libraries_to_quota
from ggen.errors import GgenError

_COMMANDS = {
    "data": ("inspect", "convert", "draw"),
    "evaluation": ("evaluate",),
    "generation": ("run", "fit", "sample", "score"),
    "plugins": ("list-plugins", "describe", "check-plugin"),
    "studies": ("bench",),
}
"""By their module, of which only one is imported."""


class _Ggen(click.Group):
    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        # As it ends, Python would search all that the libraries have loaded for cycles.
        atexit.register(gc.freeze)
        return super().__call__(*arguments, **keywords)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(name for names in _COMMANDS.values() for name in names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # For an unknown name all are loaded, so that click can suggest one.
        homes = [module for module, names in _COMMANDS.items() if cmd_name in names] or _COMMANDS
        for home in homes:
            for name in _COMMANDS[home]:
                self.add_command(vars(import_module(f"{__name__}.{home}"))[name.replace("-", "_")])
        return super().get_command(ctx, cmd_name)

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
