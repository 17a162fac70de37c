"""Learn graphs from examples, sample new ones and measure how good they are."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ggen.errors import GgenError as GgenError
from ggen.hookspecs import hookimpl as hookimpl
from ggen.options import Options as Options
from ggen.specs import *  # noqa: F403

if TYPE_CHECKING:
    from ggen.data import read as read
    from ggen.data import write as write
    from ggen.evaluation import evaluate as evaluate
    from ggen.graphs import Graphs as Graphs
    from ggen.pipeline.fitting import fit as fit
    from ggen.pipeline.running import run as run
    from ggen.pipeline.trained import Trained as Trained
    from ggen.pipeline.trained import load as load

# These need numpy and more, which listing plugins and printing help must not wait for.
_HOMES = {
    "Graphs": "ggen.graphs",
    "evaluate": "ggen.evaluation",
    "fit": "ggen.pipeline.fitting",
    "load": "ggen.pipeline.trained",
    "run": "ggen.pipeline.running",
    "Trained": "ggen.pipeline.trained",
    "read": "ggen.data",
    "write": "ggen.data",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ggen' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
