"""Sets of graphs drawn one above the other, as PNG, SVG or PDF."""

import io
import os
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.lines import Line2D
from matplotlib.path import Path as Lines

from ggen._support import seeds
from ggen._support.files import refuse_existing, write_file
from ggen._support.notes import note
from ggen._support.text import counted, shortened
from ggen.arrays import Floats, offsets
from ggen.data import one_by_one, protect_inputs, read
from ggen.data.domains import built, domain_of
from ggen.errors import GgenError
from ggen.graphs import Graphs, Labels
from ggen.report.layout import lay_out
from ggen.report.values import Legend, remarks_on

KINDS = ("png", "svg", "pdf")
MAX_NODES, MAX_EDGES, MAX_PANELS = 20_000, 100_000, 300

_COLUMNS = 6
_PANEL_INCHES, _HEADING_INCHES, _CAPTION_INCHES, _LEGEND_ROW_INCHES = 2.2, 0.4, 0.2, 0.22
_LINE_INCHES = 0.13
_SET_COLOURS = ("#3b6fb6", "#e0821f", "#3c9a5f", "#8e5bb5")
_TAB20 = matplotlib.color_sequences["tab20"]
_LABEL_COLOURS = [c for c in (*_TAB20[0::2], *_TAB20[1::2]) if len(set(c)) > 1]
# Users' text is never mathematics, and equal graphs give equal bytes.
_STYLE: dict[Any, Any] = {"text.parse_math": False, "text.usetex": False, "svg.hashsalt": "ggen"}
_NO_DATE = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_MARGIN = 0.08
_DPI, _NOTEBOOK_DPI, _DEPICTED_DPI = 130, 96, 260
_MOST_NAMED_NODES = 40
_LINES_IN_A_PATH = 100
_GREY, _INK = "#9aa0a6", "#30343a"

Palette = dict[str, Any]
"""A colour for each label."""


@contextmanager
def styled(further: dict[Any, Any] | None = None) -> Iterator[None]:
    """For making or saving a figure. A letter that the font lacks becomes a box, in silence."""
    with matplotlib.rc_context(_STYLE | (further or {})), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


class Picture(Figure):
    """A figure that pyplot does not know, so that a notebook shows it only as a cell's result."""

    def content(self, kind: str, dpi: int = _DPI) -> bytes:
        """As a file of this kind. Equal figures give equal bytes."""
        stream = io.BytesIO()
        with styled():
            self.savefig(stream, format=kind, dpi=dpi, metadata=_NO_DATE[kind])
        return stream.getvalue()

    def _repr_png_(self) -> bytes:
        return self.content("png", _NOTEBOOK_DPI)


def draw(
    sets: Mapping[str, object] | object,
    path: str | os.PathLike[str] | None = None,
    *,
    count: int = 6,
    seed: int = 0,
    force: bool = False,
    **reading: Any,
) -> Figure:
    """Draw some random graphs of a set, or of several sets one above the other.

    Args:
        sets: Anything that `read` takes, or a dict of such sets by their titles.
        path: A .png, .svg or .pdf file to write as well.
        count: How many graphs of each set are drawn.
        seed: It decides which.
        force: Replace the file if it exists.
        **reading: `format`, `directed`, `encoding` and `options`, as for `read`. Invalid
            molecules are kept, since samples may be.

    Returns:
        A matplotlib figure. A notebook shows it when it is the last value of a cell.

    Example:
        >>> figure = ggen.draw({"wheels": [nx.wheel_graph(6), nx.wheel_graph(9)]})
        >>> len(figure.axes)
        2
    """
    titled = sets if isinstance(sets, Mapping) else {"": sets}
    place = None if path is None else Path(path).expanduser()
    if place:
        protect_inputs(list(titled.values()), place)
        if place.suffix.lower()[1:] not in KINDS or place.is_dir():
            raise GgenError(f"{place} must be a file that ends in .png, .svg or .pdf.")
        refuse_existing(place, force)
    of_files = reading | {"options": {"invalid": "keep", **(reading.get("options") or {})}}
    graphs = {
        str(title): read(each, seed=seed, **reading if isinstance(each, Graphs) else of_files)
        for title, each in titled.items()
    }
    figure = picture(graphs, count, seed)
    if place:
        write_file(place, figure.content(place.suffix.lower()[1:]), force)
    return figure


def picture(
    sets: Mapping[str, Graphs], count: int = 6, seed: int = 0, headed: bool = True
) -> Picture:
    """`count` random graphs of each set, below its title if `headed`."""
    chosen = {title: _choose(title, graphs, count, seed) for title, graphs in sets.items()}
    if not 0 < sum(map(len, chosen.values())) <= MAX_PANELS:
        raise GgenError(f"A picture shows 1 to {MAX_PANELS} graphs. Change --count.")
    totals = {title: len(graphs) for title, graphs in sets.items() if headed}
    with styled():
        return _figure(chosen, totals)


def _choose(title: str, graphs: Graphs, count: int, seed: int) -> Graphs:
    """At random, and then by size, so that graphs above each other are comparable."""
    fits = np.flatnonzero((graphs.sizes <= MAX_NODES) & (graphs.edge_counts <= MAX_EDGES))
    limit = f"{MAX_NODES:,} nodes or {MAX_EDGES:,} edges"
    if not len(graphs):
        raise GgenError(f"{title or 'This'} holds no graphs to draw.")
    if not len(fits):
        raise GgenError(
            f"{title or 'This'} is too large to draw, at over {limit}. "
            "Draw parts of it with -o data.cut=ego or -o data.cut=walk."
        )
    if len(fits) < len(graphs):
        note(f"{title}: graphs of over {limit} are not drawn.")
    some = seeds.stream(seed, "draw").permutation(fits)[: max(count, 0)]
    return graphs.take(some[np.lexsort((some, graphs.sizes[some]))])


def _figure(sets: dict[str, Graphs], totals: dict[str, int]) -> Picture:
    """The sets that have a total get a heading."""
    is_row = len(sets) > 1 and all(len(graphs) == 1 for graphs in sets.values())
    longest = len(sets) if is_row else max(map(len, sets.values()))
    columns = -(-longest // -(-longest // _COLUMNS))
    panel = max(_PANEL_INCHES, min((12 if is_row else 6.6) / columns, 6.6))
    remarks = (remarks_on(graph) for graphs in sets.values() for graph in one_by_one(graphs))
    caption_height = _CAPTION_INCHES + _LINE_INCHES * max(map(len, remarks))
    width, row_height = columns * panel, panel + caption_height
    # Sets of one graph each stand side by side.
    beside = columns if is_row else 1
    depictions = {title: _depictions(graphs, panel) for title, graphs in sets.items()}
    plain = [
        graphs.take([index for index, each in enumerate(depictions[title]) if each is None])
        for title, graphs in sets.items()
    ]
    node_palette = _palette(graphs.node_labels for graphs in plain)
    edge_palette = _palette(graphs.edge_labels for graphs in plain)
    handles = _legend(node_palette, "node", marker="o", ls="") + _legend(edge_palette, "edge", lw=2)
    scales = Legend.of(plain)
    handles += [Line2D([], [], ls="", label=title) for title in scales.titles()]
    legend_columns = int(
        width / (0.75 + 0.07 * max((len(str(h.get_label())) for h in handles), default=0))
    )
    legend_height = _LEGEND_ROW_INCHES * -(-len(handles) // legend_columns) + 0.15
    rows = sum(-(-len(graphs) // columns) for graphs in list(sets.values())[::beside])
    height = top = rows * row_height + -(-len(totals) // beside) * _HEADING_INCHES + legend_height
    figure = Picture(figsize=(width, height))
    for number, (title, graphs) in enumerate(sets.items()):
        first = number % beside
        if not first:
            heading_level = (top - 0.28) / height
            top -= _HEADING_INCHES * (title in totals)
        if title in totals:
            heading = _heading(title, len(graphs), totals[title], panel if is_row else width)
            left = first / columns + 0.15 / width
            figure.text(left, heading_level, heading, weight="bold", color=_INK)
        for index, graph in enumerate(one_by_one(graphs)):
            column = (first + index) % columns
            top -= row_height * (column == 0)
            bottom = (top + caption_height) / height
            axes = figure.add_axes((column / columns, bottom, 1 / columns, panel / height))
            colour = _SET_COLOURS[number % len(_SET_COLOURS)]
            if depiction := depictions[title][index]:
                axes.imshow(imread(io.BytesIO(depiction[0])), extent=(-_MARGIN, 1 + _MARGIN) * 2)
                _frame(axes, graph, depiction[1])
            else:
                _draw_panel(axes, graph, 72 * panel, colour, node_palette, edge_palette, scales)
    if handles:
        figure.legend(
            handles=handles, loc="lower center", ncols=legend_columns, frameon=False, fontsize=8
        )
    return figure


def _heading(title: str, shown: int, total: int, inches: float) -> str:
    part = f"{shown:,} of {total:,}" if shown < total else counted(total, "graph") * (total > 1)
    name = shortened(title, int(9 * inches) - len(part) - 4)
    return f"{name}  ({part})" if name and part else name or part


def _depictions(graphs: Graphs, inches: float) -> list[tuple[bytes, str] | None]:
    """The pictures that the graphs' domain has of them, such as structural formulas."""
    if (spec := domain_of(graphs)) is None:
        return [None] * len(graphs)
    return [
        built(spec).depict(graph, round(_DEPICTED_DPI * inches)) for graph in one_by_one(graphs)
    ]


def _palette(all_labels: Iterable[Labels | None]) -> Palette:
    """One colour for a label in every set. The rarest share grey when colours run out."""
    counts = Counter(text for labels in all_labels if labels for text in labels.texts())
    colours = dict(zip((text for text, _ in counts.most_common()), _LABEL_COLOURS, strict=False))
    return dict.fromkeys(counts, _GREY) | colours


def _legend(palette: Palette, noun: str, **style: Any) -> list[Line2D]:
    entries = {
        f"{noun} {shortened(t, 20) or '(none)'}": c for t, c in palette.items() if c != _GREY
    }
    # Alphabetical, but 9 comes before 10.
    ordered = sorted(entries.items(), key=lambda e: re.sub(r"\d+", lambda n: n[0].zfill(20), e[0]))
    others = [(f"other {noun}s", _GREY)] * (_GREY in palette.values())
    return [Line2D([], [], color=colour, label=text, **style) for text, colour in ordered + others]


def _draw_panel(
    axes: Axes,
    graph: Graphs,
    points: float,
    colour: str,
    nodes: Palette,
    edges: Palette,
    scales: Legend,
) -> None:
    """`points` is the side of the panel, in the printer's points that sizes are given in."""
    placed = scales.placement(graph) or lay_out(graph)
    unit = points / (1 + 2 * _MARGIN)
    radius = float(np.clip(0.11 / np.sqrt(max(graph.node_count, 1)), 0.0035, 0.03))
    edge_labels = graph.edges()[2]
    line_width = float(np.clip(radius * unit / 3, 0.2, 1.3)) * (1.4 if edge_labels else 1)
    colours = [edges[text] for text in edge_labels.texts()] if edge_labels else repeat(_GREY)
    # Thousands of edges would hide the nodes, and where the graph is dense.
    opacity = float(np.clip(max(1500, 2 * graph.node_count) / max(graph.edge_count, 1), 0.2, 1))
    by_look = defaultdict(list)
    for line, own, factor in zip(placed.edges, colours, scales.sizes(graph, "edge"), strict=False):
        by_look[own, line_width * factor**1.5].append(line)
    for (own, width), lines in by_look.items():
        axes.add_collection(
            PathCollection(
                _paths(lines), facecolors="none", edgecolors=own, linewidths=width, alpha=opacity
            )
        )
        if graph.directed:
            heads = _arrowheads(np.array([line[-2:] for line in lines]), radius)
            fill = own if edge_labels else _INK
            axes.add_collection(
                PathCollection(_paths(list(heads)), facecolors=fill, linewidths=0, zorder=2.5)
            )
    fills = [nodes[text] for text in graph.node_labels.texts()] if graph.node_labels else colour
    area = (2 * radius * unit * scales.sizes(graph, "node")) ** 2
    xs, ys = placed.nodes.T
    axes.scatter(
        xs,
        ys,
        s=area,
        color=fills,
        edgecolors="white",
        linewidths=line_width / 2 * (graph.node_count < 300),
        zorder=3,
    )
    if graph.names is not None and graph.node_count <= _MOST_NAMED_NODES:
        _draw_names(axes, graph.names, placed.nodes - (0, 1.3 * radius), unit)
    _frame(axes, graph, f"{counted(graph.node_count, 'node')}, {counted(graph.edge_count, 'edge')}")


def _frame(axes: Axes, graph: Graphs, caption: str) -> None:
    text = "\n".join([caption, *remarks_on(graph)])
    axes.text(0.5, -_MARGIN, text, ha="center", va="top", size=7.5, color=_INK)
    axes.set(xlim=(-_MARGIN, 1 + _MARGIN), ylim=(-_MARGIN, 1 + _MARGIN))
    axes.set_axis_off()


def _paths(lines: list[Floats]) -> list[Lines]:
    """Many lines to a path, as making a path takes far longer than drawing a line."""
    paths = []
    for first in range(0, len(lines), _LINES_IN_A_PATH):
        some = lines[first : first + _LINES_IN_A_PATH]
        starts = offsets(list(map(len, some)))
        codes = np.full(starts[-1], Lines.LINETO)
        codes[starts[:-1]] = Lines.MOVETO
        paths.append(Lines(np.concatenate(some), codes))
    return paths


def _draw_names(axes: Axes, names: Iterable[str], places: Floats, unit: float) -> None:
    """All of them below their nodes, or none if they would run into each other."""
    texts, size = [shortened(name, 18) for name in names], unit**0.5 / 2
    half_widths = np.array(list(map(len, texts))) * 0.29 * size / unit
    xs = places[:, 0].clip(half_widths - _MARGIN, 1 + _MARGIN - half_widths)
    ys = places[:, 1]
    too_near = np.abs(xs[:, None] - xs) < half_widths[:, None] + half_widths
    if np.triu(too_near & (np.abs(ys[:, None] - ys) < size / unit), 1).any():
        return
    backing = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.3}
    for text, x, y in zip(texts, xs, ys, strict=True):
        axes.text(x, y, text, ha="center", va="top", size=size, color=_INK, bbox=backing)


def _arrowheads(segments: Floats, radius: float) -> Floats:
    """For segments of shape (edges, 2, 2), triangles whose tips touch the nodes at their ends."""
    along = segments[:, 1] - segments[:, 0]
    along /= np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-9)
    tips = segments[:, 1] - radius * along
    bases, across = tips - 1.5 * radius * along, 0.5 * radius * along[:, ::-1] * (1, -1)
    return np.stack([tips, bases + across, bases - across], axis=1)
