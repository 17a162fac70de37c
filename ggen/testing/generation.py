"""Checks for orderers, codecs and generators, which models and baselines are too."""

from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.random import default_rng

from ggen import facts
from ggen.arrays import Bools
from ggen.errors import GgenError
from ggen.generation.fitting import fit
from ggen.generation.requests import has_class
from ggen.generation.setup import profile_of
from ggen.generation.trained import Trained, load
from ggen.graphs import LEVELS, Graphs, column_of
from ggen.graphs.algorithms import is_connected, isomorphism_classes, measure_facts
from ggen.plan import Wishes
from ggen.protocols import Request, Requirement
from ggen.registry import plugins
from ggen.specs import CodecSpec, ColumnModelSpec, GeneratorSpec, OrdererSpec
from ggen.testing.contract import Check, demand
from ggen.testing.specimens import alike, candidates_for, specimens, suited_to
from ggen.training.examples import Orderings, sequences_of


def _orderings(spec: OrdererSpec[Any], graphs: Graphs) -> Orderings:
    return Orderings(
        graphs, profile_of(graphs).after(spec.gives), spec.build(spec.options()), spec.name
    )


def lists_every_node_once(spec: OrdererSpec[Any]) -> None:
    """Graph after graph, and in a topological order if it gives `triangular`."""
    for graphs in suited_to(spec):
        orderings = _orderings(spec, graphs)
        orderings.apply(graphs, orderings.order(graphs, default_rng(0)))


def orders_by_its_seed(spec: OrdererSpec[Any]) -> None:
    """It uses no randomness but the generator that it is given."""
    for graphs in suited_to(spec):
        one, other = (_orderings(spec, graphs).order(graphs, default_rng(0)) for _ in range(2))
        demand(np.array_equal(one, other), "one seed gave two different orders")


def decodes_what_it_encodes(spec: CodecSpec[Any]) -> None:
    """No edge, direction, component or isolated node is lost."""
    tried = 0
    for graphs in specimens():
        known = measure_facts(graphs)
        for orderer in plugins().all(OrdererSpec):
            if known >= set(orderer.needs) and known | set(orderer.gives) >= set(spec.needs):
                orderings, rng = _orderings(orderer, graphs), default_rng(0)
                options = (
                    spec.settle(spec.options(), orderings, rng) if spec.settle else spec.options()
                )
                codec = spec.build(options, orderings.profile)
                sequences = sequences_of(orderings, codec, rng).batch(np.arange(len(graphs)), rng)
                demand(alike(graphs, codec.decode(sequences)), f"it changes {graphs}")
                tried += 1
                break
    demand(tried, f"no graphs and orderer can meet its needs: {', '.join(spec.needs)}")


def _fitted(spec: GeneratorSpec[Any]) -> Iterator[tuple[Graphs, Trained]]:
    wishes = Wishes(generator=spec)
    every = candidates_for(spec, labelled=bool(spec.learns))
    suited = [graphs for graphs in every if wishes.fitting(measure_facts(graphs))]
    demand(suited, "no graphs, orderer and codec can meet its needs")
    return ((graphs, fit(graphs, model=spec.name, steps=2)) for graphs in suited)


def _drawn(trained: Trained, count: int = 7, **controls: Any) -> Graphs:
    """From the generator itself. `Trained.sample` filters, which would hide an ignored control."""
    samples = trained.generator.sample(trained.weights, Request(count, **controls), default_rng(0))
    demand(len(samples) == count, f"{count} graphs were asked for, and it gave {len(samples)}")
    return samples


def samples_what_is_asked(spec: GeneratorSpec[Any]) -> None:
    """The count, the data's direction, and the labels that it `learns`."""
    for graphs, trained in _fitted(spec):
        samples = _drawn(trained)
        demand(samples.directed == graphs.directed, "its samples do not have the data's direction")
        demand(measure_facts(samples) >= set(spec.learns), "its samples lack labels that it learns")


def repeats_from_its_seed_and_its_weights(spec: GeneratorSpec[Any]) -> None:
    """A second fit gives the same weights, dropout or not, and a stored run the same samples."""
    graphs, trained = next(_fitted(spec))
    expected = _drawn(trained)
    demand(alike(expected, _drawn(trained)), "one seed gave two different sets of samples")
    with TemporaryDirectory() as folder:
        trained.save(folder)
        demand(alike(expected, _drawn(load(folder))), "a loaded run differs")
    again = fit(graphs, model=spec.name, steps=2).weights
    demand(
        again.keys() == trained.weights.keys()
        and all(again[name].tobytes() == each.tobytes() for name, each in trained.weights.items()),
        "one seed gave two different sets of weights",
    )


def scores_each_graph_by_itself(spec: GeneratorSpec[Any]) -> None:
    """A likelihood, if it has one, is finite, at most 1, repeats, and is the same in any batch."""
    for graphs, trained in _fitted(spec):
        if not hasattr(trained.generator, "nll"):
            return
        score = partial(trained.score, orders=1)
        together = score(graphs)
        demand(np.isfinite(together).all() and together.min() >= 0, f"it scores {together}")
        demand(np.allclose(together, score(graphs)), "one seed gave two different scores")
        # Every order of a single node is the same, so only an estimate has chance in it.
        single = int(graphs.sizes.argmin())
        alone, again = (score(graphs[[single]], seed=seed)[0] for seed in (0, 1))
        is_same = np.isclose(together[single], alone, rtol=1e-4)
        demand(is_same or not np.isclose(alone, again), "a score depends on its batch")


def lists_controls_that_exist(spec: GeneratorSpec[Any]) -> None:
    """`exact` is among its `controls`, and one with `graph_class` learns classes."""
    for name in spec.controls:
        demand(name in _CONTROLS, f"'{name}' is no control. Choices: {', '.join(_CONTROLS)}")
    demand(set(spec.exact) <= set(spec.controls), "`exact` has what `controls` lacks")
    if "graph_class" in spec.controls:
        demand(facts.CLASSES in spec.learns, "it lists graph_class, but does not learn classes")


def honours_nodes(spec: GeneratorSpec[Any]) -> None:
    """If listed: a range, one size, and a size beyond those of the training graphs.

    It may refuse a size that no training graph has, since some families have gaps.
    """
    for graphs, trained in _fitted(spec):
        beyond = 2 * int(graphs.sizes.max())
        for least, most in ((5, 6), (4, 4), (beyond, beyond)):
            try:
                sizes = _drawn(trained, nodes=(least, most)).sizes
            except GgenError as error:
                seen = ((least <= graphs.sizes) & (graphs.sizes <= most)).any()
                demand(not seen, f"it refuses the size of a training graph: {error}")
                continue
            is_within = least <= sizes.min() and sizes.max() <= most
            demand(is_within, f"{least} to {most} nodes were asked for, and it gave {sizes}")


def honours_temperature(spec: GeneratorSpec[Any]) -> None:
    """If listed: it changes the samples, and a low one does not vary them far more than a high."""
    _, trained = next(_fitted(spec))
    cold, hot = (_drawn(trained, 40, temperature=each) for each in (0.001, 100.0))
    demand(not (cold.has_the_edges_of(hot) and alike(cold, hot)), "the temperature changes nothing")
    cold_kinds, hot_kinds = (len(np.unique(isomorphism_classes(each))) for each in (cold, hot))
    demand(cold_kinds <= 2 * hot_kinds, "its samples vary more at a low temperature than at a high")


def honours_graph_class(spec: GeneratorSpec[Any]) -> None:
    """If listed: every sample is of the class that is asked for."""
    for _, trained in _fitted(spec):
        for name in trained.record.profile.classes:
            is_right = has_class(_drawn(trained, 20, graph_class=name), name).all()
            demand(is_right, f"the class '{name}' was asked for, and it gave another")


def honours_extend(spec: GeneratorSpec[Any]) -> None:
    """If listed: each sample begins with its own partial graph, edges and labels unchanged."""
    for graphs, trained in _fitted(spec):
        unlearnt = (field for fact, field in facts.LABEL_FIELDS.items() if fact not in spec.learns)
        given = graphs[graphs.sizes < graphs.sizes.max()].without("classes", *unlearnt)
        samples = _drawn(trained, len(given), extend=given)
        for start, sample in zip(given, samples, strict=True):
            kept = sample.subgraph(list(sample)[: len(start)])
            demand(kept.adj == start.adj, "a sample does not begin with its partial graph")
            demand(kept.nodes == start.nodes, "a sample changes the labels of its partial graph")


def honours_require(spec: GeneratorSpec[Any]) -> None:
    """If listed: more samples are connected, or pass a hereditary check, when that is required."""
    _, trained = next(_fitted(spec))
    free = _drawn(trained, 40)
    gains = [
        each.check(_drawn(trained, 40, require=(each,))).sum() - each.check(free).sum()
        for each in _REQUIREMENTS
        if not each.check(free).all()
    ]
    demand(max(gains, default=1) > 0, "a requirement makes no more samples pass")


def fills_in_every_column(spec: ColumnModelSpec[Any]) -> None:
    """With values of the column's kind, the same for one seed, and with the structure untouched."""
    for bare in specimens():
        graphs, rng = bare, default_rng(0)
        for level in LEVELS:
            count = len(bare.graph_of(level))
            values = {
                "real": rng.normal(size=count),
                "pair": rng.integers(5, size=(count, 2)),
                "colour": rng.choice(["red", "blue"], count),
            }
            graphs = graphs.with_values(level, {k: column_of(v) for k, v in values.items()})
        weights = spec.build(spec.options(), graphs.schema).fit(graphs, rng)
        first, second = (
            spec.build(spec.options(), graphs.schema).sample(weights, bare, default_rng(1))
            for _ in range(2)
        )
        demand(first.has_the_edges_of(bare), "it changes the structure")
        demand(set(first.schema) == set(graphs.schema), "its columns are not those that it learnt")
        for level in LEVELS:
            for name, column in first.columns(level).items():
                same = column.tolist() == second.columns(level)[name].tolist()
                demand(same, "one seed gives different values")


def _has_no_branch(graphs: Graphs) -> Bools:
    return np.equal(graphs.totals(graphs.undirected.degrees > 2), 0)


def _lists(control: str, spec: GeneratorSpec[Any]) -> bool:
    return control in spec.controls


_REQUIREMENTS = (
    Requirement("connected", is_connected, connected=True, hereditary=False),
    Requirement("unbranched", _has_no_branch, connected=False, hereditary=True),
)
_CONTROLS = {
    "nodes": honours_nodes,
    "temperature": honours_temperature,
    "graph_class": honours_graph_class,
    "extend": honours_extend,
    "require": honours_require,
}
CHECKS = [
    Check(lists_every_node_once, (OrdererSpec,)),
    Check(orders_by_its_seed, (OrdererSpec,)),
    Check(decodes_what_it_encodes, (CodecSpec,)),
    Check(fills_in_every_column, (ColumnModelSpec,)),
    Check(samples_what_is_asked, (GeneratorSpec,)),
    Check(repeats_from_its_seed_and_its_weights, (GeneratorSpec,)),
    Check(scores_each_graph_by_itself, (GeneratorSpec,), lambda spec: spec.kind == "model"),
    Check(lists_controls_that_exist, (GeneratorSpec,), lambda spec: spec.controls or spec.exact),
    *(Check(test, (GeneratorSpec,), partial(_lists, name)) for name, test in _CONTROLS.items()),
]
