"""How a notebook shows a set of graphs."""

from base64 import b64encode

from ggen._support.notes import quietly
from ggen._support.tables import html_output, html_text
from ggen._support.text import listed
from ggen.errors import GgenError
from ggen.graphs import Graphs
from ggen.report.pictures import picture

_SHOWN, _MOST_LOOKED_AT = 4, 1000
_MOST_NODES, _MOST_EDGES = 3000, 15_000
"""A glance must not take long. `draw` goes further."""


def graphs_html(graphs: Graphs) -> str:
    """Their number and size, their labels and columns, and a picture of a few."""
    lines = [f"<strong>{html_text(repr(graphs)[1:-1])}</strong>"]
    lines += [
        html_text(f"{level.capitalize()} columns: {listed(names)}")
        for level in ("node", "edge", "graph")
        if (names := list(graphs[:0].columns(level)))
    ]
    first = graphs[:_MOST_LOOKED_AT]
    small = first[(first.sizes <= _MOST_NODES) & (first.edge_counts <= _MOST_EDGES)]
    try:
        with quietly():
            png = b64encode(picture({"": small}, _SHOWN, headed=False)._repr_png_()).decode()
        lines.append(f'<img alt="Some of the graphs" src="data:image/png;base64,{png}">')
    except GgenError:
        lines += ["They are too large for a quick picture: try ggen.draw."] * bool(len(graphs))
    return html_output("<br>".join(lines))
