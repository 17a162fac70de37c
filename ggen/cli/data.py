"""Commands that look at and convert graph files."""

from pathlib import Path
from typing import Any

import click

from ggen._support.notes import note
from ggen._support.text import counted, printable
from ggen.cli import flags
from ggen.options import by_stage

reading_flags = flags.together(
    click.option("--format", help="The format to read, where the suffix does not tell it."),
    click.option(
        "--directed/--undirected",
        default=None,
        help="Read edges as directed where the file does not say; or ignore all directions.",
    ),
    click.option("--encoding", help="The text encoding, if not UTF-8, UTF-16 or Windows-1252."),
)
_data_flags = flags.together(reading_flags, flags.options, flags.seed, flags.general)


def reading_keywords(given: dict[str, Any]) -> dict[str, Any]:
    """The values of the reading flags, `-o` and `--seed` as the keywords of `ggen.read`."""
    return given | {"options": by_stage(given["options"], ("data",))["data"]}


@click.command(
    epilog=flags.examples("ggen inspect flows.csv", "ggen inspect network.edges --directed --json")
)
@click.argument("data")
@flags.as_json
@_data_flags
def inspect(data: str, as_json: bool, **given: Any) -> None:
    """Describe the graphs of a data set, a file or a folder, and how they were read."""
    from ggen.data import load, summary

    reading = load(data, **reading_keywords(given), for_losses=True)
    found, lines = summary.summarise(reading, given["seed"])
    if as_json:
        for message in found["notes"]:
            note(message)
        flags.print_json(found)
        return
    for title, text in lines:
        click.echo(f"{title:<12} {printable(text)}")


@click.command(
    epilog=flags.examples(
        "ggen convert workflows.jsonl workflows.graphml",
        "ggen convert workflows.jsonl tables/ --to tables",
    )
)
@click.argument("data")
@click.argument("file")
@click.option("--to", metavar="FORMAT", help="The format to write, where FILE does not tell it.")
@click.option("--lossy", is_flag=True, help="Allow FILE to lack something that DATA has.")
@flags.force
@_data_flags
def convert(data: str, file: str, to: str | None, lossy: bool, force: bool, **given: Any) -> None:
    """Write DATA in the format of FILE. A FILE that ends in a slash becomes a folder."""
    from ggen.data import writing
    from ggen.data.locating import format_by_suffix

    is_told = not Path(data).is_file() or format_by_suffix(Path(data))
    if to is None and is_told and not format_by_suffix(Path(file)):
        # Only the format of FILE is in doubt, so that is what --format must mean.
        to, given["format"] = given["format"], None
    count = writing.convert(data, file, to, lossy, force, reading_keywords(given))
    note(f"Wrote {counted(count, 'graph')} to {file}.")


@click.command(epilog=flags.examples("ggen draw train.g6 samples.g6 --out both.png --count 3"))
@click.argument("data", nargs=-1, required=True)
@click.option("--out", required=True, metavar="FILE", help="A .png, .svg or .pdf file.")
@click.option("--count", type=click.IntRange(min=1), default=6, help="Of each DATA. Default: 6.")
@flags.force
@_data_flags
def draw(data: tuple[str, ...], out: str, count: int, force: bool, **given: Any) -> None:
    """Draw graphs chosen at random from each DATA, one set above the other."""
    from ggen.report import pictures

    sets = {name: name for name in data}
    pictures.draw(sets, out, count=count, force=force, **reading_keywords(given))
    note(f"Wrote {out}.")
