"""Weighs all that an evaluation measured, and says whether the samples pass for real graphs."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from math import comb

import numpy as np

from ggen._support.seeds import stream
from ggen._support.text import counted, figure, quoted
from ggen.arrays import Bools, Ints
from ggen.evaluation.descriptions import Description, pooled
from ggen.evaluation.evidence import (
    MOST_JUDGED,
    Contrast,
    Finding,
    Quantity,
    beyond_chance,
    contrasts,
)
from ggen.evaluation.results import Level, Score, Verdict
from ggen.evaluation.shares import COPYING, Shares
from ggen.evaluation.trial import Trial
from ggen.graphs import Labels
from ggen.specs import MetricSpec, ScoreSpec

_FEWEST_GRAPHS = 10
"""On each side, for `close`."""
_FEWEST_FOR_SCORES, _FEWEST_FOR_INTERVALS = 20, 40
_FEWEST_NODES = 100
"""Of one network, for `close`."""
_OTHER_SIZE, _ONCE_IN = 1.25, 400
_MOST_COLUMNS, _MOST_CLASSES = 32, 8
_SIZE = "nodes"


def judge(
    trial: Trial,
    scores: Mapping[str, Score],
    descriptions: Mapping[str, Mapping[str, Description]],
    sizes_asked: bool,
) -> tuple[Verdict, dict[str, Score]]:
    """The verdict, and the scores with those marked that differ."""
    shares = Shares(trial, scores)
    comparison = _Comparison(shares, scores, descriptions, sizes_asked)
    found = [*shares.copying(), *shares.failed_checks(), *comparison.findings()]
    subjects = {finding.subject for finding in found}
    marked = {
        name: replace(score, differs=_differs(trial, name, score, subjects), finding=None)
        for name, score in scores.items()
    }
    found.sort(key=lambda finding: -finding.weight)
    reasons = tuple(dict.fromkeys(finding.sentence for finding in found))
    doubts = () if found else tuple(comparison.doubts())
    level: Level = "unknown" if doubts else "close"
    if found:
        level = "copies" if found[0].weight == COPYING else "differs"
    return Verdict(level, reasons or doubts, " ".join(comparison.basis())), marked


def _differs(trial: Trial, name: str, score: Score, subjects: set[str]) -> bool:
    spec = trial.selection[name].spec
    if name in subjects or not isinstance(spec, ScoreSpec) or subjects.isdisjoint(spec.follows):
        return name in subjects
    if score.measure == "share":
        return score.value < (1 if score.floor is None else score.floor)
    if score.floor is None:
        return False
    is_similarity = score.measure == "score"
    return score.value < 0.8 * score.floor if is_similarity else score.value > 2 * score.floor


class _Comparison:
    """The samples beside the real graphs, in every plain quantity of the metrics."""

    def __init__(
        self,
        shares: Shares,
        scores: Mapping[str, Score],
        descriptions: Mapping[str, Mapping[str, Description]],
        sizes_asked: bool,
    ) -> None:
        self.shares, trial = shares, shares.trial
        self.trial, self.scores, self.descriptions = trial, scores, descriptions
        self.sizes_asked, self.rng = sizes_asked, stream(trial.seed, "verdict")
        self.sets = {role: trial.subsample(trial.sets[role]) for role in shares.real_roles}
        self.sets["generated"] = trial.subsample(trial.generated)
        self.is_matched_in_size = False
        self.rows = self._choose_rows()
        self.role_of = np.repeat(list(self.rows), [len(rows) for rows in self.rows.values()])
        self.is_real = self.role_of != "generated"
        self.sizes = np.concatenate([self.sets[r].sizes[rows] for r, rows in self.rows.items()])
        self.fewest = min(self.is_real.sum(), (~self.is_real).sum())

    def _choose_rows(self) -> dict[str, Ints]:
        """By role, the graphs that are compared."""
        usable = {role: np.ones(len(graphs), np.bool_) for role, graphs in self.sets.items()}
        samples = self.sets["generated"]
        if self.trial.domain:  # An invalid sample is no molecule, and has a reason of its own.
            usable["generated"] = self.trial.passes_all(self.shares.measured_checks, samples)
        if self.sizes_asked:
            least, most = samples.sizes.min(), samples.sizes.max()
            alike = {
                role: (least <= self.sets[role].sizes) & (self.sets[role].sizes <= most)
                for role in self.shares.real_roles
            }
            self.is_matched_in_size = sum(each.sum() for each in alike.values()) >= _FEWEST_GRAPHS
            usable |= alike if self.is_matched_in_size else {}
        return {
            role: np.sort(self.rng.permutation(np.flatnonzero(each))[:MOST_JUDGED])
            for role, each in usable.items()
        }

    def findings(self) -> Iterator[Finding]:
        """At most one for each metric."""
        is_excused = self.is_resized and self.sizes_asked
        by_metric: dict[str, list[Contrast]] = {}
        for metric, contrast, differs in self._tested:
            if differs and (not is_excused or self._is_free_of_size(contrast)):
                by_metric.setdefault(metric, []).append(contrast)
        if self.is_resized and not is_excused:  # It comes first, as it explains much else.
            by_metric.pop(_SIZE, None)
            yield next(contrasts(self._size, self.is_real)).finding(_SIZE)._replace(weight=1)
        for metric, found in by_metric.items():
            yield max(found, key=lambda contrast: contrast.weight).finding(metric)
        if not (is_excused or self.trial.is_one_network):
            yield from self.shares.repetition(self.rows, self.rng)
            if not self.is_matched_in_size:  # The scores compare with graphs of all sizes.
                yield from self._of_scores({*by_metric, *[_SIZE] * self.is_resized})

    def _of_scores(self, explained: set[str]) -> Iterator[Finding]:
        """Scores know only the reference, and their own tests need more graphs than ranks do."""
        fewest = min(len(self.trial.reference), len(self.rows["generated"]))
        # There, a descriptor's MMD² also counts the invalid samples.
        explained |= set(self.descriptions) if self.trial.domain else set()
        for name, score in self.scores.items():
            if score.finding and fewest >= _FEWEST_FOR_SCORES:
                yield score.finding._replace(subject=name)
            elif (
                name not in explained
                and fewest >= _FEWEST_FOR_INTERVALS
                and _is_clearly_above_zero(score)
            ):
                yield self._nearest_quantity(name, score)

    def doubts(self) -> Iterator[str]:
        """Why finding nothing would mean little."""
        real, samples = int(self.is_real.sum()), int((~self.is_real).sum())
        if self.trial.is_one_network:
            if (nodes := self.trial.reference.node_count) < _FEWEST_NODES:
                yield f"One real graph of {counted(nodes, 'node')} is too little to judge by."
        elif self.is_resized:
            yield "Too few real graphs have the sizes that were asked for."
        elif self.fewest < _FEWEST_GRAPHS:
            yield (
                f"{counted(real, 'real graph')} and {counted(samples, 'sample')} are too few: "
                f"it takes {_FEWEST_GRAPHS} of each."
            )

    def basis(self) -> Iterator[str]:
        trial = self.trial
        counts = {role: len(graphs) for role, graphs in trial.sets.items()}
        reference = counted(counts["reference"], "reference graph")
        train = counted(counts.get("train", 0), "training graph")
        if trial.is_one_network:
            yield "Judged against the one real network, with a tolerance of about 10%."
        elif "train" not in self.sets:
            yield f"Judged against the {reference}."
        elif trial.train is trial.reference:
            yield f"Judged against the {train}, as no others are held out."
        elif "reference" not in self.sets:
            yield f"Judged against the training graphs, which include the {reference}."
        else:
            yield f"Judged against the {reference} and, for want of more, the {train}."
        if self.is_matched_in_size:
            yield f"Of those, {self.is_real.sum():,} with the sizes of the samples were used."
        if trial.selection.is_named_only:
            yield "Only the metrics that were named count."
        if self.is_resized and self.sizes_asked:
            yield "Another size was asked for, so what depends on size was not judged."
        elif self.is_resized:
            yield "The samples are of another size, which may explain other differences."
        if trial.train is None and not trial.is_one_network:
            yield "Without the training graphs, copies of them cannot be found."

    @cached_property
    def is_resized(self) -> bool:
        """Whether the sizes differ as was asked, or by so much that all else differs with them."""
        real, ours = self.sizes[self.is_real], self.sizes[~self.is_real]
        if not len(ours):
            return False
        outside = (ours < real.min() / _OTHER_SIZE) | (ours > real.max() * _OTHER_SIZE)
        if any(hit for _, each, hit in self._tested if each.quantity.name == _SIZE):
            return self.sizes_asked or bool(outside.mean() > 0.5)
        if self.sizes_asked:
            return bool(outside.mean() > 0.5)
        # Few graphs fail the test, although chance would hardly sort them by size like this.
        is_sorted = bool(outside.all()) and comb(len(self.sizes), len(ours)) > _ONCE_IN
        return is_sorted and not self.trial.selection.is_named_only

    @cached_property
    def _size(self) -> Quantity:
        return Quantity(_SIZE, self.sizes.astype(np.float64), is_main=True)

    def _is_free_of_size(self, contrast: Contrast) -> bool:
        """In a set, that is what all real graphs have in common although their sizes vary."""
        if self.trial.is_one_network:
            return contrast.quantity.is_steady
        sizes, real = self.sizes[self.is_real], contrast.sides[1]
        is_constant = contrast.quantity.is_main and np.ptp(real) < 1e-9
        return bool(is_constant and sizes.max() >= _OTHER_SIZE**2 * sizes.min())

    @cached_property
    def _tested(self) -> list[tuple[str, Contrast, bool]]:
        """Each contrast with its metric, and whether it tells the sets apart."""
        quantities = [(name, each) for name in self.descriptions for each in self._quantities(name)]
        if not self.trial.selection.is_named_only and _SIZE not in self.descriptions:
            quantities.append((_SIZE, self._size))
        found = [(name, c) for name, each in quantities for c in contrasts(each, self.is_real)]
        if self.trial.is_one_network:
            nodes = int(self.sizes.min())
            return [(name, each, each.is_beyond_tolerance(nodes)) for name, each in found]
        hits = beyond_chance([each for _, each in found], self.rng)
        if self.fewest < _FEWEST_GRAPHS:
            hits |= np.array([each.is_far_outside() for _, each in found], np.bool_)
        return [
            (name, each, hit and self._holds_for_reference(each))
            for (name, each), hit in zip(found, hits.tolist(), strict=True)
        ]

    def _holds_for_reference(self, contrast: Contrast) -> bool:
        """Samples that are like the reference must not be blamed for being unlike other graphs."""
        own: Bools = self.role_of == "reference"
        if not own.any():
            return True
        gap = contrast.scores[~self.is_real].mean() - contrast.scores[own].mean()
        return bool(gap / contrast.gap > 1 / 3)

    def _quantities(self, name: str) -> Iterator[Quantity]:
        metric, described = self.trial.selection[name], self.descriptions[name]
        assert isinstance(metric.spec, MetricSpec)
        rows = {role: chosen for role, chosen in self.rows.items() if role in described}
        parts = [replace(described[r], values=described[r].values[own]) for r, own in rows.items()]
        whole, has = pooled(parts), np.isin(self.role_of, list(rows))
        whole = replace(whole, settings={**metric.own_options, **whole.settings})
        if not has.any():
            return
        if metric.spec.quantities:
            graphs = (self.sets[role].take(chosen) for role, chosen in rows.items())
            found = metric.spec.quantities(whole, graphs)
        elif whole.columns.tolist() == [0]:
            found = [Quantity(name, whole.values[:, 0], is_main=True)]
        else:
            found = [Quantity(f"{name} ({c})", v) for c, v in whole.most_varied(_MOST_COLUMNS)]
        for quantity in found:
            values = np.full(len(has), np.nan)
            values[has] = quantity.values
            yield quantity._replace(values=values)

    def _nearest_quantity(self, name: str, score: Score) -> Finding:
        """For an MMD² that sees more than any one quantity does."""
        own = [contrast for metric, contrast, _ in self._tested if metric == name]
        if not own and self.trial.selection[name].is_about_classes:
            own = list(self._within_classes())
        if (nearest := max(own, key=lambda contrast: contrast.z, default=None)) and nearest.z > 2:
            return nearest.finding(name)
        summary = self.trial.selection[name].spec.summary
        value = figure(score.value, score.measure)
        return Finding(f"{name} is {value}, where real graphs get about 0. {summary}", 0, name)

    def _within_classes(self) -> Iterator[Contrast]:
        parts = [self.sets[role].take(rows).classes for role, rows in self.rows.items()]
        classes = Labels.concatenate(parts, list(map(len, self.rows.values())))
        assert classes is not None
        levels = [each.quantity for _, each, _ in self._tested if not each.of_spread]
        for code in np.argsort(-np.bincount(classes.codes))[:_MOST_CLASSES]:
            for whole in (each for each in levels if each.is_main):
                name = f"{whole.name}, in the class {quoted(classes.vocabulary[code])}"
                values = np.where(classes.codes == code, whole.values, np.nan)
                yield from contrasts(Quantity(name, values, whole.is_share), self.is_real)


def _is_clearly_above_zero(score: Score) -> bool:
    """Near zero the interval is so wide that chance clears it far less often than 1 in 40. What
    the training graphs score too is the chance of the reference."""
    bound = max(0.2 * score.value, score.floor or 0, 1e-9)
    return score.measure == "mmd2" and score.interval is not None and score.interval[0] > bound
