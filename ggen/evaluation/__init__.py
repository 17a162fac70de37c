"""Comparing generated graphs with real ones."""

from ggen.evaluation.descriptions import Description
from ggen.evaluation.results import Evaluation, LeftOut, Score
from ggen.evaluation.scorer import Scorer, evaluate
from ggen.evaluation.selection import descriptor_names, metric_names
from ggen.evaluation.table import print_table
from ggen.evaluation.trial import Trial

__all__ = [
    "Description",
    "Evaluation",
    "LeftOut",
    "Score",
    "Scorer",
    "Trial",
    "descriptor_names",
    "evaluate",
    "metric_names",
    "print_table",
]
