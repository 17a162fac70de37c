"""The outcome of an evaluation."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import sqrt
from typing import Any, Literal

import msgspec

from ggen.arrays import Bools
from ggen.errors import GgenError, unknown
from ggen.evaluation.descriptions import Description

Z_95 = 1.959963984540054


class LeftOut(GgenError):
    """Raised by a metric that cannot be had for these graphs. The others are still computed."""


@dataclass(frozen=True)
class Score:
    value: float
    interval: tuple[float, float] | None = None
    """95%."""
    floor: float | None = None
    """What real graphs score."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    measure: Literal["mmd2", "share", "score"] = "score"
    p_value: float | None = None
    descriptor: str | None = None
    """For a score drawn from several descriptors, the one that decided it."""

    @classmethod
    def share(cls, generated: Bools, reference: Bools | None, **settings: Any) -> Score:
        """The share of generated graphs that pass, with that of the reference as its floor."""
        value, floor = generated.mean(), None if reference is None else float(reference.mean())
        interval = wilson_interval(float(value), len(generated))
        return cls(float(value), interval, floor, {**settings, "interval": "95% Wilson"}, "share")


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    pull = Z_95**2 / count
    centre = (share + pull / 2) / (1 + pull)
    margin = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return min(share, max(centre - margin, 0.0)), max(share, min(centre + margin, 1.0))


@dataclass(frozen=True)
class Evaluation:
    """`evaluation["degree"].value` is a score, and printing it gives the table."""

    protocol: str
    metrics: Mapping[str, Score]
    graphs: Mapping[str, int]
    """How many there were in `reference`, `generated` and, if known, `train`."""
    seed: int = 0
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Metrics that could not be computed, with the reason."""
    warnings: tuple[str, ...] = ()
    descriptions: Mapping[str, Mapping[str, Description]] = field(
        default_factory=dict, repr=False, compare=False
    )
    """By metric, then by the keys of `graphs`: the descriptor of every graph."""

    def __getitem__(self, metric: str) -> Score:
        if metric not in self.metrics:
            raise unknown("score", metric, self.metrics)
        return self.metrics[metric]

    def __contains__(self, metric: str) -> bool:
        return metric in self.metrics

    def __str__(self) -> str:
        from ggen.evaluation.table import table_text

        return table_text({"generated": self})

    def remarks(self) -> list[str]:
        """What belongs below a table of these scores."""
        settings = (score.settings for score in self.metrics.values())
        meanings = dict.fromkeys(each["meaning"] for each in settings if "meaning" in each)
        left_out = (f"Left out {metric}: {reason}." for metric, reason in self.left_out.items())
        return [*meanings, *left_out, *self.warnings]

    def to_dict(self) -> dict[str, Any]:
        """Everything but the descriptions, as strict JSON holds it."""
        stored = {name: value for name, value in vars(self).items() if name != "descriptions"}
        return msgspec.json.decode(msgspec.json.encode(stored), type=dict[str, Any])
