"""The samples of DiGress and its descendants: a type for each node, and a matrix of edge types."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ggen.arrays import Array
from ggen.data import Cells, Draft, Source, as_labels, matrix_draft, transposed
from ggen.graphs import WEIGHT, Numbers
from ggen.support import counted, quoted
from ggen_plugins.formats.texts import line_at

_COMMENT = re.compile(r"(?m)^[ \t]*+(?:#|//|%|```).*")
# The line end in front lets the search skip through the matrices.
_HEADING = re.compile(r"\n[ \t]*+([^\W\d]\w*+)[ \t]*+(?:=(.*)|:)")
_SPACES = str.maketrans("\xa0\u202f", "  ")


@dataclass
class _Sample:
    size: int
    position: int
    sections: dict[str, Array] = field(default_factory=dict)
    """X, E, and whatever else has a row for each node, such as `charges` and `pos`."""
    values: dict[str, str] = field(default_factory=dict)


def read(source: Source) -> list[Draft]:
    samples = _samples(source)
    if not samples:
        return []
    types = [(sample.sections.pop("X"), sample.sections.pop("E")) for sample in samples]
    node_data = {}
    for name in dict.fromkeys(name for sample in samples for name in sample.sections):
        parts = [sample.sections.get(name) for sample in samples if sample.size]
        if len({None if part is None else part.shape[1:] for part in parts}) > 1:
            raise source.error(f"the samples differ in whether or how they give {quoted(name)}")
        node_data[name] = np.concatenate(
            [part for part in parts if part is not None] or [np.zeros(0)]
        )
    values = transposed([sample.values for sample in samples], source)
    graph_data = {name: Cells(texts) for name, texts in values.items()}
    return [replace(typed_draft(types, source), node_data=node_data, graph_data=graph_data)]


def typed_draft(samples: Sequence[Sequence[Array]], source: Source) -> Draft:
    """From pairs of node types and edge types. A set without labels has only the first of each."""
    draft = Draft.of_matrices([matrix_draft(matrix, source) for _, matrix in samples])
    nodes = np.concatenate([types for types, _ in samples])
    edges = draft.edge_data.get(WEIGHT)
    if edges is not None:
        edges = as_labels(Numbers(np.where(edges.gaps, 1, edges.values).astype(np.int64)))
    labels = as_labels(nodes) if nodes.any() else None
    return replace(draft, node_labels=labels, edge_labels=edges, edge_data={})


def _samples(source: Source) -> list[_Sample]:
    text = "\n" + (source.text if source.text.isascii() else source.text.translate(_SPACES))
    if any(mark in text for mark in "#/%`"):
        text = _COMMENT.sub("", text)

    def refuse(cause: str, position: int) -> Exception:
        return source.error(cause, line_at(text, position))

    headings, samples = list(_HEADING.finditer(text)), list[_Sample]()
    starts = [*(heading.start() for heading in headings), len(text)]
    if text[: starts[0]].strip() or (headings and headings[0][1] not in ("N", "n")):
        raise source.error("a sample starts with its number of nodes, as in 'N=4'", 1)
    for heading, stop in zip(headings, starts[1:], strict=True):
        name = heading[1].upper() if heading[1] in ("n", "x", "e") else heading[1]
        body, position = text[heading.end() : stop], heading.start()
        if heading[2] is not None and body.strip():
            raise refuse(f"numbers follow {name}= without a heading such as 'X:'", position)
        if name == "N":
            if not re.fullmatch(r"\s*[0-9]{1,9}\s*", heading[2] or ""):
                raise refuse("N= must be followed by the number of nodes", position)
            samples.append(_Sample(int(heading[2]), position))
        elif name in samples[-1].sections or name in samples[-1].values:
            raise refuse(f"one sample has {name} twice; is a line 'N=' missing?", position)
        elif heading[2] is not None:
            samples[-1].values[name] = heading[2].strip()
        else:
            try:
                samples[-1].sections[name] = _section(name, body, samples[-1].size)
            except ValueError as error:
                raise refuse(f"{name}: must be followed by {error}", position) from None
    for sample in samples:
        if lacking := {"X", "E"} - sample.sections.keys():
            cause = f"this sample has no '{max(lacking)}:'; the file may be cut short"
            raise refuse(cause, sample.position)
    return samples


def _of_digits(body: str, size: int) -> Array | None:
    """The quick way, for a matrix just as DiGress writes it: a space after each digit."""
    content = np.frombuffer(f"{body.strip()} \n".encode(), np.uint8)
    if len(content) != size * (2 * size + 1):
        return None
    rows = content.reshape(size, -1)
    digits = rows[:, :-1:2] - np.uint8(ord("0"))
    is_laid_out = (rows[:, 1::2] == ord(" ")).all() and (rows[:, -1] == ord("\n")).all()
    return digits if is_laid_out and digits.max() <= 9 else None


def _section(name: str, body: str, size: int) -> Array:
    """Raises a ValueError that says what the numbers should have been."""
    if name == "E" and (matrix := _of_digits(body, size)) is not None:
        return matrix
    rows = body.split("\n") if name != "X" else [body.replace("\n", " ")]
    try:
        numbers = np.loadtxt(rows, ndmin=2, comments=None) if body.strip() else np.zeros((0, 0))
    except ValueError:
        numbers = np.full((size + 1, 2), np.nan)
    is_whole = bool((np.abs(numbers) < 2**31).all() and (numbers == numbers.round()).all())
    if name == "E":
        if numbers.shape != (size, size) or not is_whole or (numbers < 0).any():
            raise ValueError(f"{counted(size, 'row')} of {counted(size, 'edge type')} from 0 up")
        return numbers.astype(np.min_scalar_type(int(numbers.max(initial=0))))
    if numbers.size == size:
        numbers = numbers.ravel()
    if len(numbers) != size or (name == "X" and not (is_whole and numbers.ndim == 1)):
        raise ValueError(counted(size, "node type" if name == "X" else "value"))
    return numbers.astype(np.int64) if is_whole else numbers
