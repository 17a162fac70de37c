"""The words by which columns are recognised."""

import re
import unicodedata
from collections.abc import Collection, Sequence

_PAIRS = """
    source/target src/dst src/dest src/tgt src/trg src/target source/destination source/dest
    source/sink from/to origin/destination origin/dest sender/receiver sender/recipient
    start/end parent/child predecessor/successor upstream/downstream caller/callee citing/cited
    follower/followee tail/head subject/object 1/2 a/b u/v i/j row/col row/column
"""
END_PAIRS = [tuple(pair.split("/")) for pair in _PAIRS.split()]
CLEAR_ENDS = {"source", "target", "src", "dst", "from", "to"}
"""Words that make a row a header even where a node has the same name."""
GRAPH = {"graph", "gid", "dag", "workflow"}
NODE = {"", "key"}
"""What is left of 'id', 'node', 'name' or 'node_id'."""
WEIGHT = {"weight", "weights", "w", "value", "count", "cost", "distance", "rating", "score"}
DIRECTION = {"type", "directed", "direction"}
NO_END = (
    WEIGHT | GRAPH | DIRECTION | {"label", "edgelabel", "graphclass", "time", "timestamp", "date"}
)
_FILLERS = re.compile(r"^(?:node|vertex|id)+|(?:node|vertex|name|id|index|idx|number)+$")


def squeezed(name: str) -> str:
    """In lower case, and with only letters and digits."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name[:200]).casefold())


def stem(name: str) -> str:
    """'FromNodeId' gives 'from', and 'node_1' gives '1'."""
    word = squeezed(re.sub(r"\s*[(\[].*", "", name[:200]))
    return word if word in GRAPH else _FILLERS.sub("", word)


def find(names: Sequence[str], stems: Collection[str]) -> int | None:
    return next((i for i, name in enumerate(names) if squeezed(name) and stem(name) in stems), None)


def are_clear(names: Sequence[str]) -> bool:
    return all(stem(name) in CLEAR_ENDS for name in names)


def find_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """The columns of an edge's source and target, if the names tell them."""
    stems = [stem(name) for name in names]
    for pair in END_PAIRS:
        if pair[0] in stems and pair[1] in stems:
            source, target = map(stems.index, pair)
            # Bare 'a, b' and '1, 2' are edges, unlike 'node_a, node_b'.
            if pair[0] not in ("1", "a") or squeezed(names[source]) != pair[0]:
                return source, target
    return None
