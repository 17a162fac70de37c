"""What the formats that are text share: finding lines, and spelling names and values."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

import msgspec

from ggen.data import Draft, Source, Target, as_labels
from ggen.graphs import GRAPH_ID, LEVELS, Field, Graphs, Labels, Level
from ggen.support import quoted

NODE_NAME = "node_name"
"""The attribute for a node's name, where its identifier in the file has to be something else."""
_BLOCK_CHARACTERS = 2**20


def blocks(text: str, start: int = 0) -> Iterator[tuple[int, slice]]:
    """Whole lines that fit in the cache: the number of the first, and their place in the text."""
    line = line_at(text, start)
    while start < len(text):
        stop = text.find("\n", start + _BLOCK_CHARACTERS) + 1 or len(text)
        yield line, slice(start, stop)
        line, start = line + text.count("\n", start, stop), stop


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def starts_a_line(text: str, marks: str) -> bool:
    """Whether a line below the first starts with a mark. A lone character is found quickest."""
    return any(mark in text and f"\n{mark}" in text for mark in marks)


def identified(name: str | None) -> dict[str, str]:
    """A graph's name as its attributes. Programs call a graph without a name G."""
    return {GRAPH_ID: name} if name and name not in ("G", "g") else {}


def without_echoes(drafts: Iterable[Draft], source: Source, *keys: str) -> Iterator[Draft]:
    """Without these node attributes, if they only repeat the names and no option asks for them."""
    options = source.options
    asked = {str(options.node_label).lower(), str(options.node_name).lower()}
    asked.update(map(str.strip, str(options.columns).split(",")))
    for draft in drafts:
        kept = {
            key: values
            for key, values in draft.node_data.items()
            if key not in keys or key in asked or as_labels(values).texts() != draft.names
        }
        yield replace(draft, node_data=kept)


def as_text(value: object) -> str:
    """A value of a column, spelt so that it reads back exactly."""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def spellable(
    batches: Iterable[Graphs], target: Target, is_unfit: Callable[[str], object], why: str
) -> Iterator[Graphs]:
    """The batches as they are, once it is sure that reading would give each text back."""
    for batch in batches:
        check_spelling(batch, target, is_unfit, why)
        yield batch


def check_spelling(
    batch: Graphs, target: Target, is_unfit: Callable[[str], object], why: str
) -> None:
    texts = {field.name for field in batch.schema}
    for data, labels, _ in LEVELS.values():
        for column in (getattr(batch, labels), *getattr(batch, data).values()):
            texts.update(filter(None, column.vocabulary) if isinstance(column, Labels) else ())
    texts.update(() if batch.names is None else batch.names.tolist())
    if unfit := sorted(filter(is_unfit, texts)):
        raise target.error(f"this format cannot hold {quoted(unfit[0])}, {why}. Write .jsonl")


def without_reserved(
    batches: Iterable[Graphs],
    target: Target,
    reserved: Mapping[Level, Iterable[str]],
    is_name: Callable[[str], object] = bool,
) -> Iterator[Graphs]:
    """Without the columns whose names the format needs for itself or cannot spell."""

    def is_kept(field: Field, batch: Graphs) -> bool:
        _, labels, label_column = LEVELS[field.level]
        taken = [*reserved.get(field.level, ()), *[label_column] * bool(getattr(batch, labels))]
        if field.name not in taken and is_name(field.name):
            return True
        target.lose(f"the {field} under that name")
        return False

    for batch in batches:
        yield batch.with_columns([field for field in batch.schema if is_kept(field, batch)])
