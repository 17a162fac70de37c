"""The verdict's findings that count graphs: those that fail a check, copy or repeat others."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any, TypeAlias
from zlib import crc32

import numpy as np

from ggen._support.text import quoted
from ggen.arrays import Bools, Ints
from ggen.evaluation.evidence import Finding, chance_of_excess, percent
from ggen.evaluation.results import Score
from ggen.evaluation.selection import find_check
from ggen.evaluation.trial import Trial
from ggen.graphs import Graphs, Level, Numbers
from ggen.specs.metrics import CHECKS, COPIES, REPEATS, CheckSpec, LearntCheck

ENOUGH_GRAPHS = 100
COPYING = 3.0
"""The weight of a finding that makes the level `copies`."""

_RISK = 0.005
"""Of a false alarm from all checks together, of one from copies, and of one from repeats."""
_PLAINLY_WRONG, _FEWEST_WRONG = 0.2, 3
"""So many samples that break what defines the real graphs need less evidence."""
_MANY, _SOME = 0.1, 0.02
"""The excess of copies that makes the level `copies`, and that which is worth a reason."""

_Columns: TypeAlias = tuple[tuple[Level, str], ...]
_Flags: TypeAlias = Callable[[Graphs], Bools]


class Shares:
    """Compares the shares of samples and of real graphs that are wrong, or not new."""

    def __init__(self, trial: Trial, scores: Mapping[str, Score]) -> None:
        self.trial = trial
        rows = (name for name in scores if isinstance(trial.selection[name].spec, CheckSpec))
        within = (name for score in scores.values() for name in score.settings.get("checks", ()))
        self.measured_checks = list(dict.fromkeys([*rows, *within]))

    @cached_property
    def real_roles(self) -> tuple[str, ...]:
        """The sets that stand for real graphs: few reference graphs get the others' help."""
        trial = self.trial
        if trial.train is None or trial.is_one_network:
            return ("reference",)
        if len(trial.reference) >= ENOUGH_GRAPHS and trial.train is not trial.reference:
            return ("reference",)
        return ("train",) if self._is_reference_seen else ("reference", "train")

    def failed_checks(self) -> Iterator[Finding]:
        """The table's checks and, under any protocol, those that all real graphs pass."""
        trial, names = self.trial, self.measured_checks
        if not (trial.selection.is_named_only or (trial.domain and names)):
            names = list(dict.fromkeys([*names, *trial.selection.checks]))
        for name in names:
            samples, is_measured = trial.generated, name in self.measured_checks
            if not is_measured:
                samples = trial.subsample(samples, ENOUGH_GRAPHS)
            if not (is_measured or trial.may_apply(name)) or trial.passes(name, samples).all():
                continue
            spec, risk = find_check(name), _RISK / len(names)
            if learnt := trial.learnt(name):
                sentence = self._broken_rule(spec, learnt, samples, risk)
            else:
                sentence = self._failure(spec, samples, risk)
            if sentence:
                # A broken rule makes a sample useless, so unless rare it outweighs any figure.
                share = 1 - float(trial.passes(name, samples).mean())
                weight = min(20 * share, 1 + share) + 0.001 * spec.automatic
                yield from (Finding(sentence, weight, subject) for subject in (name, CHECKS))

    def _fails(self, check: str, graphs: Graphs) -> Bools:
        return ~self.trial.passes(check, graphs)

    def _failure(self, spec: CheckSpec[Any], samples: Graphs, risk: float) -> str | None:
        fails = partial(self._fails, spec.name)
        if spec.name not in self.measured_checks and not self.trial.always_holds(spec.name):
            return None
        ours, theirs, ought = fails(samples), self._among_real(fails), spec.predicate
        if not self._fails_too_often(spec, ours, theirs, risk):
            return None
        fault = f"are not {ought}" if ought else f"fail the check {quoted(spec.name)}"
        usual = f"every real graph {'is' if ought else 'passes'}"
        if theirs.any():
            usual = f"of the real graphs, {percent(theirs)} {'are not' if ought else 'do'}"
        return f"{percent(ours)} {fault}; {usual}."

    def _broken_rule(
        self, spec: CheckSpec[Any], learnt: LearntCheck, samples: Graphs, risk: float
    ) -> str | None:
        breaches = learnt.breaches(samples)
        rule = max(breaches, key=lambda each: breaches[each].sum())
        breaks_any: _Flags = partial(self._fails, spec.name)

        def breaks(graphs: Graphs) -> Bools:
            return learnt.breaches(graphs).get(rule, np.zeros(len(graphs), np.bool_))

        tests = ((test(samples), self._among_real(test)) for test in (breaks_any, breaks))
        if not any(self._fails_too_often(spec, *sides, risk) for sides in tests):
            return None
        own, total = percent(breaches[rule]), percent(breaks_any(samples))
        sentence = f"{own} break the learnt rule that {rule[:1].lower()}{rule[1:]}"
        return sentence if own == total else f"{sentence} In all, {total} break a learnt rule."

    def _fails_too_often(
        self, spec: CheckSpec[Any], ours: Bools, theirs: Bools, risk: float
    ) -> bool:
        if (chance := chance_of_excess(ours, theirs)) <= risk:
            return True
        fewest = 1 if self.trial.is_one_network else _FEWEST_WRONG
        if theirs.any() or ours.mean() < _PLAINLY_WRONG or ours.sum() < fewest:
            return False
        # A rule is only learnt where unseen graphs are likely to keep it.
        is_likely = spec.learn is not None or chance <= 10 * _RISK or bool(ours.all())
        return is_likely and self.trial.defines(spec.name)

    def _among_real(self, flags: _Flags) -> Bools:
        sets = (self.trial.sets[role] for role in self.real_roles)
        return _pool([flags(self.trial.subsample(graphs)) for graphs in sets])

    def copying(self) -> Iterator[Finding]:
        """Whether samples repeat training graphs more often than real unseen graphs do."""
        trial = self.trial
        if trial.train is None and not trial.is_one_network:
            return
        if not (ours := trial.copies(trial.generated).proven).any():
            return
        if trial.is_one_network:
            yield Finding(f"{percent(ours)} are the real network itself.", COPYING, COPIES)
            return
        found = []
        for columns in dict.fromkeys([(), self._numbers]):
            ours, theirs = self._copies(trial.generated, columns), self._unseen_copies(columns)
            # Of the samples that should have been new, the share that is not.
            excess = float((ours.mean() - theirs.mean()) / max(1 - theirs.mean(), 1e-9))
            if excess >= _SOME and chance_of_excess(ours, theirs) <= _RISK:
                what = "a training graph" + " with all its values" * bool(columns)
                real = f"of real unseen graphs, {percent(theirs)} do"
                weight = COPYING if excess >= _MANY else excess
                found.append(Finding(f"{percent(ours)} repeat {what}; {real}.", weight, COPIES))
        yield from sorted(found, key=lambda finding: -finding.weight)[:1]

    def _unseen_copies(self, columns: _Columns) -> Bools:
        """A training graph is unseen to the others, so leaving each out in turn gives more."""
        trial, train = self.trial, self.trial.sets["train"]
        unseen = [self._copies(trial.subsample(trial.reference), columns)]
        if len(train) <= trial.most_graphs and (
            self._is_reference_seen or "train" in self.real_roles
        ):
            keys = self._identities(train, columns)
            unseen = [*unseen * (not self._is_reference_seen), np.bincount(keys)[keys] > 1]
        return _pool(unseen)

    @cached_property
    def _is_reference_seen(self) -> bool:
        """Whether each reference graph has a twin of its own among the training graphs."""
        trial, train = self.trial, self.trial.sets["train"]
        if train is trial.reference:
            return True
        if not len(trial.reference) <= len(train) <= trial.most_graphs:
            return False
        if not trial.copies(trial.reference).proven.all():
            return False
        keys = self._identities(Graphs.concatenate([train, trial.reference]), self._numbers)
        return bool(
            np.bincount(keys, np.where(np.arange(len(keys)) < len(train), 1, -1)).min() >= 0
        )

    def _copies(self, graphs: Graphs, columns: _Columns) -> Bools:
        if not columns:
            return self.trial.copies(graphs).proven
        train = self.trial.sets["train"]
        alike = train[np.isin(_digests(train, columns), _digests(graphs, columns))]
        if not len(alike):
            return np.zeros(len(graphs), np.bool_)
        keys = self._identities(Graphs.concatenate([graphs, alike]), columns)
        return np.isin(keys[: len(graphs)], keys[len(graphs) :])

    def _identities(self, graphs: Graphs, columns: _Columns) -> Ints:
        """Equal numbers for twins that have the same values in these columns."""
        pairs = [self.trial.twin_classes(graphs)[0], _digests(graphs, columns)]
        return np.unique(pairs, axis=1, return_inverse=True)[1].ravel()

    @cached_property
    def _numbers(self) -> _Columns:
        """The columns of numbers that all sets have. Among few shapes, only they show a copy."""
        schemas = (graphs.schema for graphs in self.trial.sets.values())
        held = (
            {
                (f.level, f.name, f.width)
                for f in schema
                if f.kind != "category" and not f.is_identifier
            }
            for schema in schemas
        )
        return tuple((level, name) for level, name, _ in sorted(set.intersection(*held)))

    def repetition(self, rows: Mapping[str, Ints], rng: np.random.Generator) -> Iterator[Finding]:
        """Repeats grow with the size of a set, so equally many of the `rows` of each are taken."""
        trial, real = self.trial, max(self.real_roles, key=lambda role: len(rows[role]))
        count = min(len(rows["generated"]), len(rows[real]))

        def repeats(role: str) -> Bools:
            classes = trial.twin_classes(trial.subsample(trial.sets[role]))[0]
            return np.arange(count) >= len(np.unique(classes[rng.permutation(rows[role])[:count]]))

        if not trial.selection.is_named_only and (ours := repeats("generated")).any():
            theirs = repeats(real)
            excess = float(ours.mean() - theirs.mean())
            if excess >= _SOME and chance_of_excess(ours, theirs) <= _RISK:
                among = f"Among {count:,} samples, {percent(ours)} repeat another"
                sentence = f"{among}; among as many real graphs, {percent(theirs)} do."
                yield Finding(sentence, min(2 * excess, 1 + excess), REPEATS)


def _pool(parts: list[Bools]) -> Bools:
    """The flags of the reference and the training graphs, or the first alone if they disagree."""
    if len(parts) == 2 and min(chance_of_excess(*parts), chance_of_excess(*parts[::-1])) < 0.02:
        return parts[0]
    return np.concatenate(parts)


def _digests(graphs: Graphs, columns: _Columns) -> Ints:
    """A hash of each graph's values in single precision, whatever their order."""
    total = np.zeros(len(graphs))
    for level, name in columns:
        column = graphs.columns(level, labels=False)[name]
        assert isinstance(column, Numbers)
        values = np.arcsinh(column.values, dtype=np.float64).astype(np.float32)  # None overflows.
        bits = values.view(np.uint32).astype(np.uint64).reshape(len(values), column.width or 1)
        bits += np.arange(bits.shape[1], dtype=np.uint64) + crc32(ascii(name).encode())
        mixed = (bits * 0x9E3779B97F4A7C15 >> 17) ** 2 >> 36
        total += np.bincount(graphs.graph_of(level), mixed.sum(axis=1), len(graphs))
    return total.astype(np.int64)
