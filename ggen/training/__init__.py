"""Training, for any generator. Only `loop`, `optimiser`, `prior` and `device` import torch."""

from ggen.training.examples import Examples, Orderings, Sequences
from ggen.training.job import TrainingJob
from ggen.training.schedule import Measurement, Progress, Schedule

__all__ = [
    "Examples",
    "Measurement",
    "Orderings",
    "Progress",
    "Schedule",
    "Sequences",
    "TrainingJob",
]
