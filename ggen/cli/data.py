"""Commands that look at and convert graph files."""

import click

COMMANDS: tuple[click.Command, ...] = ()
