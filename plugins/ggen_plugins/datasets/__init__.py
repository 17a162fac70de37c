"""The built-in data sets: recipes that need no network, and real graphs that are downloaded."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any, Literal

from msgspec import Meta

from ggen import DatasetSpec, Extra, Options, facts, hookimpl
from ggen.lazy import imported

_UNDIRECTED = (facts.UNDIRECTED, facts.TRIANGULAR)
_DAGS = (facts.DIRECTED, facts.ACYCLIC)
_downloaded = partial(DatasetSpec, downloads=True)


class SyntheticOptions(Options, frozen=True):
    graphs: Annotated[
        Annotated[int, Meta(ge=1, le=10**6)] | None,
        Meta(description="How many graphs to draw, in place of the number in the summary."),
    ] = None


class Cut(Options, frozen=True):
    graphs: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Meta(description="How many of the ego networks to take at most, chosen at random."),
    ] = None


class Named(Options, frozen=True):
    name: Annotated[str, Meta(description="The set's name in the collection, as in tu/NCI1.")] = ""


class MosesOptions(Options, frozen=True):
    test: Annotated[
        Literal["random", "scaffolds"],
        Meta(description="The test set: a random part, or molecules with unseen scaffolds."),
    ] = "random"


def _from(module: str, function: str, *arguments: object, **defaults: object) -> Callable[..., Any]:
    """A `build` that imports the module only then, and passes the options by keyword."""

    def build(options: Options, rng: object) -> Any:
        given = {key: getattr(options, key) for key in options.__struct_fields__}
        keywords = defaults | {key: value for key, value in given.items() if value is not None}
        return imported(__name__, f"{module}.{function}")(rng, *arguments, **keywords)

    return build


@hookimpl
def ggen_datasets() -> Iterator[DatasetSpec[Any]]:
    yield from _synthetic()
    yield from _citeseer()
    yield from _tu()
    yield from _published()
    yield from _molecules()


def _synthetic() -> Iterator[DatasetSpec[Any]]:
    for name, least, most in (("grid", 10, 19), ("grid-small", 2, 6)):
        yield DatasetSpec(
            name=name,
            summary=f"All {(most - least + 1) ** 2} grids with sides of {least} to {most} nodes.",
            gives=_UNDIRECTED,
            build=_from("synthetic", "grids", least, most),
        )
    recipes: list[tuple[str, int, str, tuple[Any, ...]]] = [
        ("community", 500, "pairs of communities, 60-160 nodes", ("communities", 60, 160, 0.3)),
        ("community-small", 500, "pairs of communities, 12-20 nodes", ("communities", 12, 20, 0.7)),
        ("barabasi-albert", 500, "scale-free graphs of 100-200 nodes", ("barabasi_albert",)),
        ("planar", 200, "Delaunay graphs of 64 random points", ("planar",)),
        ("tree", 200, "uniform random trees of 64 nodes", ("trees",)),
        ("lobster", 100, "lobsters of 10-100 nodes", ("lobsters",)),
        ("sbm", 200, "block models with 2-5 blocks of 20-40 nodes", ("block_models",)),
    ]
    for name, count, what, recipe in recipes:
        yield DatasetSpec(
            name=name,
            summary=f"{count} {what}.",
            options=SyntheticOptions,
            gives=_UNDIRECTED,
            priority=2 if name == "community-small" else 0,
            build=_from("synthetic", *recipe, graphs=count),
        )
    yield DatasetSpec(
        name="citation-dag",
        summary="500 ego DAGs of 7-30 nodes from a simulated citation network.",
        options=SyntheticOptions,
        gives=_DAGS,
        priority=1,
        build=_from("citations", "simulated_ego_dags", graphs=500),
    )
    yield DatasetSpec(
        name="pipelines",
        summary="500 simulated runs of a build pipeline, with task types and run times.",
        options=SyntheticOptions,
        gives=(*_DAGS, facts.NODE_LABELS),
        build=_from("pipelines", "pipelines", graphs=500),
    )


def _citeseer() -> Iterator[DatasetSpec[Any]]:
    yield _downloaded(
        name="ego",
        summary="Citeseer's ego networks of radius 3 with 50-399 nodes.",
        options=Cut,
        gives=_UNDIRECTED,
        build=_from("citations", "citeseer_egos", 3, 50, 399),
    )
    yield _downloaded(
        name="ego-small",
        summary="200 of Citeseer's ego networks of radius 1 with 4-18 nodes.",
        options=Cut,
        gives=_UNDIRECTED,
        build=_from("citations", "citeseer_egos", 1, 4, 18, graphs=200),
    )
    yield _downloaded(
        name="ego-dag",
        summary="Citeseer's 529 distinct acyclic ego networks of radius 3 with 7-30 nodes.",
        options=Cut,
        gives=_DAGS,
        build=_from("citations", "citeseer_ego_dags"),
    )


def _tu() -> Iterator[DatasetSpec[Any]]:
    labelled = (*_UNDIRECTED, facts.NODE_LABELS, facts.CLASSES)
    yield _downloaded(
        name="enzymes",
        summary="600 protein structures in six classes: the TU set ENZYMES.",
        gives=labelled,
        build=_from("tu", "by_name", "ENZYMES"),
    )
    yield _downloaded(
        name="protein",
        summary="The protein structures of 100-500 nodes in the TU set DD.",
        gives=labelled,
        build=_from("tu", "of_sizes", "DD", 100, 500),
    )
    yield _downloaded(
        name="mutag",
        summary="188 molecules with atom and bond types: the TU set MUTAG.",
        gives=(*labelled, facts.EDGE_LABELS),
        build=_from("tu", "by_name", "MUTAG"),
    )
    yield _downloaded(
        name="tu",
        summary="Any set of the TUDataset collection, as tu/NAME.",
        options=Named,
        parameter="name",
        build=_from("tu", "by_name"),
    )


def _published() -> Iterator[DatasetSpec[Any]]:
    papers = {
        "GDSS": ("community-small", "ego-small", "grid", "enzymes"),
        "SPECTRE": ("planar", "sbm", "community-small-spectre"),
        "Bergmeister et al.": ("tree", "proteins"),
        "ConStruct": ("lobster",),
    }
    for paper, names in papers.items():
        for name in names:
            yield _downloaded(
                name=f"published/{name}",
                summary=f"The exact graphs and split of {paper.rstrip('.')}.",
                gives=_UNDIRECTED,
                build=_from("published", "benchmark", name),
            )
    yield _downloaded(
        name="published/point-clouds",
        summary="The exact graphs and split of Bergmeister et al.",
        gives=_UNDIRECTED,
        build=_from("published", "point_clouds"),
    )
    yield _downloaded(
        name="published/tpu-tile",
        summary="LayerDAG's validation graphs, to train on, and its test graphs.",
        gives=(*_DAGS, facts.NODE_LABELS),
        build=_from("published", "tpu_tile"),
    )


def _molecules() -> Iterator[DatasetSpec[Any]]:
    sets: dict[str, tuple[str, type[Options]]] = {
        "qm9": ("133,885 molecules of up to nine heavy atoms, split as in GDSS.", Options),
        "zinc250k": ("249,455 drug-like molecules, split as in GDSS.", Options),
        "moses": ("1,584,663 lead-like molecules, and one of MOSES's two test sets.", MosesOptions),
    }
    for name, (summary, options) in sets.items():
        yield _downloaded(
            name=name,
            summary=summary,
            options=options,
            gives=(*_UNDIRECTED, facts.NODE_LABELS, facts.EDGE_LABELS, "molecules"),
            extra=Extra(("rdkit", "fcd"), 'pip install ".[molecules]"'),
            build=_from("molecules", name),
        )
