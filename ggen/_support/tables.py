"""A table of finished texts, for a terminal, HTML, Markdown or LaTeX, and records as CSV.

In each of them, text stays text.
"""

import csv
import io
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape

from ggen._support.text import printable

MARK = "*"
"""A figure that starts with it and a space stands out."""

_MARKDOWN = re.compile(r"[\\`*_\[\]|~$#]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After the \\ that ends a row, a bare [ or * would be read as its argument.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "²": r"$^2$",
    }
)


@dataclass(frozen=True)
class Row:
    """Its texts, and how it is set off from the others."""

    texts: Sequence[str]
    opens_group: bool = False
    is_floor: bool = False
    is_heading: bool = False
    """Its first text names the rows below, and the others are empty."""


@dataclass(frozen=True)
class TextTable:
    """A table whose figures are texts already."""

    title: str
    header: Sequence[str]
    rows: Sequence[Row]
    labels: int = 1
    """How many of the first columns hold names. The others hold figures."""
    notes: Sequence[str] = ()
    shared_last: bool = False
    """Whether the last column is repeated, like the names, where the table is split."""


def plain(table: TextTable, width: int) -> str:
    """No figure is ever cut: columns that do not fit `width` continue in a further table below."""
    indent = " " * any(row.is_heading for row in table.rows)
    rows = [Row(table.header), *table.rows]
    cells = [[printable(text) for text in (indent + r.texts[0], *r.texts[1:])] for r in rows]
    # A heading has no figures beside it, so it may be longer than the other names.
    measured = (line for line, row in zip(cells, rows, strict=True) if not row.is_heading)
    widths = [max(map(len, column)) for column in zip(*measured, strict=True)]
    padded = [list(_padded(line, widths, table)) for line in cells]
    first, last = range(table.labels), range(len(widths) - table.shared_last, len(widths))
    parts: list[list[int]] = [[]]
    for column in range(first.stop, last.start):
        if (
            parts[-1]
            and sum(widths[i] + 2 for i in (*first, *parts[-1], column, *last)) > width + 2
        ):
            parts.append([])
        parts[-1].append(column)
    grids = (
        "\n".join(
            line[0].strip() if row.is_heading else "  ".join(line[i] for i in shown).rstrip()
            for line, row in zip(padded, rows, strict=True)
        )
        for shown in ([*first, *part, *last] for part in parts)
    )
    title, *notes = (textwrap.fill(printable(text), width) for text in (table.title, *table.notes))
    return "\n\n".join([title, *grids, "\n".join(notes)]).rstrip()


def html(table: TextTable) -> str:
    """The grid alone. It brings what a notebook needs of style, and classes for a page's."""

    def line(tag: str, row: Row) -> str:
        # The first column of figures is the one that the table is about.
        is_marked = "".join(row.texts[table.labels :][:1]).startswith(f"{MARK} ")
        cells = []
        for index, text in enumerate(row.texts[:1] if row.is_heading else row.texts):
            look = ' class="label" style="text-align:left"' * (index < table.labels)
            look += f' colspan="{len(row.texts)}"' * row.is_heading
            cells.append(f"<{tag}{look}>{html_text(text)}</{tag}>")
        kinds = {"opens": row.opens_group, "floor": row.is_floor, "heading": row.is_heading}
        classes = " ".join([*filter(kinds.get, kinds), *["marked"] * is_marked])
        style = ' style="background:#fbdcd5;color:#8f1d0e"' * is_marked
        return f'<tr class="{classes}"{style}>{"".join(cells)}</tr>'

    head = f"<thead>{line('th', Row(table.header))}</thead>" if table.header else ""
    body = "\n".join(line("th" if row.is_heading else "td", row) for row in table.rows)
    return f"<table>{head}<tbody>\n{body}\n</tbody></table>"


def html_output(*parts: str) -> str:
    """For a notebook, which would take users' text between dollar signs for mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def html_text(text: str) -> str:
    """Users' text, which stays text in a page."""
    return escape(printable(text))


def markdown(table: TextTable) -> str:
    """Padded, so that it also reads well on a terminal."""
    lines = [list(map(_markdown_text, texts)) for texts in _lines(table)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    rule = ["-" * (w - 1) + ("-" if i < table.labels else ":") for i, w in enumerate(widths)]
    grid = (
        f"| {' | '.join(_padded(line, widths, table))} |" for line in [lines[0], rule, *lines[1:]]
    )
    notes = " ".join(map(_markdown_text, table.notes))
    return "\n\n".join(filter(None, [f"### {_markdown_text(table.title)}", "\n".join(grid), notes]))


def latex(table: TextTable) -> str:
    """A float that needs the packages booktabs and graphicx, and shrinks to the line's width."""
    header, *lines = (" & ".join(map(_latex_text, texts)) + r" \\" for texts in _lines(table))
    caption = " ".join([table.title.rstrip(".") + ".", *table.notes])
    body = [
        rf"\midrule {line}" if row.opens_group or not number else line
        for number, (row, line) in enumerate(zip(table.rows, lines, strict=True))
    ]
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            r"\centering",
            rf"\caption{{{_latex_text(caption)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{'l' * table.labels:r<{len(table.header)}}}}",
            rf"\toprule {header}",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
    )


def spreadsheet(fields: Sequence[str], records: Iterable[Mapping[str, object]]) -> str:
    """As CSV, in which numbers keep every digit."""
    text = io.StringIO()
    writer = csv.DictWriter(text, fields, lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _inert(value) for key, value in each.items()} for each in records)
    return text.getvalue()


def _lines(table: TextTable) -> list[Sequence[str]]:
    return [table.header, *(row.texts for row in table.rows)]


def _padded(texts: Sequence[str], widths: Sequence[int], table: TextTable) -> Iterator[str]:
    for index, (text, width) in enumerate(zip(texts, widths, strict=True)):
        yield text.ljust(width) if index < table.labels else text.rjust(width)


def _markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)


def _latex_text(text: str) -> str:
    return printable(text).translate(_LATEX)


def _inert(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running a text as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
