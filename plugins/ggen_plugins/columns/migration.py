"""Brings the stored weights of `context` up to date."""

from typing import Any

import numpy as np

from ggen import Stored
from ggen.arrays import Array, NamedArrays

_PROPORTIONS = 2


def from_revision_1(stored: Stored) -> tuple[dict[str, Any], NamedArrays]:
    """Its forecasts were regressions alone, and the features of a node that do not depend on the
    walk did not begin with proportions. It draws the same values as before.
    """
    weights = dict[str, Array]()
    for name, array in stored.weights.items():
        match name.split("."):
            case ["graph", number, "patterns"]:
                weights[f"forecast.{number}.0.slopes"] = array
            case ["graph", number, "expectation"]:
                weights[f"forecast.{number}.0.summary"] = array
                weights[f"forecast.{number}.0.errors"] = np.zeros((2, 1))
            case ["node", _, "static"]:
                weights[name] = np.append(np.zeros(_PROPORTIONS), array)
            case ["node", number, "branches" | "orders" as part]:
                features = [0, 2, 3] if part == "branches" else [0]
                walked = len(stored.weights[f"node.{number}.slopes"])
                weights[name] = array.copy()
                weights[name][:, features] += _PROPORTIONS * (array[:, features] >= walked)
            case _:
                weights[name] = array
    return stored.options, weights
