"""Commands that look at and convert graph files."""

import click

from ggen.cli import flags

reading_flags = flags.together(
    click.option("--format", help="The format to read, where the suffix does not tell it."),
    click.option(
        "--directed/--undirected",
        default=None,
        help="Read edges as directed where the file does not say; or ignore all directions.",
    ),
    click.option("--encoding", help="The text encoding, if not UTF-8, UTF-16 or Windows-1252."),
)

COMMANDS: tuple[click.Command, ...] = ()
