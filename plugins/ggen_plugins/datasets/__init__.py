"""The built-in data sets: recipes that need no network, and real graphs that are downloaded."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Annotated, Any

from msgspec import Meta

from ggen import DatasetSpec, Options, facts, hookimpl

_UNDIRECTED = (facts.UNDIRECTED, facts.TRIANGULAR)
_DAGS = (facts.DIRECTED, facts.ACYCLIC)


class Drawn(Options, frozen=True):
    graphs: Annotated[
        Annotated[int, Meta(ge=1, le=10**6)] | None,
        Meta(description="How many graphs to draw, in place of the number in the summary."),
    ] = None


def _from(module: str, function: str, *arguments: object, **defaults: object) -> Callable[..., Any]:
    """A `build` that imports the module only then, and passes the options by keyword."""

    def build(options: Options, rng: object) -> Any:
        given = {key: getattr(options, key) for key in options.__struct_fields__}
        keywords = defaults | {key: value for key, value in given.items() if value is not None}
        return getattr(import_module(f"{__name__}.{module}"), function)(rng, *arguments, **keywords)

    return build


@hookimpl
def ggen_datasets() -> Iterator[DatasetSpec[Any]]:
    yield from _synthetic()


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
            options=Drawn,
            gives=_UNDIRECTED,
            priority=2 if name == "community-small" else 0,
            build=_from("synthetic", *recipe, graphs=count),
        )
    yield DatasetSpec(
        name="citation-dag",
        summary="500 ego DAGs of 7-30 nodes from a simulated citation network.",
        options=Drawn,
        gives=_DAGS,
        priority=1,
        build=_from("citations", "simulated_ego_dags", graphs=500),
    )
