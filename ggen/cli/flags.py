"""Flags and output that several commands share."""

import logging
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeAlias

import click
import msgspec

from ggen._support.notes import logger
from ggen.registry import plugins

INTERRUPTED_STATUS = 130
Command: TypeAlias = Callable[..., Any]
Flag: TypeAlias = Callable[[Command], Command]


def together(*flags: Flag) -> Flag:
    """Several flags as one decorator, in this order."""

    def apply(command: Command) -> Command:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return apply


def declared_by(struct: type) -> Flag:
    """A flag for each field of a dataclass whose metadata has a `help`."""
    flags = []
    for field in fields(struct):
        if settings := dict(field.metadata):
            name = settings.pop("name", field.name.replace("_", "-"))
            flags.append(click.option(f"--{name}", field.name, default=field.default, **settings))
    return together(*flags)


def examples(*commands: str) -> str:
    """The end of a command's help."""
    return "\n  ".join(["\b\nExamples:", *commands])


def print_json(value: object) -> None:
    """As bytes, since JSON is UTF-8 whatever the output's encoding."""
    click.echo(msgspec.json.format(msgspec.json.encode(value)))


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


def _show_notes(context: click.Context, _: click.Parameter, quiet: bool) -> None:
    handler, level = _StandardError(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    context.call_on_close(lambda: logger.removeHandler(handler))
    context.call_on_close(lambda: logger.setLevel(level))


def _load_plugins(_: click.Context, __: click.Parameter, files: tuple[Path, ...]) -> None:
    for file in files:
        plugins().add_file(file)


def _split_assignments(_: click.Context, __: click.Parameter, texts: list[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise click.BadParameter(f"'{text}' has no value. Write STAGE.KEY=VALUE.")
    pairs = (text.split("=", 1) for text in texts)
    return {key.strip(): value.strip() for key, value in pairs}


general = together(
    click.option(
        "--quiet",
        "-q",
        is_flag=True,
        expose_value=False,
        callback=_show_notes,
        help="Hide progress and notes.",
    ),
    click.option(
        "--plugin",
        multiple=True,
        metavar="FILE.py",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        expose_value=False,
        callback=_load_plugins,
        help="Load plugins from a Python file. Repeatable.",
    ),
)
options = click.option(
    "--option",
    "-o",
    "options",
    multiple=True,
    metavar="STAGE.KEY=VALUE",
    callback=_split_assignments,
    help="Set an option; `ggen describe NAME` lists them. Repeatable.",
)
seed = click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    help="It decides all that is random. Default: 0.",
)
force = click.option("--force", is_flag=True, help="Overwrite what is there.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
