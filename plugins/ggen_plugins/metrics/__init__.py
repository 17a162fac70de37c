"""The built-in metrics and protocols."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from ggen import facts, hookimpl
from ggen.specs import CheckSpec, Spec


def _lazy(path: str) -> Callable[[Any], Any]:
    module, function = path.split(".")
    return lambda options: getattr(import_module(f"{__name__}.{module}"), function)


@hookimpl
def ggen_metrics() -> Iterator[Spec[Any]]:
    for name, summary in {
        "connected": "Share of graphs that are (weakly) connected.",
        "acyclic": "Share of digraphs without a directed cycle, or of graphs that are forests.",
        "tree": "Share of graphs that are trees.",
        "lobster": "Share of graphs that are trees within two steps of a path.",
        "planar": "Share of graphs that are planar.",
        "grid": "Share of graphs that are whole 2-D grids.",
    }.items():
        gives = (facts.CONNECTED,) if name == "connected" else ()
        yield CheckSpec(name=name, summary=summary, gives=gives, build=_lazy(f"validity.is_{name}"))
