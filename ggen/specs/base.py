"""What every kind of spec has."""

from dataclasses import dataclass
from typing import ClassVar, Generic, cast

from ggen.options import Options, OptionsT


@dataclass(frozen=True, kw_only=True)
class Spec(Generic[OptionsT]):
    """Each kind adds a `build` function, the only place that may import anything heavy."""

    kind: ClassVar[str]

    name: str
    summary: str
    options: type[OptionsT] = cast("type[OptionsT]", Options)  # noqa: RUF009
    needs: tuple[str, ...] = ()
    """Facts that must hold before this stage (see `ggen.facts`)."""
    gives: tuple[str, ...] = ()
    """Facts that hold after it."""
    priority: int = 0
    """Where the user names none, the highest that fits is chosen."""
