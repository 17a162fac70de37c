"""Commands that score graphs."""

from pathlib import Path
from typing import Any

import click

from ggen.cli import flags
from ggen.cli.data import reading_flags

scoring_flags = flags.together(
    click.option(
        "--protocol",
        metavar="NAME",
        help="The table of metrics: standard, full, graphrnn, gran or a plugin's. "
        "Default: the one for the kind of graph, such as molecules, or else standard.",
    ),
    click.option(
        "--metric",
        "metrics",
        multiple=True,
        metavar="NAME",
        help="Compute only this metric; +NAME adds it to the protocol's. Repeatable.",
    ),
)


@click.command()
@click.argument("reference")
@click.argument("generated")
@click.option("--train", metavar="DATA", help="The training graphs, for the floor and novelty.")
@scoring_flags
@click.option(
    "--permutations",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Give each MMD a p-value from N permutations, such as 999.",
)
@click.option(
    "--most-graphs",
    type=click.IntRange(min=2),
    metavar="N",
    help="Compare larger sets through a random subsample of N graphs. Default: 10,000.",
)
@click.option(
    "--report",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also write the table, with plots of the distributions, as an HTML page.",
)
@flags.force
@flags.options
@reading_flags
@flags.seed
@flags.as_json
@flags.general
def evaluate(
    as_json: bool, most_graphs: int | None, report: Path | None, force: bool, **arguments: Any
) -> None:
    """Compare GENERATED graphs with REFERENCE graphs that the generator has not seen."""
    from ggen import evaluation
    from ggen._support.files import refuse_existing
    from ggen.data import protect_inputs

    if report:
        protect_inputs([arguments[name] for name in ("reference", "generated", "train")], report)
        refuse_existing(report, force)
    result = evaluation.evaluate(**arguments, most_graphs=most_graphs or evaluation.MOST_GRAPHS)
    if report:
        from ggen.report.page import write_evaluation_page

        title = f"{arguments['generated']} against {arguments['reference']}"
        write_evaluation_page(result, title, report, force)
    if as_json:
        flags.print_json(result.to_dict())
    else:
        evaluation.print_table({"generated": result})
