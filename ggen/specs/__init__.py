"""Specs: the light, frozen records through which a plugin declares what it offers."""

from ggen.specs.base import Extra, Inspection, Spec
from ggen.specs.data import DatasetSpec, Domain, DomainSpec, Format, FormatSpec, Holds
from ggen.specs.generation import (
    BaselineSpec,
    CodecSpec,
    ColumnModelSpec,
    GeneratorSpec,
    ModelSpec,
    OrdererSpec,
    Stored,
    Suitability,
    TrainingOptions,
)
from ggen.specs.metrics import (
    CHECKS,
    COPIES,
    REPEATS,
    TRAINING_GRAPHS,
    CheckSpec,
    MetricOptions,
    MetricSpec,
    ProtocolRow,
    ProtocolSpec,
    ScoreSpec,
)

__all__ = [
    "CHECKS",
    "COPIES",
    "REPEATS",
    "TRAINING_GRAPHS",
    "BaselineSpec",
    "CheckSpec",
    "CodecSpec",
    "ColumnModelSpec",
    "DatasetSpec",
    "Domain",
    "DomainSpec",
    "Extra",
    "Format",
    "FormatSpec",
    "GeneratorSpec",
    "Holds",
    "Inspection",
    "MetricOptions",
    "MetricSpec",
    "ModelSpec",
    "OrdererSpec",
    "ProtocolRow",
    "ProtocolSpec",
    "ScoreSpec",
    "Spec",
    "Stored",
    "Suitability",
    "TrainingOptions",
]
