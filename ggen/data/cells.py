"""From what a reader found, be it text, Python values or an array, to a column."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import msgspec
import numpy as np

from ggen._support.text import quoted
from ggen.arrays import Array
from ggen.graphs import Column, Kind, Labels, Numbers, column_of

_GAPS = {"", "na", "n/a", "nan", "-nan", "null", "none", "<na>", "\\n"}
_GAPS |= {"#n/a", "#div/0!", "#value!"}
"""How programs write a missing number, in lower case. Among categories only '' is missing."""
_TRUTHS = {"true": True, "false": False}
# A code such as 007 is no number: it would not be written back as it was.
_DIGITS = r"(?:0|[1-9][0-9]*+)"
_WHOLE = rf"[-+]?{_DIGITS}"
_CODE = r"^[-+]?0[0-9xX]|^\+[0-9]+$"
_MAY_GROUP = r"^-?[0-9]+(\.[0-9]{3})?$"
_EXPONENT = r"(?:[eE][-+]?[0-9]++)?"
_FINITE = rf"(?:{_DIGITS}(?:\.[0-9]*+)?|\.[0-9]++){_EXPONENT}"
_REAL = rf"[-+]?(?:{_FINITE}|(?i:inf(?:inity)?))"
_GROUPED = r"-?[1-9][0-9]{0,2}(?>MARK[0-9]{3})++"
_WITH_COMMA = rf"(?:{_GROUPED.replace('MARK', '[. ]')}|-?{_DIGITS})(?:,[0-9]++)?{_EXPONENT}"
_WITH_GROUPS = rf"(?:{_GROUPED.replace('MARK', '[, ]')}|-?{_DIGITS})(?:\.[0-9]++)?"
_FORMULA = re.compile(r"'*(?![+-]?\d*\.?\d+(?:[eE][+-]?\d+)?\Z)[=+@-].")


def guarded(text: str) -> str:
    """What a spreadsheet would run as a formula goes behind an apostrophe."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    """The inverse of `guarded`."""
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


@dataclass(frozen=True, eq=False)
class Cells:
    """Text that may stand for numbers, truth values or vectors such as `[1, 2]`.

    It gets its type only once it is known not to be the label, which keeps its spelling.
    """

    texts: Any
    """A list of str, or an Arrow array of strings. None and '' are missing."""
    kind: Kind | None = None
    """What the file declares. If the texts belie it, they decide."""
    decimal_mark: Literal[".", ",", "either"] = "."
    """With '.', a comma makes text. The others take `1,5`; `1,500` is 1.5 only under ','."""


def as_column(values: Any, note: Callable[[str], None] = lambda _: None) -> Column:
    """From `Cells`, an Arrow array, or what `column_of` takes. `note` hears of assumptions."""
    if not isinstance(values, Cells):
        return _from_arrow(values) if _is_arrow(values) else _from_values(values, note)
    if _is_arrow(values.texts) and (numbers := _plain_numbers(values)):
        return numbers
    labels = as_labels(values)
    distinct = _parsed(labels.vocabulary, values, note)
    if distinct:
        return distinct[labels.codes]
    if values.kind != "category" and len(texts := [t for t in labels.vocabulary if t]) > 2:
        others = (text for text in texts if not re.fullmatch(r"[-+\d.,eE ]+", text))
        if len(strays := list(islice(others, 2))) == 1:
            note(f"is kept as text, since {quoted(strays[0])} is no number")
    return labels


def as_labels(values: Any) -> Labels:
    """As `as_column`, but always a category, spelt as in the source. One-hot rows give a place."""
    values = values.texts if isinstance(values, Cells) else values
    if isinstance(values, list) and set(map(type, values)) <= {str, int, bool, type(None)}:
        return Labels.of(values)
    column = _from_arrow(values) if _is_arrow(values) else column_of(values)
    if isinstance(column, Numbers) and column.width == 1:
        return Numbers.of(column.values[:, 0], column.gaps[:, 0]).labels()
    if isinstance(column, Numbers) and column.width:
        hot = column.values == 1
        if (hot.sum(axis=1) == 1).all() and np.count_nonzero(column.values) == len(hot):
            return Numbers(hot.argmax(axis=1)).labels()
    elif isinstance(column, Numbers) and isinstance(values, list):
        return Labels.of(value if value == value else None for value in values)
    return column.labels()


def _from_values(values: Any, note: Callable[[str], None]) -> Column:
    """Among numbers, a text such as 'n/a' is a missing value, as it is in a table."""
    column = column_of(values)
    if isinstance(column, Numbers) or not isinstance(values, list):
        return column
    types = set(map(type, values)) - {type(None)}
    if not {str} < types <= {str, int, float}:
        return column
    texts = (value for value in values if isinstance(value, str))
    if stray := next((text for text in texts if text.strip().lower() not in _GAPS), None):
        note(f"is kept as text, since {quoted(stray)} stands among its numbers")
        return column
    return column_of([None if isinstance(value, str) else value for value in values])


def _parsed(texts: Sequence[str], cells: Cells, note: Callable[[str], None]) -> Numbers | None:
    """The number, truth value or vector of each text, if they all have one."""
    stripped = [text.strip() for text in texts]
    gaps = np.array([text.lower() in _GAPS for text in stripped], np.bool_)
    given = [text for text, gap in zip(stripped, gaps.tolist(), strict=True) if not gap]
    if not given:
        dtype = {"whole": np.int64, "real": np.float64, "boolean": np.bool_}.get(cells.kind or "")
        return Numbers.of(np.zeros(len(texts), dtype), gaps) if dtype else None
    if given[0].startswith("["):
        found = _vectors(given)
    elif cells.kind == "category":
        return None
    else:
        found = _truths(given, cells.kind) or _numbers(given, cells, note)
    if found is None:
        return None
    placed = found[np.maximum((~gaps).cumsum() - 1, 0)]
    return Numbers.of(placed.values, (placed.gaps.T | gaps).T)


def _vectors(texts: list[str]) -> Numbers | None:
    decode = msgspec.json.Decoder(list[int | float | bool | None]).decode
    try:
        column = column_of(list(map(decode, texts)))
    except msgspec.DecodeError:
        return None
    return column if isinstance(column, Numbers) else None


def _truths(texts: list[str], kind: Kind | None) -> Numbers | None:
    words = _TRUTHS | ({"1": True, "0": False} if kind == "boolean" else {})
    if all(text.lower() in words for text in texts):
        return Numbers(np.array([words[text.lower()] for text in texts]))
    return None


def _numbers(texts: list[str], cells: Cells, note: Callable[[str], None]) -> Numbers | None:
    lines = unicodedata.normalize("NFKC", "\n".join([*texts, ""])).replace("\u2212", "-")
    if lines.count("\n") != len(texts):
        return None

    def all_are(pattern: str) -> bool:
        return re.fullmatch(rf"(?>(?:{pattern})\n)*+", lines) is not None

    if cells.kind in ("whole", "real"):
        lines = re.sub(r"(?m)^\+?(-?)0*(?=[0-9])", r"\1", lines)
    if cells.decimal_mark == "," and "." in lines and "," not in lines and all_are(_WITH_COMMA):
        # Each point is followed by three digits. Fixed decimals would have one in every number.
        if lines.count(".") == len(texts) and all_are(_REAL):
            note("was read with decimal points, although they could mark thousands")
        else:
            note("was read with points between thousands")
            lines = lines.replace(".", "")
    if not all_are(_REAL):
        if cells.decimal_mark == ".":
            return None
        with_comma, with_groups = all_are(_WITH_COMMA), all_are(_WITH_GROUPS)
        if with_comma and (cells.decimal_mark == "," or not with_groups or "," not in lines):
            if "," in lines:
                note("was read with decimal commas")
            lines = lines.replace(".", "").replace(" ", "").replace(",", ".")
        elif with_groups and not with_comma:
            lines = lines.replace(",", "").replace(" ", "")
        else:
            if with_groups:
                note("is kept as text, since its commas may mark decimals or thousands")
            return None
    if cells.kind == "real" or not all_are(_WHOLE):
        return Numbers.of(np.array(lines.split(), np.float64))
    try:
        return Numbers(np.array(lines.split(), np.int64))
    except (OverflowError, ValueError):
        return None


# Arrow's own conversions to and from NumPy import pandas, which takes longer than most readings.


def _is_arrow(values: object) -> bool:
    return hasattr(values, "null_count") and hasattr(values, "dictionary_encode")


def _plain_numbers(cells: Cells) -> Numbers | None:
    """The quick way, for a column that holds nothing but numbers as programs write them."""
    import pyarrow as pa
    import pyarrow.compute as pc

    texts = cells.texts
    if cells.kind in ("category", "boolean") or texts.null_count == len(texts):
        return None
    if cells.decimal_mark == "," and pc.all(pc.match_substring_regex(texts, _MAY_GROUP)).as_py():
        return None
    for kind in (pa.int64(), pa.float64())[cells.kind == "real" :]:
        try:
            texts[:100].cast(kind)
            numbers = _from_arrow(texts.cast(kind))
        except pa.ArrowInvalid:
            continue
        assert isinstance(numbers, Numbers)
        may_be_rounded = kind == pa.float64() and np.abs(numbers.values).max() >= 2**53
        is_code = pc.any(pc.match_substring_regex(texts, _CODE)).as_py()
        return None if is_code or may_be_rounded or numbers.missing is not None else numbers
    return None


def _from_arrow(array: Any) -> Column:
    import pyarrow as pa

    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        words = Labels.of([*array.dictionary.to_pylist(), None])
        return words[np.where(_nulls(array), -1, _values(array.indices.cast(pa.int64())))]
    if types.is_string(kind) or types.is_large_string(kind):
        return _from_arrow(array.dictionary_encode())
    if types.is_floating(kind) or (types.is_integer(kind) and kind != pa.uint64()):
        wide = array.cast(pa.float64() if types.is_floating(kind) else pa.int64())
        return Numbers.of(_values(wide), _nulls(array) if array.null_count else None)
    return column_of(array.to_pylist())


def _values(array: Any) -> Array:
    """Of an int64 or float64 array, with anything in the place of a null."""
    dtype = np.float64 if array.type == "double" else np.int64
    return np.frombuffer(array.buffers()[1] or b"", dtype, len(array), 8 * array.offset)


def _nulls(array: Any) -> Array:
    return np.not_equal(_values(array.is_null().cast("int64")), 0)
