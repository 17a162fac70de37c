"""Numbers and users' text in messages, tables and pictures."""

import sys
from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    """'1 graph', '1,200 graphs'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(value: float, measure: str, decimals: int = 4) -> str:
    """A value as tables show it. `measure` is that of a `Score`, or "number"."""
    if measure == "share":
        # Rounding must not claim that all graphs pass, or none.
        return f"{min(max(value, 0.001), 0.999) if 0 < value < 1 else value:.1%}"
    if measure == "number":
        return f"{value:,.1f}".removesuffix(".0")
    if measure in ("figure", "gap"):
        return f"{value:z,.{0 if abs(value) >= 100 else 3}f}".removesuffix(".000")
    if measure == "score":
        return f"{value:z.2f}"
    if measure == "distance":
        return f"{value:z.3f}"
    return f"{value:.1e}" if 1e-12 < abs(value) < 10**-decimals else f"{value:z.{decimals}f}"


def compact(value: float, digits: int = 3) -> str:
    """For an axis or a legend: '0.25', '1,500', '74.4k', '177M'."""
    for unit, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if max(unit, 1e4) <= abs(value) < 1e15:
            return f"{value / unit:.{digits}g}{suffix}"
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e4 else f"{round(value, 15):z.{digits}g}"


def printable(text: str) -> str:
    """With control characters spelt out, so that users' text cannot drive a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def shortened(text: str, most: int) -> str:
    """Printable, and without its middle if it is long: names often differ only at their end."""
    shown = printable(text)
    return shown if len(shown) <= most else f"{shown[: most // 2]}…{shown[1 - most // 2 :]}"


def quoted(value: object) -> str:
    """A user's value in a message: in quotes, and cut if it is long."""
    text = str(value)
    return f"'{text if len(text) <= 60 else text[:57] + '...'}'"


def listed(values: Sequence[object], most: int = 10) -> str:
    """Users' values in a message: the first few, each in quotes."""
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quoted, values[:most])) + more


def print_text(text: str) -> None:
    """Print, with an escape such as \\u0151 for whatever the output's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))
