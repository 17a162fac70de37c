"""What every kind of spec has."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, cast

from ggen.options import Options, OptionsT

if TYPE_CHECKING:
    from numpy.random import Generator

    from ggen.graphs import Graphs


class Inspection(NamedTuple):
    """What a plugin adds to `ggen inspect`."""

    values: Mapping[str, Any]
    """For `--json`."""
    lines: Sequence[tuple[str, str]]
    """A short title and a text, for people."""


class Extra(NamedTuple):
    """An optional dependency."""

    modules: tuple[str, ...]
    """Top-level names. They are looked for, but not imported."""
    install: str
    """The command that installs them."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Spec(Generic[OptionsT]):
    """Each kind adds a `build` function, the only place that may import anything heavy."""

    kind: ClassVar[str]

    name: str
    """What users call it, as in `--model NAME`."""
    summary: str
    """One sentence, which `ggen list-plugins` shows."""
    options: type[OptionsT] = cast("type[OptionsT]", Options)  # noqa: RUF009
    """A subclass of `Options`, of which `build` gets an instance."""
    needs: tuple[str, ...] = ()
    """Facts that must hold before this stage (see `ggen.facts`)."""
    gives: tuple[str, ...] = ()
    """Facts that hold after it."""
    priority: int = 0
    """Where the user names none, the highest that fits is chosen."""
    inspect: Callable[[Graphs, Sequence[Spec[Any]], Generator], Inspection] | None = None
    """Says what the graphs mean for this plugin. It also gets all installed specs."""
    extra: Extra | None = None
    """Without it, the spec is listed with the command, refused by name, and never chosen."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} '{self.name}'>"

    @cached_property
    def lacking(self) -> str:
        """Empty, or what to say after its name, as in 'needs rdkit: pip install rdkit'."""
        if not self.extra:
            return ""
        absent = [name for name in self.extra.modules if not _is_installed(name)]
        return f"needs {' and '.join(absent)}: {self.extra.install}" if absent else ""


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except (ImportError, ValueError):
        return False
