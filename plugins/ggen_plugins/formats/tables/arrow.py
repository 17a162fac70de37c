"""Arrow arrays from and to NumPy and Python.

pyarrow's own conversions first import pandas, if that is installed, which takes longer than
reading most files. These go through buffers.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ggen.arrays import Array, Bools, Ints, offsets

Arrow: TypeAlias = Any
"""An Arrow array: of strings, unless the file has types of its own."""


def to_numpy(array: Arrow) -> Array:
    """Texts, truth values, whole numbers or doubles, of which none is null."""
    if pa.types.is_string(array.type):
        return np.array(array.to_pylist(), object)
    if pa.types.is_boolean(array.type):
        bits = np.frombuffer(array.buffers()[1] or b"", np.uint8)
        stop = array.offset + len(array)
        return np.unpackbits(bits, count=stop, bitorder="little")[array.offset :].view(np.bool_)
    dtype = np.dtype(str(array.type))
    return np.frombuffer(
        array.buffers()[1] or b"", dtype, len(array), array.offset * dtype.itemsize
    )


def to_arrow(numbers: Array, present: Bools | None = None) -> Arrow:
    """Numbers, with null where one is not `present`."""
    validity = None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))
    buffers = [validity, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def text_array(texts: Sequence[str]) -> Arrow:
    content = "".join(texts).encode()
    lengths = map(len, texts if content.isascii() else map(str.encode, texts))
    bounds = pa.py_buffer(offsets(np.fromiter(lengths, np.int64, len(texts))))
    return pa.LargeStringArray.from_buffers(len(texts), bounds, pa.py_buffer(content)).cast(
        "string"
    )


def scalar(value: str) -> Any:
    """As an Arrow scalar."""
    return text_array([value])[0]


def as_texts(cells: Arrow) -> Arrow:
    """Strings, with '' where a value is missing."""
    texts = cells.cast(pa.string())
    return texts.fill_null(scalar("")) if texts.null_count else texts


def taken(cells: Arrow, places: Ints) -> Arrow:
    """The cells at these places, with null for a negative one."""
    return cells.take(to_arrow(places, places >= 0 if places.min(initial=0) < 0 else None))


def is_empty(cells: Arrow) -> Bools:
    if not pa.types.is_string(cells.type) or not len(cells):
        return to_numpy(cells.is_null())
    bounds = np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset)
    return np.equal(bounds[1:], bounds[:-1])


def matches(texts: Arrow, pattern: str) -> Bools:
    """Which texts are wholly of the pattern, in the syntax of RE2."""
    return to_numpy(pc.match_substring_regex(texts, f"^(?:{pattern})$"))
