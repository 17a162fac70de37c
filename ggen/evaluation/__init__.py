"""Comparing generated graphs with real ones, and what metric plugins build on."""

from ggen.evaluation.descriptions import Description, Silhouette, pooled
from ggen.evaluation.mmd import Space
from ggen.evaluation.results import (
    Evaluation,
    LeftOut,
    Score,
    Verdict,
    print_table,
    score_table,
    wilson_interval,
)
from ggen.evaluation.scorer import ENOUGH_GRAPHS, MOST_GRAPHS, Scorer, evaluate
from ggen.evaluation.selection import descriptor_names, find_check, metric_names
from ggen.evaluation.trial import Trial
from ggen.graphs.algorithms.isomorphism import Twins

__all__ = [
    "ENOUGH_GRAPHS",
    "MOST_GRAPHS",
    "Description",
    "Evaluation",
    "LeftOut",
    "Score",
    "Scorer",
    "Silhouette",
    "Space",
    "Trial",
    "Twins",
    "Verdict",
    "descriptor_names",
    "evaluate",
    "find_check",
    "metric_names",
    "pooled",
    "print_table",
    "score_table",
    "wilson_interval",
]
