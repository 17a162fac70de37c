"""A model's stored weights, on their way back into use."""

from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from ggen.arrays import NamedArrays
from ggen.errors import GgenError

Prepared = TypeVar("Prepared")


def require_shapes(weights: NamedArrays, shapes: Mapping[str, tuple[int, ...]]) -> None:
    """Compiled code does not check bounds, so weights of another shape must never reach it."""
    for name in sorted({*weights, *shapes}):
        found = weights[name].shape if name in weights else None
        if found != shapes.get(name):
            raise GgenError(
                f"The stored weights do not fit the model's options: '{name}' has the shape "
                f"{found}, not {shapes.get(name)}."
            )


class OnceForTheSame(Generic[Prepared]):
    """Sampling and scoring go batch by batch, and hand the same weights to every call."""

    def __init__(self, prepare: Callable[[NamedArrays], Prepared]) -> None:
        self._prepare = prepare
        self._last: tuple[NamedArrays, Prepared] | None = None

    def __call__(self, weights: NamedArrays) -> Prepared:
        last = self._last
        if last is None or last[0] is not weights:
            last = self._last = weights, self._prepare(weights)
        return last[1]
