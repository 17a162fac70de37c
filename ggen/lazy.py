"""For plugins that import nothing heavy until their code is needed."""

from importlib import import_module
from typing import Any


def imported(package: str, name: str) -> Any:
    """What 'module.attribute' stands for within `package`, which is usually `__name__`."""
    module, _, attribute = name.rpartition(".")
    return getattr(import_module(f"{package}.{module}"), attribute)
