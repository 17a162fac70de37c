"""The pictures of one data set: graphs, distributions and losses, with what they leave out."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from ggen._support.notes import quietly
from ggen._support.text import compact
from ggen.arrays import Floats
from ggen.errors import GgenError
from ggen.evaluation import Evaluation, Silhouette
from ggen.graphs import Graphs
from ggen.registry import plugins
from ggen.report import charts
from ggen.report.pictures import picture
from ggen.report.values import reals, single_numbers
from ggen.specs import MetricSpec
from ggen.store.record import RunRecord
from ggen.training import Measurement

_MOST_SETS, _MOST_FIELDS = 24, 16
_FEW_GRAPHS = 20
"""Fewer test graphs give no picture of a distribution, so the training graphs are drawn."""


class Exhibit(NamedTuple):
    """A picture with its caption."""

    name: str
    caption: str
    png: bytes = b""
    """Empty where the caption says why there is no picture."""


@dataclass
class Gallery:
    """The first set of `graphs` is the real one. `real` and `generated` are keyed by metric."""

    title: str
    graphs: dict[str, Graphs] = field(default_factory=dict)
    real: dict[str, Silhouette] = field(default_factory=dict)
    generated: dict[str, Mapping[str, Silhouette]] = field(default_factory=dict)
    records: dict[str, list[RunRecord]] = field(default_factory=dict)
    """Each model's runs, for their losses."""
    real_name: str = "test graphs"
    baselines: Collection[str] = ()
    differing: Collection[str] = ()

    @classmethod
    def of(cls, evaluations: Mapping[str, Evaluation], real_name: str) -> Gallery:
        """Of one set of samples, which comes first, and its baselines."""
        first = next(iter(evaluations.values()))
        real, counts = first.outlines("reference"), first.graphs
        if counts["reference"] < min(_FEW_GRAPHS, counts.get("train", 0)):
            real = {m: d["train"].outline() for m, d in first.descriptions.items() if "train" in d}
            real_name = "training graphs"
        return cls(
            "",
            # Of one network, a single number is better read in the table.
            real={name: real[name] for name in real if first[name].measure != "figure"},
            generated={name: each.outlines("generated") for name, each in evaluations.items()},
            real_name=real_name,
            baselines=list(evaluations)[1:],
            differing=[name for name, score in first.metrics.items() if score.differs],
        )

    def exhibits(self) -> list[Exhibit]:
        """All pictures, in the order of a page."""
        return [*self.examples(), *self.distributions(), *self.losses()]

    def examples(self) -> Iterator[Exhibit]:
        """Real graphs above samples."""
        # Samples have no node names, so the real graphs' would only set them apart.
        first = list(self.graphs.items())[:_MOST_SETS]
        shown = {title: graphs.without("names") for title, graphs in first}
        caption = "Real and generated graphs, chosen at random and sorted by size."
        if all(len(graphs) == 1 for graphs in shown.values()):
            caption = "Each is laid out by itself, so it may be turned or mirrored."
        if len(shown) < len(self.graphs):
            caption += f" These are the first {len(shown)} of {len(self.graphs)} sets."
        if shown:
            try:
                with quietly():
                    png = picture(shown).content("png")
            except GgenError as error:
                caption, png = str(error), b""
            yield Exhibit("graphs", caption, png)

    def distributions(self) -> Iterator[Exhibit]:
        """Of the metrics' descriptors and of columns. What does not vary has no panel."""
        specs = {spec.name: spec for spec in plugins().all(MetricSpec)}
        panels, constants = [], []
        for name in sorted(self.real, key=lambda name: name not in self.differing):
            if not (spec := specs.get(name)) or spec.relative or not spec.charted:
                continue
            sets = {title: each[name] for title, each in self.generated.items() if name in each}
            judged = [each for title, each in sets.items() if title not in self.baselines]
            if len(places := _places([self.real[name], *judged])) > 1:
                meaning = spec.summary.removeprefix("Histogram of ").removesuffix(".")
                differs = name in self.differing
                panels.append(charts.Panel(name, meaning, self.real[name], sets, differs))
            else:
                is_shown = self.real[name].is_distribution and not self.real[name].has_names
                constants += [name + "".join(f" ({compact(p)})" for p in places if is_shown)]
        if panels:
            caption = f"What the metrics compare: {self.real_name} in grey, samples in colour."
            figure = charts.distributions(panels, self.real_name, self.baselines)
            yield Exhibit("distributions", caption, figure.content("png"))
        if constants:
            caption = f"The same in all real graphs and samples: {', '.join(constants)}."
            yield Exhibit("constants", caption)
        for real in list(self.graphs.values())[:1]:
            fields = [each for each in single_numbers(real) if _varies(reals(real, each))]
            if fields:
                caption = "The values of each column: real graphs in grey, samples in colour."
                if len(fields) > _MOST_FIELDS:
                    caption += f" These are the first {_MOST_FIELDS} of {len(fields)} columns."
                figure = charts.columns(fields[:_MOST_FIELDS], self.graphs)
                yield Exhibit("columns", caption, figure.content("png"))

    def losses(self) -> Iterator[Exhibit]:
        """Of the models that were measured more than once."""
        histories = {
            name: seeds
            for name, records in self.records.items()
            if (seeds := [comparable_losses(r) for r in records if len(r.progress.history) > 1])
        }
        if not histories:
            return
        caption = "The loss during training; lower is better."
        every = [record for name in histories for record in self.records[name]]
        if any(record.progress.best_loss is not None for record in every):
            caption += " It is divided by the size of the graphs, so that the two lines compare."
            if any(record.progress.on_all_graphs for record in every):
                caption += " Validation ends where its graphs join the training graphs."
        yield Exhibit("training", caption, charts.curves(histories).content("png"))


def comparable_losses(record: RunRecord) -> list[Measurement]:
    """For each node and edge, since a few validation graphs may be far larger than the others."""
    profile, history = record.profile, record.progress.history
    overall = (profile.nodes + profile.edges) / profile.graphs if profile.graphs else 1
    training, validation = record.mean_sizes or (overall, overall)
    return [
        replace(at, training_loss=at.training_loss / overall)
        if at.validation_loss is None
        else Measurement(
            at.step, at.seconds, at.training_loss / training, at.validation_loss / validation
        )
        for at in history
    ]


def _places(outlines: list[Silhouette]) -> set[Any]:
    """Where any of them has weight."""
    pairs = (pair for each in outlines for pair in zip(each.places, each.heights, strict=True))
    return {place for place, height in pairs if height}


def _varies(values: Floats | None) -> bool:
    return values is not None and len(np.unique(values[~np.isnan(values)])) > 1
