"""The headline score: how well a classifier tells generated graphs from real ones."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ggen.arrays import Bools, Floats, Ints
from ggen.evaluation import SURE_Z, Finding, LeftOut, Score, Space, Trial, wilson_interval
from ggen.graphs import Graphs
from ggen.support import in_parallel, stream
from ggen_plugins.metrics.options import DetectionOptions

_FOLDS = 4
_COORDINATES, _LANDMARKS = 32, 32
_RIDGE = 4.0
_MOST_CLASSES = 64
"""With a classifier of their own. The rarer ones share one."""
_ROUNDING = 1e-9


class _Outcome(NamedTuple):
    value: float
    interval: tuple[float, float]
    descriptor: str
    z: float
    """How many standard errors the accuracy is above guessing."""


def detection(trial: Trial, options: DetectionOptions) -> Score:
    """Twice the held-out balanced accuracy less one: a lower bound on the total variation."""
    outcome = _outcome(trial, trial.generated, options)
    if outcome is None:
        raise LeftOut(f"it needs a descriptor and {_FOLDS} or more graphs on each side")
    floor = None if trial.train is None else _outcome(trial, trial.train, options)
    settings = {
        "classifier": "ridge regression on each descriptor, chosen without the held-out graphs",
        "folds": _FOLDS,
        "interval": "95% Wilson, on half the count",
        "meaning": "Detection runs from 0 (a classifier cannot tell them from real graphs) to 1.",
    }
    # A descriptor has given nothing away while chance explains the score.
    descriptor = outcome.descriptor if outcome.interval[0] > 0 else None
    floor_value = floor.value if floor else None
    sentence = (
        f"A classifier that looks at '{descriptor}' sorts {(1 + outcome.value) / 2:.0%} of the "
        "graphs rightly into real and generated; guessing gets 50%."
    )
    finding = Finding(sentence, outcome.value / 10) if outcome.z > SURE_Z else None
    return Score(
        outcome.value,
        outcome.interval,
        floor_value,
        settings,
        descriptor=descriptor,
        finding=finding,
    )


def _outcome(trial: Trial, graphs: Graphs, options: DetectionOptions) -> _Outcome | None:
    rng = stream(trial.seed, "detection")
    sizes = [len(trial.subsample(side)) for side in (trial.reference, graphs)]
    if min(sizes) < _FOLDS:
        return None
    real, other = (rng.permutation(size)[: options.most_graphs] for size in sizes)
    rows = np.append(real, sizes[0] + other)
    is_real = rows < sizes[0]
    folds = np.append(np.arange(len(real)), np.arange(len(other))) % _FOLDS
    landmarks = np.append(real[: _LANDMARKS // 2], sizes[0] + other[: _LANDMARKS // 2])
    features = {name: _features(space, rows, landmarks) for name, space in trial.spaces(graphs)}
    if not features:
        return None
    rivals: dict[str, tuple[Floats, list[Ints]]] = {
        name: (table, [np.arange(len(rows))]) for name, table in features.items()
    }
    if (classes := trial.classes(graphs)) is not None and len(groups := _groups(classes[rows])) > 1:
        structural = (name for name in features if not trial.selection[name].is_about_classes)
        rivals |= {f"{name} by class": (features[name], groups) for name in structural}
    results = in_parallel(lambda each: _cross_fit(*each, is_real, folds), list(rivals.values()))
    merits, hits = (np.array(part) for part in zip(*results, strict=True))
    # Each fold is judged by the descriptor that did best without it.
    chosen = hits[merits.argmax(axis=0)[folds], np.arange(len(rows))]
    accuracy = float(chosen[is_real].mean() + chosen[~is_real].mean()) / 2
    # Each pair of folds trains on one another, which doubles the variance: count half the graphs.
    count = 2 / (1 / len(real) + 1 / len(other))
    low, high = wilson_interval(accuracy, count)
    value, low, high = (max(2 * share - 1, 0.0) for share in (accuracy, low, high))
    return _Outcome(
        value, (low, high), list(rivals)[merits.sum(axis=1).argmax()], value * count**0.5
    )


def _features(space: Space, rows: Ints, landmarks: Ints) -> Floats:
    """The most varied coordinates and the nearness to some graphs, standardised, and a constant."""
    points, distances = space.points[rows], space.distances(rows, landmarks)
    varied = np.argsort(-points.std(axis=0).round(9), kind="stable")[:_COORDINATES]
    nearness = 1 / (1 + distances / max(distances.mean(), _ROUNDING**0.5))
    # A landmark's distance of zero to itself would single it out.
    is_landmark = rows[:, None] == landmarks
    nearness = np.where(is_landmark, np.median(nearness, axis=0), nearness)
    table = np.hstack([points[:, varied], nearness])
    table = table[:, table.std(axis=0) > _ROUNDING]
    return np.column_stack([(table - table.mean(axis=0)) / table.std(axis=0), np.ones(len(rows))])


def _groups(classes: Ints) -> list[Ints]:
    """The rows of each of the commonest classes, and those of all others."""
    ranks = np.argsort(-np.bincount(classes), kind="stable").argsort()
    group_of = np.minimum(ranks[classes], _MOST_CLASSES)
    return [np.flatnonzero(group_of == group) for group in np.unique(group_of)]


def _cross_fit(
    features: Floats, groups: list[Ints], is_real: Bools, folds: Ints
) -> tuple[Floats, Floats]:
    """For each fold, the leave-one-out merit on the other folds; for each graph, whether a
    classifier fitted without its fold was right (a half if undecided). Each group of rows has a
    classifier of its own.
    """
    signs = np.where(is_real, 1.0, -1.0)
    shares = [is_real[folds != fold].mean() for fold in range(_FOLDS)]
    merits, hits = np.zeros(_FOLDS), np.zeros(len(signs))
    for fold, rows in product(range(_FOLDS), groups):
        seen, held_out = rows[folds[rows] != fold], rows[folds[rows] == fold]
        table, targets, share = features[seen], signs[seen], shares[fold]
        weights = np.where(is_real[seen], 0.5 / share, 0.5 / (1 - share))
        weighted = table * weights[:, None]
        ridge = _RIDGE / (4 * share * (1 - share))
        inverse = np.linalg.inv(weighted.T @ table + ridge * np.eye(table.shape[1]))
        coefficients = inverse @ (weighted.T @ targets)
        leverage = np.einsum("ij,ij->i", table @ inverse, weighted)
        left_out = (table @ coefficients - leverage * targets) / (1 - leverage)
        merits[fold] -= round(weights @ (left_out.clip(-1, 1) - targets) ** 2, 6)
        margins = (features[held_out] @ coefficients * signs[held_out]).round(9)
        hits[held_out] = (np.sign(margins) + 1) / 2
    return merits, hits
