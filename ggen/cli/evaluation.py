"""Commands that score graphs."""

import click

COMMANDS: tuple[click.Command, ...] = ()
