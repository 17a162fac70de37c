"""Models of columns, on made-up families whose laws are known."""

import logging
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy.stats import ks_2samp, spearmanr

import ggen
from ggen.generation.arguments import Sampling
from ggen.generation.columns import with_given_values
from ggen.graphs import Graphs, column_of
from ggen.registry import plugins


def trees(count=150, least=4, most=14, seed=0):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(least, most, count)
    starts = np.cumsum(sizes) - sizes
    edges = [
        (s + rng.integers(v), s + v)
        for s, n in zip(starts, sizes, strict=True)
        for v in range(1, n)
    ]
    return Graphs.from_edges(sizes, *np.array(edges).T, directed=True)


def having(graphs, level="node", **columns):
    return graphs.with_values(level, {name: column_of(each) for name, each in columns.items()})


def redrawn(graphs, onto=None, name="context"):
    spec, rng = plugins().find(ggen.ColumnModelSpec, name), np.random.default_rng(1)
    model = spec.build(spec.options(), graphs.schema)
    bare = (graphs.with_columns() if onto is None else onto).shuffled(rng)
    return model.sample(model.fit(graphs, rng), bare, rng)


def at(graphs, name, level="node"):
    return graphs.columns(level)[name].reals()


def rho(first, second):
    return spearmanr(first, second).statistic


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("name", ["context", "independent"])
def test_awkward_columns_keep_their_distributions_and_kinds(name, rng):
    graphs = trees(400)
    n = graphs.node_count
    graphs = having(
        graphs,
        tail=rng.pareto(0.8, n),
        zeros=np.where(rng.random(n) < 0.6, 0, rng.lognormal(3, 1, n)),
        whole=rng.poisson(3, n),
        share=rng.beta(0.4, 0.4, n),
        modes=rng.normal(size=n) + 100 * rng.integers(3, size=n),
        gaps=np.where(rng.random(n) < 0.3, np.nan, rng.normal(size=n)),
        flag=rng.random(n) < 0.2,
        queue=rng.choice(["a", "b", "c"], n, p=[0.7, 0.2, 0.1]),
    )
    samples = redrawn(graphs, trees(400, seed=1), name)
    assert samples.schema == graphs.schema
    for column in ("tail", "zeros", "whole", "share", "modes", "gaps", "flag"):
        real, drawn = at(graphs, column), at(samples, column)
        assert ks_2samp(real, drawn, nan_policy="omit").statistic < 0.05, column
        assert np.nanmin(real) <= np.nanmin(drawn) and np.nanmax(drawn) <= np.nanmax(real), column
    assert np.isnan(at(samples, "gaps")).mean() == pytest.approx(0.3, abs=0.04)
    assert (at(samples, "zeros") == 0).mean() == pytest.approx(0.6, abs=0.04)
    assert (np.abs((at(samples, "modes") + 50) % 100 - 50) > 10).mean() < 0.01
    assert np.mean(np.equal(samples.node_data["queue"].texts(), "a")) == pytest.approx(
        0.7, abs=0.04
    )


def test_timestamps_are_blurred_by_their_spread_and_not_by_their_size(rng):
    graphs = trees(40)
    times = 1_700_000_000 + rng.integers(5000, size=graphs.node_count)
    drawn = at(redrawn(having(graphs, time=times), trees(400, seed=1)), "time")
    assert ks_2samp(times, drawn).statistic < 0.08


def test_dependence_between_columns_along_edges_and_within_graphs(rng):
    def figures(graphs):
        (tails, heads, _), x, level = graphs.edges(), at(graphs, "x"), at(graphs, "base")
        ends = level[graphs.node_ptr[:-1]], level[graphs.node_ptr[1:] - 1]
        return np.array([rho(x, at(graphs, "y")), rho(x[tails], x[heads]), rho(*ends)])

    graphs = trees(600)
    x = rng.normal(size=graphs.node_count)
    for tail, head in sorted(zip(*graphs.edges()[:2], strict=True), key=lambda edge: edge[1]):
        x[head] = 0.8 * x[tail] + 0.6 * x[head]
    level = rng.normal(size=len(graphs))[graphs.graph_of_node] + 0.5 * rng.normal(size=len(x))
    graphs = having(graphs, x=np.exp(x), y=rng.normal(size=len(x)) - x, base=level)
    assert figures(redrawn(graphs)) == pytest.approx(figures(graphs), abs=0.06)
    assert np.abs(figures(redrawn(graphs, name="independent"))).max() < 0.15


def test_calls_lie_within_their_callers(rng):
    graphs = trees()
    spans = np.tile([0, 0], (graphs.node_count, 1))
    spans[:, 1] = rng.lognormal(5, 2, graphs.node_count)
    for tail, head in sorted(zip(*graphs.edges()[:2], strict=True), key=lambda edge: edge[1]):
        spans[head] = np.sort(rng.integers(spans[tail, 0], spans[tail, 1] + 1, 2))
    noise = {name: rng.random(len(spans)) for name in "abc"}
    graphs = having(graphs, **noise, end=spans[:, 1].copy(), start=spans[:, 0].copy())
    samples = redrawn(graphs, trees(most=40, seed=1))
    start, end, (tails, heads, _) = at(samples, "start"), at(samples, "end"), samples.edges()
    assert (start <= end).all() and (start < end).mean() > 0.5
    assert (start[tails] <= start[heads]).all() and (end[heads] <= end[tails]).all()


def fans(widths, rng):
    graphs = []
    for width in widths:
        graph, sizes = nx.DiGraph(), rng.lognormal(3, 0.3, width)
        graph.add_node("merge", node_label="merge", size=sizes.sum() * rng.uniform(0.95, 1.05))
        for task, size in enumerate(sizes):
            graph.add_node(task, node_label="map", size=size)
            graph.add_edge(task, "merge", bytes=size)
        graph.graph["total"] = sum(size for _, size in graph.nodes(data="size"))
        graphs.append(graph)
    return ggen.read(graphs)


def test_totals_follow_a_larger_fan_and_edges_carry_their_sources_value(rng):
    samples = redrawn(fans(range(5, 30), rng), fans([300] * 5, rng).with_columns())
    sizes, is_merge = at(samples, "size"), samples.degrees == 0
    assert sizes[is_merge] == pytest.approx(samples.totals(sizes * ~is_merge), rel=0.1)
    assert np.array_equal(at(samples, "bytes", "edge"), sizes[samples.sources])
    assert at(samples, "total", "graph") == pytest.approx(samples.totals(sizes))


def test_vectors_keep_their_covariance_and_go_missing_as_a_whole(rng):
    graphs = trees(200)
    n = graphs.node_count
    vectors = rng.normal(size=(n, 3)) @ rng.normal(size=(3, 12)) + 0.3 * rng.normal(size=(n, 12))
    vectors[rng.random(n) < 0.2] = np.nan
    drawn = at(redrawn(having(graphs, v=vectors)), "v")
    gaps = np.isnan(drawn)
    assert (gaps == gaps[:, :1]).all() and gaps.mean() == pytest.approx(0.2, abs=0.04)
    real, made = (np.corrcoef(each[~np.isnan(each[:, 0])].T) for each in (vectors, drawn))
    assert np.abs(real - made).mean() < 0.04


def test_an_undirected_edge_has_one_value_which_follows_its_ends(rng):
    graphs = trees().undirected
    (tails, heads, _), points = graphs.edges(), rng.random((graphs.node_count, 2))
    lengths = np.linalg.norm(points[tails] - points[heads], axis=1)
    samples = redrawn(having(having(graphs, at=points), "edge", length=lengths))
    points, lengths = at(samples, "at"), samples.edge_data["length"].values
    true = np.linalg.norm(points[samples.sources] - points[samples.indices], axis=1)
    assert np.isclose(lengths, true).mean() > 0.98


@pytest.mark.parametrize("name", ["context", "independent"])
def test_no_rare_value_is_stored_or_handed_out(name, rng, tmp_path):
    graphs = trees(60)
    pay, bonus = rng.lognormal(8, 1, graphs.node_count), rng.integers(3, size=graphs.node_count)
    teams = rng.choice(["red", "blue"], graphs.node_count).astype(object)
    bonus[5], teams[7] = 123_456_789, "Ada's own"
    graphs = having(graphs, pay=pay, bonus=bonus, team=teams)
    model = ggen.fit(graphs, model="copy", options={"columns.model": name}, out=tmp_path / "run")
    samples = model.sample(2000)
    assert not np.isin(at(samples, "pay"), pay).any()
    assert 123_456_789 not in at(samples, "bonus")
    assert set(samples.node_data["team"].texts()) == {"red", "blue"}
    assert not any(
        np.isin(each, [*pay, 123_456_789]).any() for each in model.stored_weights.values()
    )
    assert not any(b"Ada" in path.read_bytes() for path in (tmp_path / "run").iterdir())


def test_identifiers_and_free_text_are_left_out_and_the_choice_is_printed(rng, caplog):
    graphs = trees(40)
    n = graphs.node_count
    graphs = having(
        graphs,
        cost=rng.integers(10**6, size=n),
        cluster_id=rng.integers(3, size=n),
        user_id=rng.integers(10**9, size=n),
        row=np.arange(n),
        remark=[f"note {number}" for number in range(n)],
    )
    with caplog.at_level(logging.INFO, "ggen"):
        model = ggen.fit(graphs, model="er")
    assert list(model.sample(3).node_data) == ["cost", "cluster_id"]
    assert "Columns learnt by 'context'" in caplog.text
    assert all(name in caplog.text.split("Not learnt")[1] for name in ("user_id", "row", "remark"))
    assert list(
        ggen.fit(graphs, model="er", options={"columns.learn": "row"}).sample(3).node_data
    ) == ["row"]
    with pytest.raises(ggen.GgenError, match="cost"):
        ggen.fit(graphs, model="er", options={"columns.learn": "cots"})


def test_columns_are_stored_with_the_run_and_leave_the_structure_alone(rng, tmp_path):
    graphs = having(trees(30), x=rng.random(trees(30).node_count))
    first = ggen.fit(graphs, model="er", out=tmp_path / "run").sample(20, seed=3)
    again = ggen.load(tmp_path / "run").sample(20, seed=3)
    bare = ggen.fit(graphs, model="er", options={"columns.learn": "none"}).sample(20, seed=3)
    assert np.array_equal(at(first, "x"), at(again, "x"))
    assert first.has_the_edges_of(bare) and not bare.schema
    with pytest.raises(ggen.GgenError, match="other data"):
        ggen.fit(
            having(graphs, x=at(graphs, "x")[::-1].copy()),
            model="er",
            out=tmp_path / "run",
            resume=True,
        )


def test_a_partial_graph_keeps_its_values(rng):
    whole = ggen.read([nx.path_graph(4)] * 30)
    real = having(having(whole, x=rng.random(120)), "edge", w=rng.random(90))
    partial = having(having(ggen.read([nx.path_graph(2)]), x=[7.0, 8.0]), "edge", w=[9.0])
    spec = plugins().find(ggen.ColumnModelSpec, "context")
    model = spec.build(spec.options(), real.schema)
    sample = model.sample(model.fit(real, rng), with_given_values(whole[:1], partial), rng)
    assert at(sample, "x")[:2].tolist() == [7, 8] and at(sample, "w", "edge")[0] == 9
    assert not np.isnan(at(sample, "x")).any() and not np.isnan(at(sample, "w", "edge")).any()


@pytest.mark.parametrize(
    "graph", [nx.empty_graph(1), nx.cycle_graph(30, nx.DiGraph), nx.path_graph(40)]
)
def test_one_graph_of_any_shape_is_enough(graph, rng):
    graphs = ggen.read([graph])
    for level in ("node", "edge", "graph"):
        if count := len(graphs.graph_of(level)):
            graphs = having(graphs, level, x=rng.random(count), same=np.full(count, 5))
    samples = redrawn(graphs)
    assert samples.schema == graphs.schema and not np.isnan(at(samples, "x")).any()


@pytest.fixture(scope="module")
def scored():
    graphs, rng = trees(500), np.random.default_rng(0)
    leaves = graphs.totals(graphs.degrees == 0)
    columns = {"score": leaves + rng.normal(0, 0.5, 500), "site": rng.choice(["a", "b"], 500)}
    graphs = having(graphs, "graph", **columns, luck=rng.random(500), size=graphs.sizes)
    return ggen.fit(having(graphs, x=rng.random(graphs.node_count)), model="copy")


def test_where_gives_structures_that_earn_the_value(scored):
    samples = scored.sample(100, where=["score>=5.5", "site=b"])
    assert (at(samples, "score", "graph") >= 5.5).all()
    assert set(samples.graph_data["site"].texts()) == {"b"}
    assert (samples.totals(samples.degrees == 0) >= 6).mean() > 0.9
    samples = scored.sample(100, where="score=3")
    assert (at(samples, "score", "graph") == 3).all()
    assert (samples.totals(samples.degrees == 0) == 3).mean() > 0.9
    assert set(scored.sample(50, where="size=6:7").sizes) == {6, 7}
    assert (at(scored.sample(50, where="luck<0.1"), "luck", "graph") < 0.1).all()


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("score", "cannot read"),
        ("scroe>1", "score"),
        ("score>=high", "needs a number"),
        ("score=5:3", "No value"),
        (["score>5", "score<3"], "No value"),
        ("site>a", "categories"),
        ("x>0", "one of nodes"),
        ("score>=1000", "more often"),
    ],
)
def test_a_bad_condition_is_refused_with_its_cause(scored, where, cause):
    with pytest.raises(ggen.GgenError, match=cause):
        scored.sample(5, where=where)


def test_where_follows_parts_that_act_together_cycles_and_categories(rng):
    graphs = [nx.gnp_random_graph(9, 0.3, seed=seed) for seed in range(900)]

    def truths(graph):
        degrees = [degree for _, degree in graph.degree]
        # Neither count says anything about it alone.
        either = (degrees.count(1) >= 2) != (degrees.count(2) >= 3)
        return sum(nx.triangles(graph).values()) // 3, "odd" if either else "even"

    for graph in graphs:
        triangles, kind = truths(graph)
        graph.graph.update(
            cost=triangles + rng.normal(0, 0.4), kind=kind, spare=1000 * (triangles > 3)
        )
    model = ggen.fit(graphs, model="er")
    found = [truths(graph) for graph in model.sample(200, where=["cost>=3.5", "kind=odd"])]
    assert np.mean([triangles >= 4 for triangles, _ in found]) > 0.95
    assert np.mean([kind == "odd" for _, kind in found]) > 0.9
    assert (at(model.sample(50, where="spare>0"), "spare", "graph") > 0).all()


def test_a_total_of_the_nodes_values_needs_no_large_graph(rng):
    graphs = trees(400, most=30)
    x = rng.lognormal(0, 0.7, graphs.node_count)
    graphs = having(having(graphs, x=x), "graph", total=graphs.totals(x))
    samples = ggen.fit(graphs, model="copy").sample(400, where="total>=28")
    assert at(samples, "total", "graph") == pytest.approx(samples.totals(at(samples, "x")))
    real = graphs.sizes[graphs.totals(x) >= 28]
    assert np.mean(samples.sizes < 23) == pytest.approx(np.mean(real < 23), abs=0.12)


def test_a_rare_condition_tunes_a_copy_of_the_generator(rng):
    chains = ggen.read([nx.path_graph(18, nx.DiGraph)] * 1500)
    chains = replace(chains, node_labels=column_of(rng.choice(["a", "b", "c"], chains.node_count)))

    def counts(graphs, label):
        return graphs.totals(np.equal(graphs.node_labels.texts(), label))

    columns = {label: counts(chains, label) + rng.normal(0, 0.1, 1500) for label in "ab"}
    model = ggen.fit(having(chains, "graph", **columns), model="frontier", orderer="topo", steps=60)
    free = model.sample(50, seed=1)
    # One real graph in 8,000 would have as many of both.
    samples, tally = model.sampler(Sampling(200, where=["a>=8.5", "b>=8.5"]), 0).gathered()
    assert min(counts(samples, "a").min(), counts(samples, "b").min()) >= 9 and tally.steered > 150
    assert np.mean(samples.edge_counts == samples.sizes - 1) > 0.9
    assert len(np.unique(samples.node_labels.codes.reshape(200, 18), axis=0)) > 150
    assert model.sample(50, seed=1).node_labels.texts() == free.node_labels.texts()
