"""What a check is."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ggen.specs import Spec


class BreachError(AssertionError):
    """A plugin does not do what the core relies on."""


def demand(holds: object, otherwise: str) -> None:
    if not holds:
        raise BreachError(otherwise)


@dataclass(frozen=True)
class Check:
    """A test for the specs of some kinds and, if `when` is given, only where it holds."""

    test: Callable[[Any], None]
    kinds: tuple[type[Spec[Any]], ...]
    when: Callable[[Any], object] = lambda spec: True

    @property
    def name(self) -> str:
        return self.test.__name__.replace("_", "-")

    def applies(self, spec: Spec[Any]) -> bool:
        return isinstance(spec, self.kinds) and bool(self.when(spec))

    def bound_to(self, spec: Spec[Any]) -> Callable[[], None]:
        return partial(self.test, spec)
