"""JSON Lines, ggen's own format: `{"n": 3, "edges": [[0, 1], [1, 2]]}`, one graph a line.

Many lines are decoded together, a key at a time, so that no edge becomes a Python object.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from typing import Annotated, Any, TypeAlias

import msgspec
import numpy as np

from ggen.arrays import Ints, owners
from ggen.data import Direction, Draft, Source, Target, plain_graphs, transposed
from ggen.graphs import GRAPH_ID, LEVELS, WEIGHT, Graphs, Labels, Level
from ggen.support import counted, quoted
from ggen_plugins.formats.texts import blocks

Record: TypeAlias = dict[str, msgspec.Raw]
_Number: TypeAlias = Annotated[int, msgspec.Meta(ge=-(2**53), le=2**53)]
_Text: TypeAlias = str | int | float | bool | None

_LABEL_KEYS: dict[Level, str] = {"node": "labels", "edge": "edge_labels", "graph": "class"}
_KEYS = {
    "n",
    "edges",
    "directed",
    "names",
    *_LABEL_KEYS.values(),
    *(s.data for s in LEVELS.values()),
}
_NULL = msgspec.Raw(b"null")
_TO_SPACES = bytes.maketrans(b"[],", b"   ")
# An array or an indented object, node-link graphs or a workflow, under the suffix of JSON Lines.
_OTHER_JSON = re.compile(r'\s*+(\[|\{\s*\n|[^\n]*"(nodes|parents)"\s*:\s*\[)', re.IGNORECASE)
_WITH_COLUMNS = re.compile(r'\s*+\{.*"(node|edge|graph)_data"\s*:')
_TEXT_OR_CONSTANT = re.compile(r'("(?>[^"\\]|\\.)*+"?)|NaN|-?Infinity')
_decode_record = msgspec.json.Decoder(Record).decode


class _Edge(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    source: _Number
    target: _Number
    weight: int | float | None = None


def read(source: Source) -> Iterator[Draft]:
    if _OTHER_JSON.match(source.text) and not _WITH_COLUMNS.match(source.text):
        from ggen_plugins.formats import node_link

        yield from node_link.read(source)
        return
    levels: dict[str, Level] = {}
    for first_line, block in blocks(source.text):
        lines = source.text[block].split("\n")
        # Neither empty, nor a comment, nor the fence of a Markdown code block.
        numbers = [i for i, line in enumerate(lines, first_line) if line.lstrip()[:1] not in "#/`"]
        records = [_record(lines[number - first_line], number, source) for number in numbers]
        yield from drafts(records, numbers, source, levels)


def _record(line: str, number: int, source: Source) -> Record:
    try:
        return _decode_record(line.rstrip(" ,"))
    except msgspec.DecodeError as error:
        # Python's own json module writes these words, which JSON lacks.
        if (plain := _TEXT_OR_CONSTANT.sub(lambda match: match[1] or "null", line)) == line:
            raise source.error(f"this is not one whole JSON object ({error})", number) from None
    except RecursionError:
        raise source.error("this is nested past the limit", number) from None
    if plain.count("Infinity") < line.count("Infinity"):
        source.lose("infinite values")
    return _record(plain, number, source)


def drafts(
    records: list[Record], lines: Sequence[int], source: Source, levels: dict[str, Level]
) -> Iterator[Draft]:
    """One draft for each run of records that say the same about direction.

    `levels` remembers what each key outside the format has turned out to describe.
    """
    spellings = {key: key.casefold().strip() for key in set().union(*records) - _KEYS}
    if known := {key: plain for key, plain in spellings.items() if plain in _KEYS}:
        records = [{known.get(key, key): raw for key, raw in r.items()} for r in records]
    flags = _Records(records, lines, source).column("directed", bool | None, "true or false")
    start = 0
    for flag, run in groupby(flags):
        stop = start + len(list(run))
        direction = Direction.DEFAULT if flag is None else Direction.of(flag)
        yield _Records(records[start:stop], lines[start:stop], source).draft(direction, levels)
        start = stop


@dataclass
class _Records:
    records: list[Record]
    lines: Sequence[int]
    source: Source

    def draft(self, direction: Direction, levels: dict[str, Level]) -> Draft:
        sizes = np.array(self.column("n", Annotated[int, msgspec.Meta(ge=0, le=2**40)], "a count"))
        totals = sizes.cumsum()
        self.source.check_size(int(sizes.max()), line=self.lines[int(sizes.argmax())])
        self.source.check_size(int(totals[-1]), line=self.lines[-1])
        ends, edge_counts, weights = self._edges()
        self._check_ends(ends, sizes, edge_counts)
        ends += (totals - sizes).repeat(2 * edge_counts)
        present = dict.fromkeys(chain.from_iterable(self.records))
        counts: dict[Level, list[int]] = {"node": sizes.tolist(), "edge": edge_counts.tolist()}
        data = {
            level: self._data(level, counts) if spelling.data in present else {}
            for level, spelling in LEVELS.items()
        }
        if weights:
            self._add(data["edge"], WEIGHT, weights)
        self._add_other_keys([key for key in present if key not in _KEYS], data, counts, levels)
        fields: dict[str, Any] = {}
        for level, spelling in LEVELS.items():
            fields[spelling.data] = data[level]
            if _LABEL_KEYS[level] in present:
                fields[spelling.labels] = self._labels(level, counts, data[level])
        return Draft(
            sizes,
            ends[0::2],
            ends[1::2],
            direction,
            names=self._names(counts["node"]) if "names" in present else None,
            place=partial(self.source.place, self.lines[0]),
            **fields,
        )

    def column(self, key: str, kind: Any, words: str) -> list[Any]:
        """The key's value in every record. Numbers may be written as 2.0 or as "2"."""
        raws = [record.get(key, _NULL) for record in self.records]
        try:
            return msgspec.json.decode(b"[" + b",".join(raws) + b"]", type=list[kind], strict=False)
        except (msgspec.DecodeError, RecursionError):
            pass
        for record, raw, line in zip(self.records, raws, self.lines, strict=True):
            try:
                msgspec.json.decode(raw, type=kind, strict=False)
            except (msgspec.DecodeError, RecursionError):
                if key not in record:
                    cause = f'"{key}" is missing. A graph is like {{"n": 2, "edges": [[0, 1]]}}'
                else:
                    cause = f'"{key}" must be {words}, not {quoted(bytes(raw).decode())}'
                raise self.source.error(cause, line) from None
        raise self.source.error(f'"{key}" is nested past the limit')

    def _edges(self) -> tuple[Ints, Ints, list[Any]]:
        """Both ends of every edge in one flat array, each graph's number of edges, any weights."""
        text = b"\n".join([record.get("edges", _NULL) for record in self.records])
        # The decoder has checked the syntax, so the punctuation alone shows pairs of integers.
        shapes = text.translate(None, b"0123456789 \t").split(b"\n")
        counts = [(len(shape) - 1) // 4 for shape in shapes]
        pairs = {count: b"[" + b",".join([b"[,]"] * count) + b"]" for count in set(counts)}
        if shapes == list(map(pairs.get, counts)) and any(counts):
            ends = np.fromstring(text.translate(_TO_SPACES), np.int64, sep=" ")
            if len(ends) == 2 * sum(counts):
                return ends, np.array(counts), []
        edge_lists = self.column("edges", list[_Edge], "a list of pairs of node numbers")
        for edges, line in zip(edge_lists, self.lines, strict=True):
            if len(edges) == 2 and all(isinstance(edge.weight, int) for edge in edges):
                cause = '"edges" may be two edges with weights, or an edge_index. Write it as pairs'
                raise self.source.error(cause, line)
        edges = list(chain.from_iterable(edge_lists))
        weights = [edge.weight for edge in edges]
        ends = np.array([(edge.source, edge.target) for edge in edges], np.int64).ravel()
        is_weighted = weights.count(None) < len(weights)
        return ends, np.array(list(map(len, edge_lists))), weights if is_weighted else []

    def _check_ends(self, ends: Ints, sizes: Ints, edge_counts: Ints) -> None:
        outside = (ends < 0) | (ends >= sizes.repeat(2 * edge_counts))
        if outside.any():
            graph = owners(edge_counts)[outside.argmax() // 2]
            node, size = ends[outside.argmax()], sizes[graph]
            hint = " Nodes are numbered from 0, and these seem to start at 1" * int(node == size)
            cause = f"an edge names node {node}, but n is {size}.{hint}"
            raise self.source.error(cause, self.lines[graph])

    def _data(self, level: Level, counts: dict[Level, list[int]]) -> dict[str, Any]:
        """The columns under `node_data`, `edge_data` or `graph_data`."""
        key = LEVELS[level].data
        if level == "graph":
            objects = self.column(key, dict[str, Any] | None, 'like {"accuracy": 0.7}')
            return transposed([each or {} for each in objects], self.source)
        objects = self.column(key, dict[str, list[Any] | None] | None, 'like {"size": [1, 2]}')
        columns = transposed([each or {} for each in objects], self.source)
        self.source.check_columns(len(columns), sum(counts[level]))
        return {name: self._flat(name, v, counts[level], level) for name, v in columns.items()}

    def _add_other_keys(
        self,
        keys: list[str],
        data: dict[Level, dict[str, Any]],
        counts: dict[Level, list[int]],
        levels: dict[str, Level],
    ) -> None:
        self.source.check_columns(len(keys), max(len(self.records), *map(sum, counts.values())))
        for key in keys:
            values = self.column(key, Any, "within the range of numbers")
            if (level := levels.get(key) or self._level_of(key, values, counts)) is None:
                self.source.lose(f'the key {quoted(key)} (put it in "node_data" or "edge_data")')
                continue
            levels[key] = level
            if level != "graph":
                values = self._flat(key, values, counts[level], level)
            is_identifier = (level, key) == ("graph", "id") and GRAPH_ID not in keys
            self._add(data[level], GRAPH_ID if is_identifier else key, values)

    def _level_of(
        self, key: str, values: list[Any], counts: dict[Level, list[int]]
    ) -> Level | None:
        """What a key outside the format describes, by an option or by the lengths of its lists."""
        named = [level for level in LEVELS if self._is_chosen(level, key)]
        if self.source.options.node_name == key:
            named.append("node")
        fitting = named[:1] or [
            level
            for level, lengths in counts.items()
            if all(
                value is None or (isinstance(value, list) and len(value) == length)
                for value, length in zip(values, lengths, strict=True)
            )
        ]
        return "graph" if not fitting else fitting[0] if len(fitting) == 1 else None

    def _add(self, columns: dict[str, Any], name: str, values: list[Any]) -> None:
        if columns.setdefault(name, values) is not values:
            self.source.lose(f"a second column {quoted(name)}")

    def _is_chosen(self, level: Level, key: str) -> bool:
        """Whether the user asks for this key as the level's labels."""
        wanted = getattr(self.source.options, LEVELS[level].label_column)
        return wanted is not None and wanted.casefold() == key.casefold()

    def _labels(
        self, level: Level, counts: dict[Level, list[int]], columns: dict[str, Any]
    ) -> Labels | None:
        """The file's own labels, which an option may also name by their key."""
        key = _LABEL_KEYS[level]
        if level == "graph":
            labels = Labels.of(self.column(key, _Text, "text"))
        else:
            lists = self.column(key, list[_Text] | None, "a list of texts")
            labels = Labels.of(self._flat(key, lists, counts[level], level))
        if self._is_chosen(level, key):
            columns.setdefault(key, labels)
            return None
        return labels

    def _flat(self, key: str, lists: list[Any], lengths: list[int], noun: str) -> list[Any]:
        """The lists of all records as one. A record without its list has missing values."""
        flat: list[Any] = []
        for values, length, line in zip(lists, lengths, self.lines, strict=True):
            if values is None:
                values = [None] * length
            elif not isinstance(values, list) or len(values) != length:
                found = counted(len(values), "value") if isinstance(values, list) else "no list"
                raise self.source.error(f'"{key}" has {found} for {counted(length, noun)}', line)
            flat += values
        return flat

    def _names(self, sizes: list[int]) -> list[str]:
        lists = self.column("names", list[_Text] | None, "a list of texts")
        filled = [list(range(n)) if v is None else v for v, n in zip(lists, sizes, strict=True)]
        names, start = list(map(str, self._flat("names", filled, sizes, "node"))), 0
        for size, line in zip(sizes, self.lines, strict=True):
            if len(set(names[start : start + size])) < size:
                raise self.source.error('two nodes have the same name in "names"', line)
            start += size
        return names


class _Line(msgspec.Struct, kw_only=True, omit_defaults=True):
    n: int
    directed: bool
    edges: list[tuple[int, int]]
    labels: list[str] | None = None
    edge_labels: list[str] | None = None
    graph_class: str | None = msgspec.field(default=None, name="class")
    names: list[str] | None = None
    node_data: dict[str, list[Any]] | None = None
    edge_data: dict[str, list[Any]] | None = None
    graph_data: dict[str, Any] | None = None


def write(batches: Iterable[Graphs], target: Target) -> None:
    encode = msgspec.json.Encoder().encode
    with target.open() as stream:
        for batch in batches:
            lines = (
                _Line(
                    n=graph.size,
                    directed=graph.directed,
                    edges=graph.edges,
                    labels=graph.node_labels,
                    edge_labels=graph.edge_labels,
                    graph_class=graph.graph_class,
                    names=graph.names,
                    node_data=graph.node_data or None,
                    edge_data=graph.edge_data or None,
                    graph_data=graph.graph_data or None,
                )
                for graph in plain_graphs([batch])
            )
            stream.write(b"\n".join([*map(encode, lines), b""]))
