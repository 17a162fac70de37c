"""Overlaid distributions and training curves, as figures of equal panels."""

import json
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import cycle, product
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from ggen._support.text import compact, shortened
from ggen.arrays import Floats
from ggen.evaluation import Silhouette
from ggen.graphs import Field, Graphs
from ggen.report.pictures import Picture, styled
from ggen.report.values import reals
from ggen.training import Measurement

_COLUMNS, _FEWEST_BINS, _MOST_BINS, _MOST_CATEGORIES = 4, 6, 25, 8
_WIDTH_INCHES, _ROW_INCHES = 12.8, 2.75
_TITLE = 30
"""Characters at most."""
_HEAVY = 10
"""A tail is heavy where the greatest value is so many times the median."""
_REAL, _ALARM = "#9aa0a6", "#b3261e"
_COLOURS = ("#e0821f", "#3c9a5f", "#8e5bb5", "#3b6fb6", "#c8413d", "#17a5b8", "#8c564b", "#d467b0")
_BEHIND = 2
_FAINT = {"lw": 0.9, "alpha": 0.6, "zorder": _BEHIND}
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.labelsize": 8,
    "axes.labelcolor": "#565d66",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}

_Look: TypeAlias = dict[str, Any]
_Lines: TypeAlias = list[tuple[Silhouette, _Look]]
"""The real graphs' comes first."""


class Panel(NamedTuple):
    """One metric's descriptor."""

    title: str
    meaning: str
    real: Silhouette
    sets: Mapping[str, Silhouette]
    differs: bool = False


def distributions(panels: Sequence[Panel], real: str, faint: Collection[str] = ()) -> Picture:
    """`real` names the real graphs. The `faint` sets, such as baselines, keep to the background."""
    looks = _looks(real, list(dict.fromkeys(name for each in panels for name in each.sets)), faint)
    with _grid(len(panels), looks) as figure:
        for axes, panel in zip(figure.axes, panels, strict=True):
            lines = [(panel.real, looks[real])]
            # Categories that were hashed into numbers do not line up with named ones.
            lines += [
                (outline, looks[name])
                for name, outline in panel.sets.items()
                if outline.has_names == panel.real.has_names
            ]
            _draw(axes, lines)
            title = shortened(panel.title + ": differs" * panel.differs, _TITLE)
            axes.set_title(title, {"color": _ALARM, "fontweight": "bold"} if panel.differs else {})
            meaning = textwrap.wrap(shortened(panel.meaning, 200), 38, max_lines=2, placeholder="…")
            axes.set_xlabel("\n".join(meaning))
    return figure


def columns(fields: Sequence[Field], sets: Mapping[str, Graphs]) -> Picture:
    """Each set's cumulative distribution of these columns. The first set is the real one."""
    real, *others = sets
    looks, shares = _looks(real, others), np.linspace(0, 1, 201)
    with _grid(len(fields), looks) as figure:
        for axes, field in zip(figure.axes, fields, strict=True):
            drawn = []
            for name, graphs in sets.items():
                if (values := reals(graphs, field)) is not None and not np.isnan(values).all():
                    drawn.append(np.nanquantile(values, shares))
                    axes.plot(drawn[-1], shares, **looks[name])
            every = np.concatenate(drawn)
            sizes = np.abs(every[every != 0])
            if not len(sizes) or sizes.max() < _HEAVY * np.median(sizes):
                if field.kind == "whole":
                    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
            elif every.min() > 0:
                _logarithmic(axes, "x")
            else:
                least = max(np.quantile(sizes, 0.1), sizes.max() / 1e4)
                axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(least)))
                axes.xaxis.get_major_locator().set_params(numticks=5)  # type: ignore[call-arg]
                _label_ticks(axes.xaxis)
            axes.set(title=shortened(field.name, _TITLE), ylabel="share with at most this")
            axes.set_xlabel(f"{field.level} column")
    return figure


def curves(histories: Mapping[str, Sequence[Sequence[Measurement]]]) -> Picture:
    """A panel for each model, with a pair of lines for each seed."""
    looks: dict[str, _Look] = {"training": {"color": _COLOURS[3]}}
    every = (at for seeds in histories.values() for history in seeds for at in history)
    if any(at.validation_loss is not None for at in every):
        looks["validation"] = {"color": _COLOURS[0]}
    with _grid(len(histories), looks) as figure:
        for axes, (name, seeds) in zip(figure.axes, histories.items(), strict=True):
            for history, (part, look) in product(seeds, looks.items()):
                losses = np.array([getattr(at, f"{part}_loss") for at in history], np.float64)
                steps = np.array([at.step for at in history], np.float64)
                if part == "training":  # It is the mean since the measurement before.
                    steps -= np.diff(steps, prepend=0) / 2
                axes.plot(steps, losses, marker=".", ms=4, lw=1.2, **look)
            axes.set(title=shortened(name, _TITLE), xlabel="step", ylabel="nats per node and edge")
            least, most = axes.dataLim.intervaly
            if 0 < 4 * least < most:
                _logarithmic(axes, "y")
    return figure


@contextmanager
def _grid(count: int, legend: Mapping[str, _Look]) -> Iterator[Picture]:
    """Titles, labels and ticks are kept so short that fixed margins hold them."""
    rows, legend_height = -(-count // _COLUMNS), 0.25 * -(-len(legend) // _COLUMNS) + 0.05
    wide, high = _WIDTH_INCHES / np.clip(count, 2, _COLUMNS), _ROW_INCHES + 0.5 * (count < 3)
    height = high * rows + legend_height
    with styled(_STYLE):
        figure = Picture(figsize=(width := _WIDTH_INCHES, height))
        for index in range(count):
            row, column = divmod(index, _COLUMNS)
            left, bottom = wide * column + 0.7, high * (rows - 1 - row) + 0.65
            box = left / width, bottom / height, (wide - 0.95) / width, (high - 1.05) / height
            axes = figure.add_axes(box)
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
                _label_ticks(axis)
        handles = [Line2D([], [], **look) for look in legend.values()]
        names = [shortened(name, _TITLE) for name in legend]
        figure.legend(handles, names, loc="upper left", ncols=_COLUMNS, borderaxespad=0)
        yield figure
        for axes in figure.axes:
            excess = axes.title.get_window_extent().width / (figure.dpi * (wide - 0.6))
            axes.title.set_fontsize(_STYLE["axes.titlesize"] / max(excess, 1))
            least, most = axes.get_xlim()
            if most - least < 1e-3 * abs(most):  # Such as timestamps, which differ in late digits.
                axes.set_xlim(least, most + (most - least) / 5)
                axes.xaxis.set_major_locator(MaxNLocator(2, steps=[1, 2, 5, 10], min_n_ticks=1))
                _label_ticks(axes.xaxis, digits=12)


def _looks(real: str, names: Sequence[str], faint: Collection[str] = ()) -> dict[str, _Look]:
    looks: dict[str, _Look] = {real: {"color": _REAL, "lw": 5, "alpha": 0.55, "zorder": 1}}
    for name, (dashes, colour) in zip(names, cycle(product(("-", "--", ":"), _COLOURS))):
        weight = _FAINT if name in faint else {"lw": 1.7, "zorder": 3}
        looks[name] = {"ls": dashes, "color": colour, **weight}
    return looks


def _label_ticks(axis: Axis, digits: int = 5) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: compact(value, digits)))
    axis.set_minor_formatter(NullFormatter())


def _logarithmic(axes: Axes, name: str) -> None:
    """Call it once all is drawn."""
    axes.set(**{f"{name}scale": "log"})
    axis = getattr(axes, f"{name}axis")
    least, most = axis.get_view_interval()
    between = (1, 2, 5) if most < 60 * least else (1,)
    axis.set_major_locator(LogLocator(subs=between, numticks=9 if len(between) > 1 else 5))
    _label_ticks(axis)


def _draw(axes: Axes, lines: _Lines) -> None:
    """In the form that suits the descriptor."""
    real, judged = lines[0][0], [each for each, look in lines if look["zorder"] != _BEHIND]
    if real.has_names:
        _categories(axes, lines)
    elif all(each.is_distribution for each, _ in lines):
        if any(map(_is_heavy, judged)):
            _tails(axes, lines)
        else:
            _histogram(axes, lines, judged)
    elif real.places == list(range(len(real.places))) and len(real.places) <= 2 * _MOST_CATEGORIES:
        _categories(axes, lines)
    else:
        for each, look in lines:
            axes.plot(each.places, each.heights, **look)
        axes.set_ylabel("mean")


def _weighted(outline: Silhouette) -> tuple[Floats, Floats]:
    """The places that have any weight, and these weights."""
    places, heights = np.array(outline.places, np.float64), np.array(outline.heights)
    return places[heights > 0], heights[heights > 0]


def _is_heavy(outline: Silhouette) -> bool:
    places, heights = _weighted(outline)
    median = places[heights.cumsum().searchsorted(heights.sum() / 2)]
    return bool(places[0] >= 0 and places[-1] > _HEAVY * max(median, 1))


def _tails(axes: Axes, lines: _Lines) -> None:
    """The share that reaches each value, on logarithmic axes."""
    curves = [_weighted(outline) for outline, _ in lines]
    start = 0.8 * min(places[places > 0].min(initial=np.inf) for places, _ in curves)
    for (places, heights), (_, look) in zip(curves, lines, strict=True):
        reached, shown = heights[::-1].cumsum()[::-1], places > 0
        x, y = np.append(start, places[shown]), np.append(1, reached[shown])
        axes.plot(x, y, drawstyle="steps-pre", **look)
    axes.set_ylabel("share with at least this")
    _logarithmic(axes, "x")
    if axes.dataLim.ymin < 0.1:
        _logarithmic(axes, "y")
    else:
        axes.set_ylim(0, 1.05)


def _histogram(axes: Axes, lines: _Lines, judged: Sequence[Silhouette]) -> None:
    """The axes suit the `judged` sets, since a baseline may lie far from all of them."""
    curves = [_weighted(outline) for outline, _ in lines]
    places = np.unique(np.concatenate([_weighted(outline)[0] for outline in judged]))
    edges = _edges(places, len(curves[0][0]))
    shade, *others = (np.histogram(at, edges, weights=heights)[0] for at, heights in curves)
    axes.stairs(shade, edges, fill=True, color=_REAL, alpha=0.45)
    for heights, (_, look) in zip(others, lines[1:], strict=True):
        axes.plot((edges[1:] + edges[:-1]) / 2, heights, marker=".", ms=4, **look)
    if (places % 1 == 0).all():
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    tallest = max(np.histogram(at, edges, weights=w)[0].max() for at, w in map(_weighted, judged))
    axes.set(ylabel="share", ylim=(0, 1.05 * min(axes.dataLim.ymax, 2 * tallest)))


def _edges(places: Floats, real_places: int) -> Floats:
    """Places on a lattice go into bins in equal numbers, or the bins would ripple."""
    # A few real graphs would each stand alone in narrow bins.
    bins = int(np.clip(2 * real_places**0.5, _FEWEST_BINS, _MOST_BINS))
    unit = 1.0 if (places % 1 == 0).all() or len(places) == 1 else np.diff(places).min()
    steps = (places - places[0]) / unit
    if steps[-1] > 1e4 or not np.allclose(steps, steps.round(), atol=1e-3):
        return np.linspace(places[0], places[-1], bins + 1)
    count = round(steps[-1]) + 1
    stride = 1 if count <= np.clip(3 * real_places, 12, _MOST_BINS) else -(-count // bins)
    edges: Floats = places[0] + unit * (np.arange(0, count + stride, stride) - 0.5)
    return edges


def _categories(axes: Axes, lines: _Lines) -> None:
    """The commonest, each as a bar under its name, with a dot for each set of samples."""
    found = [dict(zip(each.places, each.heights, strict=True)) for each, _ in lines]
    # A category that only the samples have is a fault, and is shown if it is common.
    tallest = {place: max(each.get(place, 0) for each in found[:2]) for at in found for place in at}
    shown = sorted(filter(tallest.get, tallest), key=lambda place: -tallest[place])
    shown = shown[:_MOST_CATEGORIES]
    rows, heights = np.arange(len(shown)), np.array([[f.get(p, 0) for p in shown] for f in found])
    axes.barh(rows, heights[0], height=0.3, color=_REAL, alpha=0.45)
    for own, (_, look) in zip(heights[1:], lines[1:], strict=True):
        dots: _Look = look | {"ls": "", "marker": "o", "ms": 1.5 + 1.5 * look["lw"]}
        axes.plot(own, rows, **dots)
    beside = axes.get_yaxis_transform()
    for row, place in enumerate(shown):
        axes.text(0.015, row - 0.17, _category_name(place), size=7, va="bottom", transform=beside)
    axes.set(yticks=[], ylim=(max(len(shown), 4) - 0.6, -0.85))
    positive = heights[0][heights[0] > 0]
    if len(positive) and positive.max() > 5 * _HEAVY * positive.min():
        _logarithmic(axes, "x")
    else:
        axes.set_xlim(left=min(0, heights.min(initial=0)))


def _category_name(place: float | str) -> str:
    if not isinstance(place, str):
        return f"no. {place:g}"
    with suppress(ValueError, TypeError):
        if place.startswith('["'):  # Several labels are kept apart as a JSON list.
            place = ", ".join(json.loads(place))
    return shortened(place, 36) or "(none)"
