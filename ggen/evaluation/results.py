"""The outcome of an evaluation, and evaluations side by side as a table."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, sqrt
from typing import Any, Literal, TypeAlias

import msgspec

from ggen._support.tables import MARK, Row, TextTable, html, html_output, html_text, plain
from ggen._support.text import figure, print_text, printable
from ggen.arrays import Bools
from ggen.errors import GgenError, unknown
from ggen.evaluation.descriptions import Description, Silhouette
from ggen.evaluation.evidence import Finding

Z_95 = 1.959963984540054

PLAIN_MEASURES = ("figure", "gap")
"""Those that set samples beside one real network."""

_HEADINGS = {
    "figure": "Mean of the samples",
    "gap": "Greatest gap between cumulative shares (lower is better)",
    "score": "Scores",
    "distance": "Distances (lower is better)",
    "mmd2": "MMD^2 (lower is better)",
    "share": "Share of graphs",
}
_LABELS = {"heading": "{}", "value": "{}", "descriptor": "  told by", "p": "  p"}

_MEANINGS = {
    "close": "Nothing that was measured tells the samples from real graphs.",
    "differs": "The samples can be told from real graphs.",
    "copies": "The samples repeat training graphs more often than real unseen graphs do.",
    "unknown": "There are too few graphs to judge, and nothing is plainly wrong.",
}
_SHOWN_REASONS = 6

Level: TypeAlias = Literal["close", "differs", "copies", "unknown"]
_Cells: TypeAlias = dict[tuple[str, str], str]
"""By metric, and by which of its rows."""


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
    measure: Literal["mmd2", "share", "score", "distance", "figure", "gap"] = "score"
    p_value: float | None = None
    descriptor: str | None = None
    """For a score drawn from several descriptors, the one that decided it."""
    differs: bool = False
    """Whether the verdict found that this row tells the samples from real graphs."""
    finding: Finding | None = None
    """For the verdict, from a score that tests by itself whether the samples differ."""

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
class Verdict:
    """What an evaluation comes to, in one word and some plain sentences.

    Attributes:
        level: `close`, `differs`, `copies` or `unknown`.
        reasons: Why, worst first. `close` has none.
        basis: Which real graphs the samples were judged against, and what could not be judged.
    """

    level: Level = "unknown"
    reasons: tuple[str, ...] = ()
    basis: str = ""

    @property
    def meaning(self) -> str:
        """The level as a sentence."""
        return _MEANINGS[self.level]

    def text(self, width: int = 80) -> str:
        """For a terminal, with the worst few reasons."""
        shown = list(self.reasons[:_SHOWN_REASONS])
        if more := len(self.reasons) - len(shown):
            shown.append(f"And {more} more, which the JSON lists.")
        lines = [f"Verdict: {self.level}. {self.meaning}", *(f"- {s}" for s in shown), self.basis]
        return "\n".join(
            textwrap.fill(printable(line), width, subsequent_indent="  " * line.startswith("- "))
            for line in filter(None, lines)
        )

    def __str__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        reasons = "".join(f"<li>{html_text(reason)}</li>" for reason in self.reasons)
        opening = f"<p><strong>Verdict: {self.level}.</strong> {self.meaning}</p>"
        return html_output(opening, f"<ul>{reasons}</ul><p>{html_text(self.basis)}</p>")


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The verdict on a set of samples, and its scores. Printing it gives both.

    Attributes:
        verdict: Its `level` is `close`, `differs`, `copies` or `unknown`, and `reasons` say why.
        metrics: The scores by name. `evaluation["degree"]` is short for `metrics["degree"]`.

    Example:
        >>> import ggen
        >>> real, samples = ggen.read("tree", seed=1), ggen.read("tree", seed=2)
        >>> evaluation = ggen.evaluate(real, samples)
        >>> evaluation["connected"].value
        1.0
    """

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
    """By metric, then by the keys of `graphs`: the descriptor of every graph that was compared."""
    verdict: Verdict = Verdict()

    def __getitem__(self, metric: str) -> Score:
        if metric not in self.metrics:
            raise unknown("score", metric, self.metrics)
        return self.metrics[metric]

    def __contains__(self, metric: str) -> bool:
        return metric in self.metrics

    def __str__(self) -> str:
        return as_text({"generated": self})

    def __repr__(self) -> str:
        sets = f"{self.graphs['generated']:,} generated, {self.graphs['reference']:,} reference"
        return f"<Evaluation: {self.verdict.level}; {sets}; protocol {self.protocol}>"

    def _repr_html_(self) -> str:
        return as_html({"generated": self})

    def outlines(self, role: str) -> dict[str, Silhouette]:
        """By metric, for the "reference" or the "generated" graphs."""
        return {metric: sets[role].outline() for metric, sets in self.descriptions.items()}

    def remarks(self) -> list[str]:
        """What belongs below a table of these scores."""
        settings = (score.settings for score in self.metrics.values())
        meanings = dict.fromkeys(each["meaning"] for each in settings if "meaning" in each)
        left_out = (f"Left out {metric}: {reason}." for metric, reason in self.left_out.items())
        return [*meanings, *left_out, *self.warnings]

    def to_dict(self) -> dict[str, Any]:
        """Everything but the descriptions, as strict JSON holds it."""
        stored = {name: value for name, value in vars(self).items() if name != "descriptions"}
        verdict = dict(vars(stored.pop("verdict")))
        stored["metrics"] = {
            name: {key: value for key, value in vars(score).items() if key != "finding"}
            for name, score in self.metrics.items()
        }
        stored = {"verdict": verdict, "basis": verdict.pop("basis"), **stored}
        return msgspec.json.decode(msgspec.json.encode(stored), type=dict[str, Any])


def print_table(evaluations: Mapping[str, Evaluation], width: int | None = None) -> None:
    """Print the first one's verdict, then a column for each. All share one reference."""
    print_text(as_text(evaluations, width or shutil.get_terminal_size().columns))


def as_text(evaluations: Mapping[str, Evaluation], width: int = 80) -> str:
    """The first one's verdict, and the table of all."""
    table = score_table(evaluations, margins=len(evaluations) > 1)
    return f"{next(iter(evaluations.values())).verdict.text(width)}\n\n{plain(table, width)}"


def as_html(evaluations: Mapping[str, Evaluation]) -> str:
    """The same for a notebook."""
    table = score_table(evaluations, margins=len(evaluations) > 1)
    title, notes = (f"<p>{html_text(text)}</p>" for text in (table.title, " ".join(table.notes)))
    verdict = next(iter(evaluations.values())).verdict
    return html_output(verdict._repr_html_(), title, html(table), notes)


def score_table(
    evaluations: Mapping[str, Evaluation], margins: bool = False, decimals: int = 5
) -> TextTable:
    """A column for each evaluation. The first has its margins, or else its whole intervals."""
    results = list(evaluations.values())

    def number(value: float, score: Score) -> str:
        return figure(value, score.measure, decimals)

    def marked(score: Score) -> str:
        return f"{MARK} " * score.differs + number(score.value, score)

    def values(result: Evaluation) -> _Cells:
        has_margins = margins and result is results[0]
        room = max(map(len, map(_margin, result.metrics.values())), default=0) * has_margins
        cells = _cells(
            result,
            value=lambda s: marked(s) + _margin(s).ljust(room) * has_margins,
            p=lambda score: _p_value(score) + " " * room,
            descriptor=lambda score: score.descriptor or "",
        )
        return cells | {(name, "value"): "left out" for name in result.left_out}

    def interval(score: Score) -> str:
        return " to ".join(number(end, score) for end in score.interval or ()) or "-"

    columns = [(title, values(result)) for title, result in evaluations.items()]
    if not margins:
        columns.insert(1, ("95% interval", _cells(results[0], value=interval)))
    if len(results) == 1 and any(score.p_value for score in results[0].metrics.values()):
        columns.append(("p", _cells(results[0], value=_p_value)))
    floors = {
        (name, "value"): number(score.floor, score)
        for result in reversed(results)
        for name, score in result.metrics.items()
        if score.floor is not None
    }
    if floors:
        columns.append(("real" if _is_plain(results) else "floor", floors))
    rows = [
        Row(
            (_LABELS[part].format(name), *(cells.get((name, part), "") for _, cells in columns)),
            is_heading=part == "heading",
        )
        for name, part in _rows(results)
    ]
    if len(results) > 1:
        levels: list[str] = [result.verdict.level for result in results]
        levels[1:1] = [""] * (not margins)
        rows.insert(0, Row(("verdict", *levels, *[""] * bool(floors))))
    header, notes = ("", *(title for title, _ in columns)), list(_notes(evaluations, margins))
    return TextTable(_title(results), header, rows, notes=notes, shared_last=bool(floors))


def _rows(results: Sequence[Evaluation]) -> Iterator[tuple[str, str]]:
    measures = {name: s.measure for result in results for name, s in result.metrics.items()}
    for measure, heading in _HEADINGS.items():
        if measure in measures.values():
            yield heading, "heading"
        for name in (name for name in measures if measures[name] == measure):
            scores = [result[name] for result in results if name in result]
            yield name, "value"
            if any(score.descriptor for score in scores):
                yield name, "descriptor"
            if len(results) > 1 and any(score.p_value for score in scores):
                yield name, "p"


def _cells(result: Evaluation, **parts: Callable[[Score], str]) -> _Cells:
    scores = result.metrics.items()
    return {(name, part): text(score) for name, score in scores for part, text in parts.items()}


def _margin(score: Score) -> str:
    if score.interval is None or score.measure == "share":
        return ""
    margin = max(score.interval[1] - score.value, score.value - score.interval[0])
    if score.measure in PLAIN_MEASURES:
        return f" ±{margin:,.{0 if abs(score.value) >= 100 else 3}f}".replace("±0.", "±.")
    digits = 4 if score.measure == "mmd2" else 2
    rounded_up = ceil(round(margin * 10**digits, 6)) / 10**digits
    return f" ±{rounded_up:.{digits}f}".replace("±0.", "±.")


def _p_value(score: Score) -> str:
    return "" if score.p_value is None else f"{score.p_value:.3g}"


def _is_plain(results: Sequence[Evaluation]) -> bool:
    return any(score.measure == "figure" for each in results for score in each.metrics.values())


def _title(results: Sequence[Evaluation]) -> str:
    counts = results[0].graphs
    generated = " / ".join(dict.fromkeys(f"{result.graphs['generated']:,}" for result in results))
    train = f", {counts['train']:,} training" if "train" in counts else ""
    sets = f"{generated} generated, {counts['reference']:,} reference{train}"
    return f"Protocol {results[0].protocol}. Graphs: {sets}."


def _notes(evaluations: Mapping[str, Evaluation], margins: bool) -> Iterator[str]:
    results = list(evaluations.values())
    scores = [score for result in results for score in result.metrics.values()]
    if any(score.differs for score in scores):
        yield f"{MARK} marks what tells the samples from real graphs."
    if margins and any(map(_margin, results[0].metrics.values())):
        yield "± is the wider side of the 95% interval."
    if any(score.floor is not None for score in scores) and not _is_plain(results):
        yield "The floor is what real graphs score."
    remarks = {title: result.remarks() for title, result in evaluations.items()}
    for text in dict.fromkeys(text for each in remarks.values() for text in each):
        about = [title for title, each in remarks.items() if text in each]
        yield text if len(about) == len(remarks) else f"{', '.join(about)}: {text}"
