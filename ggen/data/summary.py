"""What `ggen inspect` says about a set of graphs."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.random import Generator

from ggen._spelling import spelt_for_caller
from ggen._support import seeds
from ggen._support.text import counted, shortened
from ggen.arrays import Array
from ggen.data.domains import twin_classes
from ggen.data.reading import Reading, load
from ggen.graphs import GRAPH_ID, LEVELS, Field, Graphs, Labels
from ggen.graphs.algorithms import structure
from ggen.registry import plugins
from ggen.specs import Inspection

_DUPLICATE_ITEMS = 1_000_000
"""Duplicates are sought in a random sample of graphs with about this many nodes and edge ends."""
_LABELS_LISTED, _LABELS_SHOWN, _COLUMNS_SHOWN = 100, 8, 40
_KINDS = {"whole": "whole numbers", "real": "real numbers", "boolean": "truth values"}


def inspect(
    source: object,
    *,
    format: str | None = None,
    directed: bool | None = None,
    encoding: str | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Describe graphs and how they were read, as `ggen inspect --json` does.

    Args:
        source: Anything that `read` takes.
        format: The name of a format, where the suffix or the content does not tell it.
        directed: True reads edges as directed where the source states no direction. False
            ignores all directions.
        encoding: That of a text file, if it is not UTF-8, UTF-16 or Windows-1252.
        options: Those of `-o data.KEY=VALUE`, with or without the prefix.
        seed: For a data set that is drawn at random, and for cutting subgraphs.

    Returns:
        Plain values by name: counts, sizes, labels, the `schema` of the columns, duplicates, and
        the `notes` and `losses` of reading.

    Example:
        >>> found = ggen.inspect([nx.path_graph(3), nx.cycle_graph(4)])
        >>> found["graphs"], found["acyclic_graphs"], found["nodes_per_graph"]["max"]
        (2, 1, 4)
    """
    reading = load(source, format, directed, encoding, options, seed, for_losses=True)
    found = dict(summarise(reading, seed).values)
    return found | {"notes": list(map(spelt_for_caller, found["notes"]))}


def summarise(reading: Reading, seed: int) -> Inspection:
    """The values for `--json`, and the lines for people."""
    graphs, rng = reading.splits.merged(), seeds.stream(seed, "inspect")
    splits = {name: len(part) for name, part in reading.splits._asdict().items() if part}
    degrees = graphs.degrees + graphs.in_degrees if graphs.directed else graphs.degrees
    acyclic = structure.is_acyclic(graphs)
    labels = (graphs.node_labels, graphs.edge_labels and graphs.edges()[2], graphs.classes)
    found: dict[str, Any] = {
        "graphs": len(graphs),
        "nodes": graphs.node_count,
        "edges": graphs.edge_count,
        "directed": graphs.directed,
        "read_as": reading.kinds,
        "splits": splits if len(splits) > 1 else None,
        "nodes_per_graph": _spread(graphs.sizes),
        "edges_per_graph": _spread(graphs.edge_counts),
        "degree": _spread(degrees),
        "isolated_nodes": int(np.count_nonzero(degrees == 0)),
        "connected_graphs": int(structure.is_connected(graphs).sum()),
        "acyclic_graphs": int(acyclic.sum()),
        "acyclic": bool(acyclic.all()),
        "cycle": structure.describe_cycle(graphs)
        if graphs.directed and not acyclic.all()
        else None,
        **dict(zip((each.labels for each in LEVELS.values()), map(_counts, labels), strict=True)),
        "schema": [_column(field, graphs) for field in graphs.schema],
        "named_nodes": graphs.names is not None,
        **_duplicates(graphs, rng),
        "notes": [
            *reading.source.findings.notes,
            *(f"{c[0].upper()}{c[1:]}." for c in reading.removals),
        ],
        "losses": reading.losses,
    }
    lines = list(_lines(found))
    for values, more in _from_plugins(graphs, seed):
        found = {**values, **found}
        lines += more if len(graphs) else []
    lines += [("" if n else "in reading", note) for n, note in enumerate(found["notes"])]
    return Inspection(found, lines)


def _spread(values: Array) -> dict[str, float] | None:
    if not len(values):
        return None
    least, most = values.min().item(), values.max().item()
    return {"min": least, "mean": float(values.mean()), "max": most}


def _counts(labels: Labels | None) -> dict[str, Any] | None:
    if labels is None:
        return None
    counts = np.bincount(labels.codes)
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    shown = {labels.vocabulary[code]: int(counts[code]) for code in commonest[:_LABELS_LISTED]}
    return {"distinct": len(commonest), "commonest": shown}


def _column(field: Field, graphs: Graphs) -> dict[str, Any]:
    column = getattr(graphs, LEVELS[field.level].data)[field.name]
    column = column[graphs.edge_entries] if field.level == "edge" else column
    present = column.present
    described = msgspec.structs.asdict(field) | {"missing": int(np.count_nonzero(~present))}
    if field.kind == "category":
        return described | (_counts(column[present]) or {})
    return described | (_spread(column.values[~column.gaps]) or {})


def _duplicates(graphs: Graphs, rng: Generator) -> dict[str, int]:
    if len(graphs) < 2:
        return {"duplicates": 0, "duplicates_among": len(graphs)}
    sample = graphs.subsample(_DUPLICATE_ITEMS, _DUPLICATE_ITEMS, rng)
    distinct = len(np.unique(twin_classes(sample))) if len(sample) else 0
    return {"duplicates": len(sample) - distinct, "duplicates_among": len(sample)}


def _from_plugins(graphs: Graphs, seed: int) -> Iterator[Inspection]:
    specs = [entry.spec for entry in plugins().entries]
    for spec in specs:
        if spec.inspect is not None:
            try:
                yield spec.inspect(graphs, specs, seeds.stream(seed, f"inspect {spec.name}"))
            except Exception as error:  # The plugin may be anyone's.
                yield Inspection({}, [(spec.name, f"failed: {type(error).__name__}: {error}")])


def _lines(found: dict[str, Any]) -> Iterator[tuple[str, str]]:
    count, directed = found["graphs"], found["directed"]

    def among(number: int) -> str:
        return "" if number == count else f" (in a sample of {counted(number, 'graph')})"

    splits = ", ".join(f"{name} {size:,}" for name, size in (found["splits"] or {}).items())
    yield "read as", ", ".join(found["read_as"])
    yield (
        "graphs",
        f"{count:,} {'directed' if directed else 'undirected'}" + f" ({splits})" * bool(splits),
    )
    if not count:
        return
    for noun in ("nodes", "edges"):
        each = f"; {_range(found[f'{noun}_per_graph'])} in a graph" if count > 1 else ""
        yield noun, f"{found[noun]:,}{each}"
    if found["degree"]:
        yield (
            "degree",
            f"{_range(found['degree'])}; {counted(found['isolated_nodes'], 'isolated node')}",
        )
    yield "connected", f"{found['connected_graphs']:,} of {count:,}" + ", weakly" * directed
    cycle = f"; {found['cycle']}" if found["cycle"] else ""
    yield "acyclic", f"{found['acyclic_graphs']:,} of {count:,}{cycle}"
    for _, key, _ in LEVELS.values():
        yield key.replace("_", " "), _commonest(found[key])
    yield from _column_lines(found)
    yield (
        "duplicates",
        f"{found['duplicates']:,} isomorphic to another{among(found['duplicates_among'])}",
    )


def _column_lines(found: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if not found["schema"]:
        yield "columns", "none"
    for level, (_, labels, option) in LEVELS.items():
        columns = [column for column in found["schema"] if column["level"] == level]
        texts = list(map(_described, columns[:_COLUMNS_SHOWN]))
        if len(columns) > len(texts):
            texts.append(f"and {len(columns) - len(texts):,} more, which --json lists")
        if not found[labels] and any(map(_may_be_labels, columns)):
            texts.append(f"-o data.{option}=NAME reads one as {labels.replace('_', ' ')}")
        yield from (("" if n else f"{level} data", text) for n, text in enumerate(texts))


def _may_be_labels(column: dict[str, Any]) -> bool:
    """Whether it has few values, as far as the summary tells."""
    if column["kind"] == "real" or (column["level"], column["name"]) == ("graph", GRAPH_ID):
        return False
    return bool(
        column.get("distinct", column.get("max", 0) - column.get("min", 0)) < _LABELS_LISTED
    )


def _described(column: dict[str, Any]) -> str:
    if column["kind"] == "category":
        values = f"categories, {_commonest(column)}"
    else:
        values = f"vectors of {column['width']:,} " * bool(column["width"]) + _KINDS[column["kind"]]
        if "min" in column:
            is_truth = column["kind"] == "boolean"
            values += f", {column['mean']:.0%} true" if is_truth else f", {_range(column)}"
    missing = f"; {column['missing']:,} missing" if column["missing"] else ""
    return f"{shortened(column['name'], 40)}: {values}{missing}"


def _range(spread: dict[str, float]) -> str:
    whole = isinstance(spread["min"], int)
    least, most = (format(spread[end], "," if whole else ",.6g") for end in ("min", "max"))
    mean = format(spread["mean"], ",.1f" if whole else ",.4g")
    return least if least == most else f"{least} to {most} (mean {mean})"


def _commonest(labels: dict[str, Any] | None) -> str:
    if labels is None:
        return "none"
    commonest = list(labels["commonest"].items())[:_LABELS_SHOWN]
    shown = ", ".join(f"'{text[:30]}' ({count:,})" for text, count in commonest)
    return f"{labels['distinct']:,}: {shown}{', ...' * (labels['distinct'] > _LABELS_SHOWN)}"
