"""Specs: the light, frozen records through which a plugin declares what it offers."""

from ggen.specs.base import Spec
from ggen.specs.data import DatasetSpec, FormatSpec
from ggen.specs.generation import BaselineSpec, CodecSpec, ModelSpec, OrdererSpec, TrainingOptions
from ggen.specs.metrics import CheckSpec, MetricSpec

__all__ = [
    "BaselineSpec",
    "CheckSpec",
    "CodecSpec",
    "DatasetSpec",
    "FormatSpec",
    "MetricSpec",
    "ModelSpec",
    "OrdererSpec",
    "Spec",
    "TrainingOptions",
]
