"""Scores sets of generated graphs against one reference."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ggen._spelling import spelt_for_caller
from ggen._support.notes import note, warn
from ggen._support.seeds import require_valid
from ggen._support.text import counted
from ggen.arrays import Floats
from ggen.data import load as load_source
from ggen.data import read
from ggen.errors import GgenError
from ggen.evaluation.descriptions import Description, pooled
from ggen.evaluation.mmd import serial_blas
from ggen.evaluation.results import PLAIN_MEASURES, Evaluation, LeftOut, Score
from ggen.evaluation.selection import Metric, Selection, metric_names
from ggen.evaluation.shares import ENOUGH_GRAPHS
from ggen.evaluation.trial import Trial
from ggen.evaluation.verdict import judge
from ggen.facts import DIRECTED, meaning
from ggen.graphs import Graphs, Splits
from ggen.graphs.algorithms.isomorphism import undecided_message
from ggen.options import by_stage
from ggen.registry import plugins
from ggen.specs import COPIES, CheckSpec, DatasetSpec, MetricSpec, ScoreSpec

MOST_GRAPHS = 10_000
"""Of each set, for the figures whose cost grows with the square of their number."""
_PADDING_EXCESS = 10
_AS_SAMPLES = {"invalid": "keep"}
"""Whatever the user asks for real graphs, an invalid sample must count against its generator."""


class Scorer:
    """Checks its arguments at once. Measures the real graphs at the first `score`, and only then.

    Graphs are anything that `ggen.read` takes. `metrics` replaces the protocol's list, unless a
    name starts with "+". `options` are keyed `METRIC.KEY`. With `permutations`, each MMD² gets a
    p-value. A set of more than `most_graphs` is compared through a seeded subsample.
    """

    def __init__(
        self,
        reference: Any,
        *,
        train: Any = None,
        protocol: str | None = None,
        metrics: Sequence[str] | str | None = None,
        seed: int = 0,
        options: Mapping[str, Any] | None = None,
        permutations: int = 0,
        most_graphs: int = MOST_GRAPHS,
    ) -> None:
        if most_graphs < 2:
            raise GgenError(f"A subsample needs 2 or more graphs, not {most_graphs}.")
        if permutations < 0:
            raise GgenError(f"The number of permutations must be 0 or more, not {permutations}.")
        require_valid(seed)
        self.seed, self.permutations = int(seed), int(permutations)
        self.most_graphs = int(most_graphs)
        self.reference = _graphs(reference, "reference", seed)
        self.train = None if train is None else self._comparable(train, "training")
        if train is reference:
            self.train = self.reference
        # Metrics that the user lists mean the same whatever the graphs.
        is_plain = len(self.train or ()) <= 1 and (not metrics or "+" in "".join(metrics))
        self._selection = Selection(
            self.reference, train is not None, protocol, metrics, options, is_plain
        )
        self._memory: WeakKeyDictionary[Graphs, dict[Hashable, Any]] = WeakKeyDictionary()

    @property
    def protocol(self) -> str:
        return self._selection.protocol.name

    def score(self, generated: Any, *, sizes_asked: bool = False) -> Evaluation:
        """With `sizes_asked`, the verdict does not hold their sizes against the samples."""
        trial = Trial(
            self.reference,
            self._comparable(generated, "generated"),
            self.train,
            self.seed,
            self.permutations,
            self.most_graphs,
            self._selection,
            self._memory,
        )
        scores, left_out, descriptions = {}, {}, {}
        with serial_blas():
            for metric in self._selection.metrics:
                name = metric.spec.name
                try:
                    if isinstance(metric.spec, MetricSpec):
                        descriptions[name] = self._described(trial, metric)
                        score = _discrepancy(trial, metric, descriptions[name])
                    elif isinstance(metric.spec, CheckSpec):
                        sides = trial.generated, trial.subsample(self.reference)
                        passed, real = (trial.passes(name, side) for side in sides)
                        score = Score.share(passed, real, **trial.faults([name]))
                    else:
                        score = metric.function(trial)
                except LeftOut as reason:
                    left_out[name] = str(reason)
                    if name in self._selection.named:
                        warn(f"Left out {name}: {reason}.")
                    continue
                if self.train is self.reference and not _has_own_floor(metric, score):
                    score = replace(score, floor=None)
                scores[name] = replace(score, settings={**metric.own_options, **score.settings})
            verdict, scores = judge(trial, scores, descriptions, sizes_asked)
        counts = {role: len(each) for role, each in trial.sets.items()}
        warnings = tuple(map(spelt_for_caller, _warnings(trial, scores)))
        return Evaluation(
            self.protocol, scores, counts, self.seed, left_out, warnings, descriptions, verdict
        )

    def _described(self, trial: Trial, metric: Metric) -> dict[str, Description]:
        described = {}
        for role, graphs in trial.sets.items():
            try:
                described[role] = trial.description(metric, trial.subsample(graphs))
            except LeftOut as reason:
                if role != "train":
                    raise
                warn(f"{metric.spec.name} has no floor: {reason}.")
        return described

    def _comparable(self, source: Any, role: str) -> Graphs:
        graphs = _graphs(source, role, self.seed)
        if graphs.directed != self.reference.directed:
            kinds = ["directed", "undirected"][:: 1 if self.reference.directed else -1]
            raise GgenError(
                f"The reference graphs are {kinds[0]} but the {role} graphs are {kinds[1]}. "
                "Give --undirected to compare them without directions, or "
                "--directed if a file lists directed edges without saying so."
            )
        return graphs


def evaluate(
    reference: Any,
    generated: Any,
    *,
    train: Any = None,
    protocol: str | None = None,
    metrics: Sequence[str] | str | None = None,
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
    permutations: int = 0,
    most_graphs: int = MOST_GRAPHS,
    format: str | None = None,
    directed: bool | None = None,
    encoding: str | None = None,
) -> Evaluation:
    """Compare generated graphs with real ones that the generator has not seen.

    Args:
        reference: The real graphs, as anything that `ggen.read` takes. If they bring a split, its
            test graphs are compared with, and the others serve as `train`.
        generated: The samples. An invalid one, such as a line that is no molecule, is kept.
        train: The graphs that the generator learnt from. They show copies, and what real graphs
            score.
        protocol: The table of metrics: `standard`, `full`, `graphrnn`, `gran` or a plugin's. By
            default, the one for the kind of graph.
        metrics: Compute only these. A name that starts with `+` is added to the protocol's.
        seed: For subsamples and random tests.
        options: Keyed `METRIC.KEY`, or `data.KEY` for reading.
        permutations: If above 0, each MMD² gets a p-value from so many.
        most_graphs: A larger set is compared through a random subsample of this size.
        format: That of the files, if their names do not tell it.
        directed: Whether edges have a direction, if the files do not tell it.
        encoding: That of text files, if it is not found by itself.

    Returns:
        An `Evaluation`: its `verdict`, and a score for each metric.

    Example:
        >>> import ggen
        >>> trees, grids = ggen.read("tree")[:20], ggen.read("grid")[:20]
        >>> verdict = ggen.evaluate(trees, grids).verdict
        >>> verdict.level
        'differs'
        >>> verdict.reasons[0]
        '100% are not acyclic; every real graph is.'
    """
    stages = by_stage(options or {}, ("data", *metric_names()))
    data_options = stages.pop("data")

    def load(source: Any, **overruled: str) -> Splits:
        own = _options_for(source, (reference, generated, train), data_options)
        if isinstance(source, Graphs):
            return Splits(read(source, directed=directed, options=own, seed=seed))
        reading = {**own, **overruled}
        return load_source(source, format, directed, encoding, reading, seed).tell()

    real = load(reference)
    if real.test is not None:
        note("The reference brings its own split, so its test graphs are compared with.")
    seen = load(train) if train is not None else real if real.test is not None else None
    scorer = Scorer(
        real.merged() if real.test is None else real.test,
        # A generator has seen its validation graphs too, and may have trained on them.
        train=seen._replace(test=None).merged() if seen else None,
        protocol=protocol,
        metrics=metrics,
        seed=seed,
        options=stages,
        permutations=permutations,
        most_graphs=most_graphs,
    )
    return scorer.score(load(generated, **_AS_SAMPLES).merged())


def _has_own_floor(metric: Metric, score: Score) -> bool:
    """Whether the floor comes from the reference alone, and not from comparing it with others."""
    is_novelty = isinstance(metric.spec, ScoreSpec) and COPIES in metric.spec.follows
    return score.measure in ("share", "figure") and not is_novelty


def _options_for(source: Any, others: Sequence[Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that are meant for a data set among the other sources."""

    def keys_of(each: Any) -> set[str]:
        name = each.partition("/")[0] if isinstance(each, str) else None
        specs = (spec for spec in plugins().declared(DatasetSpec) if spec.name == name)
        return {key for spec in specs for key in spec.options.__struct_fields__}

    if not options:
        return {}
    foreign = set().union(*map(keys_of, others)) - keys_of(source)
    return {key: value for key, value in options.items() if key.replace("-", "_") not in foreign}


def _graphs(source: Any, role: str, seed: int) -> Graphs:
    are_stored_samples = role == "generated" and not isinstance(source, Graphs)
    graphs = read(source, seed=seed, options=_AS_SAMPLES if are_stored_samples else None)
    if not len(graphs):
        raise GgenError(f"There are no {role} graphs. Give at least one.")
    return graphs


def _discrepancy(trial: Trial, metric: Metric, described: Mapping[str, Description]) -> Score:
    protocol = trial.selection.protocol
    if protocol.side_by_side and metric.spec.name in (row.metric for row in protocol.rows):
        return _side_by_side(described, metric.distance == "emd")
    options = metric.comparison
    sigma, origin = (options.sigma, "fixed") if options.sigma else trial.bandwidth(metric)
    score = trial.discrepancy(metric.spec.name, partial(trial.space, metric), sigma, options)
    settings = {key: value for each in described.values() for key, value in each.settings.items()}
    settings |= {"distance": metric.distance, **score.settings, "sigma_from": origin}
    return replace(score, settings=settings)


def _side_by_side(described: Mapping[str, Description], is_histogram: bool) -> Score:
    """The samples' mean beside the real value or, of histograms, their mean gap to the real one."""
    real, generated = described["reference"], described["generated"]
    settings = {**real.settings, **generated.settings, "interval": "95% Student's t"}
    if not is_histogram:
        values = generated.values[:, 0]
        floor = float(real.values.mean())
        return Score(float(values.mean()), _interval(values), floor, settings, "figure")
    shares = pooled([real, generated]).values.cumsum(axis=1)
    theirs, ours = np.split(shares, [len(real.values)])
    gaps = np.abs(ours - theirs.mean(axis=0)).max(axis=1)
    return Score(float(gaps.mean()), _interval(gaps), None, settings, "gap")


def _interval(values: Floats) -> tuple[float, float] | None:
    from scipy.special import stdtrit

    if (count := len(values)) < 2:
        return None
    margin = stdtrit(count - 1, 0.975) * values.std(ddof=1) / np.sqrt(count)
    return float(values.mean() - margin), float(values.mean() + margin)


def _warnings(trial: Trial, scores: Mapping[str, Score]) -> Iterator[str]:
    counts = {"reference graph": len(trial.reference), "generated graph": len(trial.generated)}
    few = [counted(count, noun) for noun, count in counts.items() if count < ENOUGH_GRAPHS]
    if few and any(score.measure not in PLAIN_MEASURES for score in scores.values()):
        yield (
            f"Too few graphs to judge small differences: {' and '.join(few)}. "
            f"Use {ENOUGH_GRAPHS} or more on each side."
        )
    if not trial.domain:  # There, a lone node is an invalid sample.
        yield from _padding(trial)
    if large := [role for role, each in trial.sets.items() if len(each) > trial.most_graphs]:
        sets = " and ".join(large).replace("train", "training")
        yield (
            f"MMD², detection and floors use {trial.most_graphs:,} of the {sets} graphs, drawn at "
            "random. Shares count every generated graph, and novelty every training graph."
        )
    sees_direction = any(DIRECTED in metric.spec.needs for metric in trial.selection.descriptors)
    if trial.reference.directed and not sees_direction and not trial.selection.named:
        yield "These statistics ignore the direction of edges; the default protocol does not."
    if dropped := " or ".join(map(meaning, trial.dropped_labels)):
        yield f"Generated graphs without {dropped} count as wrongly labelled, but not as new."
    yield from dict.fromkeys(s.settings["fault"] for s in scores.values() if "fault" in s.settings)
    for name, score in scores.items():
        if undecided := score.settings.get("undecided"):
            yield f"{undecided_message(undecided)}. In {name}, such a graph counts as a repeat."
        if method := score.settings.get("approximation"):
            yield f"{name} is approximate: {method}."
        if buckets := score.settings.get("hashed_into"):
            yield f"{name} has so many categories that they were hashed into {buckets:,}."


def _padding(trial: Trial) -> Iterator[str]:
    """Matrices of one size for graphs of many leave a run of isolated nodes at each graph's end."""
    real, graphs = map(trial.subsample, (trial.reference, trial.generated))
    isolated, usual = graphs.undirected.degrees == 0, real.undirected.degrees == 0
    linked_so_far = (~isolated).cumsum()
    trailing = isolated & (
        linked_so_far == linked_so_far[graphs.node_ptr[1:][graphs.graph_of_node] - 1]
    )
    count = int(trailing.sum())
    # Nodes that are isolated by chance lie anywhere.
    if count < max(2, isolated.sum() / 2):
        return
    if count * real.node_count > _PADDING_EXCESS * int(usual.sum()) * graphs.node_count:
        padded = len(np.unique(graphs.graph_of_node[trailing]))
        yield (
            f"{padded:,} of {counted(len(graphs), 'generated graph')} end in isolated nodes, of "
            f"which the reference has {'few' if usual.any() else 'none'}. If that is the padding "
            "of matrices, it distorts the scores: leave it out with -o data.isolated=drop."
        )
