"""A SciPy sparse matrix from the arrays that a file holds, which may be anything."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ggen.arrays import owners


def sparse_matrix(layout: str, shape: Any, parts: Mapping[str, Any]) -> Any:
    """Always through coordinates, which SciPy checks; it trusts compressed rows."""
    from scipy.sparse import coo_array

    if layout == "coo":
        places = parts["coords"] if "coords" in parts else (parts["row"], parts["col"])
    elif layout in ("csr", "csc"):
        lengths = np.diff(parts["indptr"])
        if lengths.dtype.kind != "i" or np.abs(lengths).sum(dtype=float) != len(parts["indices"]):
            raise ValueError("its row lengths do not add up")
        places = (owners(lengths), parts["indices"])[:: 1 if layout == "csr" else -1]
    else:
        raise ValueError(f"the layout '{layout}' is not read; save it as csr or coo")
    return coo_array((parts["data"], tuple(places)), shape=tuple(map(int, shape)))
