"""report.html: one file with its pictures inside, and no script. For a run or a study."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import jinja2

from ggen._support.files import write_file
from ggen._support.tables import TextTable, html
from ggen._support.text import counted, printable
from ggen.evaluation import Evaluation, Verdict, score_table
from ggen.generation.settings import settings_table
from ggen.registry import plugins
from ggen.report.gallery import Exhibit, Gallery
from ggen.specs.metrics import METRIC_KINDS

if TYPE_CHECKING:
    from ggen.study.run import Run

_SHOWN_NETWORKS = 2
_MMD = (
    "MMD² says how far the samples' distribution of a statistic is from the real graphs'. It is "
    "near 0, and may be slightly negative, where they agree."
)


class Section(NamedTuple):
    """A table, pictures, or both, under one heading."""

    table: TextTable | None
    exhibits: Mapping[str, Sequence[Exhibit]] = {}
    """By the title of their gallery."""
    heading: str = ""
    """By default the table's title."""


def write_page(
    path: Path,
    title: str,
    summary: str,
    sections: Sequence[Section],
    force: bool = True,
    verdict: Verdict | None = None,
) -> None:
    """Sections with nothing to show are left out."""
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {
        "base64": lambda png: b64encode(png).decode(),
        "text": printable,
        "grid": html,
    }
    template = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
    shown = [each for each in sections if each.table or any(each.exhibits.values())]
    page = template.render(title=title, summary=summary, sections=shown, verdict=verdict)
    write_file(path, page.encode(), force)


def write_run_page(run: Run, path: Path, force: bool) -> None:
    """The verdict, then samples, scores, distributions, losses and settings."""
    record, evaluations = run.model.record, run.evaluations()
    name, real = record.model.name, "training graphs" if len(run.train) > 1 else "real network"
    gallery = Gallery.of(evaluations, real if run.test is run.train else "test graphs")
    gallery.graphs = {real: run.train, f"samples of {name}": run.samples}
    if len(run.train) == 1:
        numbers = range(min(len(run.samples), _SHOWN_NETWORKS))
        gallery.graphs = {real: run.train} | {f"sample {n + 1}": run.samples[[n]] for n in numbers}
    gallery.records = {name: [record]}
    settings = settings_table(record, "Settings")
    sections = [
        Section(None, {"": list(gallery.examples())}, "Samples"),
        *_scores(evaluations, gallery),
        Section(None, {"": list(gallery.losses())}, "Training"),
        Section(replace(settings, notes=["Options at their defaults are listed in run.json."])),
    ]
    title = f"{name} on {Path(record.data.source).name or record.data.source}"
    write_page(path, title, _summary(run), sections, force, run.evaluation.verdict)


def write_evaluation_page(evaluation: Evaluation, title: str, path: Path, force: bool) -> None:
    """The verdict, then scores and distributions."""
    evaluations = {"generated": evaluation}
    sections = _scores(evaluations, Gallery.of(evaluations, "reference graphs"))
    write_page(path, title, "", sections, force, evaluation.verdict)


def _scores(evaluations: Mapping[str, Evaluation], gallery: Gallery) -> list[Section]:
    """The table, with a column that says what each row is, and the distributions behind it."""
    table = score_table(evaluations, decimals=4)
    meanings = {spec.name: spec.summary for kind in METRIC_KINDS for spec in plugins().all(kind)}
    rows = [
        replace(
            row,
            texts=(row.texts[0].replace("^2", "²"), meanings.get(row.texts[0], ""), *row.texts[1:]),
        )
        for row in table.rows
    ]
    scores = next(iter(evaluations.values())).metrics.values()
    notes = [_MMD] * any(score.measure == "mmd2" for score in scores) + list(table.notes)
    table = replace(table, header=("", *table.header), rows=rows, labels=2, notes=notes)
    charts = list(gallery.distributions())
    return [Section(table, heading="Scores"), Section(None, {"": charts}, "Distributions")]


def _summary(run: Run) -> str:
    tally, samples = run.tally, counted(len(run.samples), "sample")
    if run.test is not run.train:
        twins = run.model.record.split.test_twins
        summary = (
            f"The model learnt from {counted(len(run.train), 'graph')}. The scores compare "
            f"{samples} with {counted(len(run.test), 'test graph')} that it has not seen"
            + (f", of which {twins:,} equal a training graph." if twins else ".")
        )
    else:
        real = "one network" if len(run.train) == 1 else f"{len(run.train):,} graphs"
        summary = (
            f"The scores compare {samples} with the {real} that the model learnt from. Nothing "
            "is held out, so they show how well it imitates, and not how well it generalises."
        )
    if tally.rejected:
        summary += f" {tally.rejected_share:.1%} of draws were rejected for failing a requirement."
    if tally.steered or tally.repaired:
        summary += f" {tally.steered:,} samples were steered, and {tally.repaired:,} repaired."
    if tally.unchecked:
        summary += f" Too few passed, so {tally.unchecked:,} of the samples are unchecked."
    if run.baselines:
        summary += (
            f" Simple baselines ({', '.join(run.baselines)}) stand beside it for comparison, held "
            "to the same requirements where they can meet them."
        )
    return summary
