"""What a user can ask of fitting and of sampling. Flags, TOML keys and keywords derive from it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, TypeAlias

from ggen.errors import unknown

Required: TypeAlias = str | Callable[[Any], object]
"""Names of checks, or a function that says whether a networkx graph is acceptable."""

NETWORK_COUNT = 5
"""The samples to make of one network, unless the user says. Each is as large as all the data."""


def flag(default: Any, help: str, **settings: Any) -> Any:
    """A field that is also a flag. `settings` are click's, and `name` is the flag's own."""
    return field(default=default, metadata={"help": help, **settings})


@dataclass(frozen=True)
class Recipe:
    """What to fit. Whatever is None is chosen to suit the rest."""

    data: Any = flag(None, "A data set's name, a file or a folder.", metavar="DATA")
    _: KW_ONLY
    model: str | None = flag(None, "A model or a baseline.", metavar="NAME")
    orderer: str | None = flag(None, "How nodes are put in a row.", metavar="NAME")
    codec: str | None = flag(None, "How ordered graphs become sequences.", metavar="NAME")
    steps: int | None = flag(None, "Train exactly this many steps.", type=int)
    minutes: float | None = flag(None, "Train for this long.", type=float)
    batch_size: int | None = flag(None, "Graphs in each step.", type=int)
    device: str | None = flag(None, "cpu (the default), cuda, cuda:N or mps.")
    # Many commands share the flags for the rest.
    options: Mapping[str, Any] | None = None
    """Keyed `STAGE.KEY`."""
    seed: int = 0
    directed: bool | None = None
    format: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Sampling:
    """What to sample."""

    count: int
    nodes: int | str | Sequence[int] | None = flag(
        None,
        "The size of each graph: nodes, a range, or a multiple of the training graphs' mean.",
        metavar="N|MIN:MAX|5x",
    )
    require: Required | Sequence[Required] | None = flag(
        "auto",
        "What samples must be. auto, such as connected if every training graph is, holds unless "
        "none is listed.",
        metavar="auto|none|PROPERTY,...",
    )
    temperature: float = flag(1.0, "Below 1 is tamer, above 1 wilder.")
    graph_class: str | None = flag(None, "The class to make.", metavar="LABEL", name="class")
    where: str | Sequence[str] | None = flag(
        None,
        "A condition on a graph column: NAME>=X, NAME<=X, NAME=X or NAME=LOW:HIGH. Repeatable.",
        metavar="CONDITION",
        multiple=True,
    )
    extend: Any = flag(None, "Partial graphs to complete, or a scaffold as SMILES.", metavar="DATA")
    device: str = "cpu"


def require_known(keywords: Iterable[str], *structs: type) -> None:
    """Python's own message for a misspelt keyword would name a class that the user never called."""
    known = {each.name for struct in structs for each in fields(struct)}
    for keyword in sorted(set(keywords) - known):
        raise TypeError(unknown("keyword", keyword, known))
