"""Comparing generated graphs with real ones, and what metric plugins build on."""

from ggen.evaluation.descriptions import Description, Silhouette, pooled
from ggen.evaluation.evidence import MOST_JUDGED, SURE_Z, Finding, Quantity
from ggen.evaluation.mmd import Space
from ggen.evaluation.results import (
    Evaluation,
    LeftOut,
    Score,
    Verdict,
    as_html,
    as_text,
    print_table,
    score_table,
    wilson_interval,
)
from ggen.evaluation.scorer import MOST_GRAPHS, Scorer, evaluate
from ggen.evaluation.selection import find_check, metric_names
from ggen.evaluation.shares import ENOUGH_GRAPHS
from ggen.evaluation.trial import Trial
from ggen.graphs.algorithms.isomorphism import Twins

__all__ = [
    "ENOUGH_GRAPHS",
    "MOST_GRAPHS",
    "MOST_JUDGED",
    "SURE_Z",
    "Description",
    "Evaluation",
    "Finding",
    "LeftOut",
    "Quantity",
    "Score",
    "Scorer",
    "Silhouette",
    "Space",
    "Trial",
    "Twins",
    "Verdict",
    "as_html",
    "as_text",
    "evaluate",
    "find_check",
    "metric_names",
    "pooled",
    "print_table",
    "score_table",
    "wilson_interval",
]
