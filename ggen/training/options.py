"""The options of training. A model's spec brings its own defaults."""

from typing import Annotated

from msgspec import Meta

from ggen.options import Options

_Count = Annotated[int, Meta(ge=1)]
_Positive = Annotated[float, Meta(gt=0, le=1e9)]


class TrainingOptions(Options, frozen=True):
    steps: Annotated[_Count | None, Meta(description="Train exactly this many steps.")] = None
    minutes: Annotated[_Positive | None, Meta(description="Train for this long.")] = None
    default_steps: Annotated[
        _Count | None, Meta(description="The most steps, given neither steps nor minutes.")
    ] = 5000
    default_minutes: Annotated[
        _Positive | None, Meta(description="The longest time, given neither steps nor minutes.")
    ] = None
    patience: Annotated[
        _Count | None,
        Meta(description="Given no budget, finish after this many steps without progress."),
    ] = None
    batch_size: Annotated[_Count, Meta(description="Graphs in each step.")] = 32
    batch_nodes: Annotated[
        _Count | None,
        Meta(description="Given no batch size, lower it so that a step has about this many nodes."),
    ] = None
    learning_rate: Annotated[_Positive, Meta(description="Adam's highest rate.")] = 0.003
    weight_decay: Annotated[float, Meta(ge=0, description="As in AdamW.")] = 0.0
    reuse_validation: Annotated[
        bool, Meta(description="Let the last part of training use the validation graphs too.")
    ] = False
    device: Annotated[str, Meta(description="cpu, cuda, cuda:N or mps.")] = "cpu"
