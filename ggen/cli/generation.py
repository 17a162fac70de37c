"""Commands that train generators and use them."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import click

import ggen
from ggen._support.notes import note, warn
from ggen.cli import flags
from ggen.cli.config import config_flag, with_file_options
from ggen.cli.data import reading_flags, reading_keywords
from ggen.cli.evaluation import scoring_flags
from ggen.generation.arguments import NETWORK_COUNT, Recipe, Sampling

_FOLDER = click.Path(path_type=Path)

training_flags = flags.together(
    flags.declared_by(Recipe),
    click.option("--resume", is_flag=True, help="Start, go on, or find the run finished."),
    config_flag,
    flags.options,
    reading_flags,
    flags.seed,
    flags.force,
)


def sampling_flags(default_count: int) -> flags.Flag:
    """--count and the flags of `Sampling`."""
    return flags.together(
        click.option(
            "--count",
            type=int,
            help=f"Graphs to make. Default: {default_count}, or {NETWORK_COUNT} of one network.",
        ),
        flags.declared_by(Sampling),
    )


@click.command(
    epilog=flags.examples(
        "ggen run --data workflows.jsonl",
        "ggen run --data train.g6 --model er --out tried",
    )
)
@training_flags
@sampling_flags(default_count=256)
@scoring_flags
@click.option(
    "--out",
    type=_FOLDER,
    metavar="DIR",
    help="The run directory. Default: a new folder in ggen-runs.",
)
@flags.as_json
@flags.general
def run(out: Path | None, options: dict[str, Any], as_json: bool, **arguments: Any) -> None:
    """Fit, sample, and judge the samples against held-out graphs."""
    from ggen.evaluation import print_table

    if out is None and arguments["resume"]:
        raise click.UsageError("--resume needs the --out of the run.")
    folders = (Path("ggen-runs", f"run-{number}") for number in count(1))
    out = out or next(folder for folder in folders if not folder.exists())
    with _reporting_interrupt(out):
        result = ggen.run(out=out, options=with_file_options(options), **arguments)
    if as_json:
        flags.print_json(result.to_dict())
    else:
        print_table(result.evaluations())


@click.command(
    epilog=flags.examples(
        "ggen fit --data network.edges --out lookalike",
        "ggen fit --data train.g6 --steps 200 --out brief",
    )
)
@training_flags
@click.option("--out", type=_FOLDER, metavar="DIR", required=True, help="The run directory.")
@flags.general
def fit(out: Path, options: dict[str, Any], **arguments: Any) -> None:
    """Train a model, or fit a baseline, and store it."""
    with _reporting_interrupt(out):
        ggen.fit(out=out, options=with_file_options(options), **arguments)
    note(f"The model is in {out}.")


@click.command(
    epilog=flags.examples(
        "ggen sample model --count 20 --out new.jsonl",
        "ggen sample model --nodes 2x --out larger.graphml",
    )
)
@click.argument("directory", metavar="DIR", type=_FOLDER)
@sampling_flags(default_count=100)
@click.option("--out", metavar="FILE", required=True, help="The file to write.")
@click.option("--format", help="The file's format, if its suffix does not say.")
@click.option("--lossy", is_flag=True, help="Write even what the format cannot hold whole.")
@click.option("--device", default="cpu", help="cpu (the default), cuda, cuda:N or mps.")
@click.option("--seed", type=click.IntRange(min=0), help="Default: a fresh one, which is printed.")
@flags.force
@flags.general
def sample(directory: Path, out: str, **arguments: Any) -> None:
    """Sample graphs from a stored run into a file."""
    ggen.load(directory).sample_to(out, **arguments)


@click.command(
    epilog=flags.examples(
        "ggen score model test.g6",
    )
)
@click.argument("directory", metavar="DIR", type=_FOLDER)
@click.argument("data")
@click.option("--orders", default=16, show_default=True, help="Orders to sample for each graph.")
@reading_flags
@flags.options
@flags.seed
@flags.as_json
@flags.general
def score(directory: Path, data: str, orders: int, as_json: bool, **given: Any) -> None:
    """Bound each graph's negative log-likelihood from above. Odd graphs score high."""
    model = ggen.load(directory)
    graphs = model.read(data, **reading_keywords(given))
    bounds = model.score(graphs, orders=orders, seed=given["seed"])
    per_node = bounds / graphs.sizes.clip(min=1)
    if as_json:
        meaning = "upper bound: the mean over sampled orders of the sequence's loss, in nats"
        values = {"nll": bounds.tolist(), "nll_per_node": per_node.tolist()}
        flags.print_json({**values, "bound": meaning, "orders": orders})
        return
    click.echo(f"{'graph':>7} {'nodes':>7} {'edges':>7} {'NLL upper bound':>16} {'per node':>9}")
    rows = zip(graphs.sizes, graphs.edge_counts, bounds, per_node, strict=True)
    for number, (nodes, edges, bound, share) in enumerate(rows, 1):
        click.echo(f"{number:>7} {nodes:>7} {edges:>7} {bound:>16.3f} {share:>9.3f}")


@contextmanager
def _reporting_interrupt(out: Path) -> Iterator[None]:
    from ggen.generation.fitting import Interrupted

    try:
        yield
    except Interrupted as stop:
        state = "model in {} is usable" if stop.saved else "finished model in {} is kept"
        warn(f"Interrupted. The {state.format(out)}; add --resume --out {out} to finish this one.")
        raise click.exceptions.Exit(flags.INTERRUPTED_STATUS) from None
