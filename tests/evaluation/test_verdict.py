"""The verdict on samples whose faults are known."""

import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import fisher_exact

import ggen
from ggen.cli import main
from ggen.evaluation import Finding, Quantity, Scorer
from ggen.evaluation.evidence import beyond_chance, chance_of_excess, contrasts
from ggen.graphs import Labels


def pipelines(count, seed, widths=(3, 30), stages=("map", "sort")):
    """Workflows that fan out into chains of stages and join again, with run times."""
    rng, graphs = np.random.default_rng(seed), []
    for width in rng.integers(*widths, count):
        graph = nx.DiGraph()
        for lane in range(width):
            nx.add_path(graph, ["split", *(f"{stage} {lane}" for stage in stages), "join"])
        for node, values in graph.nodes.items():
            values.update(label=node.split()[0], runtime=rng.lognormal())
        graphs.append(graph)
    return graphs


def two_mode(count, seed):
    return [
        nx.Graph(nx.bipartite.random_graph(7, 8, 0.5, seed * 1000 + index).edges)
        for index in range(count)
    ]


@pytest.fixture(scope="module")
def workflows():
    return Scorer(pipelines(3, 1), train=pipelines(12, 2))


def test_fresh_graphs_are_close(random_graphs):
    graphs = ggen.read(random_graphs(400, labelled=True))
    deals = (np.random.default_rng(seed).permutation(400)[:90] for seed in range(20))
    results = [ggen.evaluate(graphs[d[:30]], graphs[d[30:60]], train=graphs[d[60:]]) for d in deals]
    close = [each for each in results if each.verdict.level == "close"]
    assert len(close) >= 19
    assert not any(each.verdict.reasons for each in close)
    assert not any(score.differs for each in close for score in each.metrics.values())


def test_few_test_graphs_get_the_help_of_the_training_graphs(workflows):
    verdict = workflows.score(pipelines(20, 3)).verdict
    assert verdict.level == "close"
    assert "3 reference graphs" in verdict.basis and "12 training graphs" in verdict.basis


def test_a_reason_is_a_plain_quantity_and_its_row_is_marked(workflows):
    result = workflows.score(pipelines(20, 3, stages=("map", "sort", "pack")))
    assert "depth: 4 for the real 3." in result.verdict.reasons
    assert result["depth"].differs and not result["sources"].differs
    assert any(line.split()[:2] == ["depth", "*"] for line in str(result).splitlines())


@pytest.mark.parametrize("protocol", ["standard", "gran"])
def test_a_quarter_break_a_learnt_rule(protocol):
    samples = pipelines(20, 3)
    for graph in samples[::4]:
        graph.add_edge("map 0", "sort 1")
    result = ggen.evaluate(pipelines(3, 1), samples, train=pipelines(12, 2), protocol=protocol)
    assert result.verdict.level == "differs"
    assert result.verdict.reasons[0].startswith("25% break the learnt rule that each '")


@pytest.mark.parametrize("protocol", ["standard", "graphrnn"])
def test_a_third_have_lost_bipartiteness(protocol):
    samples = two_mode(30, 2)
    for graph in samples[::3]:
        graph.add_edge(*list(graph[max(graph, key=graph.degree)])[:2])
    verdict = ggen.evaluate(two_mode(15, 1), samples, protocol=protocol).verdict
    assert verdict.level == "differs"
    assert verdict.reasons[0] == "33% are not bipartite; every real graph is."


def test_copies_are_copies_however_they_are_numbered(random_graphs):
    train = random_graphs(40, 1)
    copies = [nx.relabel_nodes(graph, lambda node: -node) for graph in train[:20]]
    for reference in (random_graphs(20, 2), train):
        verdict = ggen.evaluate(reference, copies, train=train).verdict
        assert verdict.level == "copies"
        assert verdict.reasons[0] == "100% repeat a training graph; of real unseen graphs, 0% do."
    assert "cannot be found" in ggen.evaluate(random_graphs(20, 2), copies).verdict.basis


def test_among_few_shapes_only_the_values_show_a_copy():
    train = pipelines(20, 1, widths=(3, 5))
    scorer = Scorer(pipelines(10, 2, widths=(3, 5)), train=train)
    fresh = scorer.score(pipelines(20, 3, widths=(3, 5)))
    assert fresh["novelty"].value == 0 and fresh.verdict.level == "close"
    verdict = scorer.score(train).verdict
    assert verdict.level == "copies" and "with all its values" in verdict.reasons[0]


def test_values_are_named_in_their_own_units(workflows):
    samples = ggen.read(pipelines(20, 3))
    times = samples.node_data["runtime"]
    slow = replace(samples, node_data={"runtime": replace(times, values=times.values * 100)})
    reason = workflows.score(slow).verdict.reasons
    [[ours, theirs]] = [
        each.rstrip(".").split(": ")[1].split(" for the real ")
        for each in reason
        if each.startswith("mean runtime of nodes")
    ]
    assert float(ours) / float(theirs) == pytest.approx(100, rel=0.3)


def test_swapped_classes_are_named_by_a_quantity_within_a_class(random_graphs):
    def classed(seed, names):
        halves = [random_graphs(25, seed + half, density=0.2 + half / 2) for half in (0, 1)]
        return replace(ggen.read(halves[0] + halves[1]), classes=Labels.of(np.repeat(names, 25)))

    result = ggen.evaluate(classed(0, ["thin", "dense"]), classed(2, ["dense", "thin"]))
    assert ", in the class '" in result.verdict.reasons[0]
    assert result["class-structure"].differs and not result["classes"].differs


def test_a_collapse_onto_a_few_new_graphs(random_graphs):
    result = ggen.evaluate(random_graphs(30, 1), random_graphs(3, 2) * 10)
    assert "90% repeat another" in result.verdict.reasons[0] and result["uniqueness"].differs


def test_too_few_graphs_are_unknown_unless_plainly_wrong():
    verdict = ggen.evaluate(pipelines(3, 1), pipelines(3, 2)).verdict
    assert verdict.level == "unknown" and "too few" in verdict.reasons[0]
    deep = pipelines(3, 2, stages=("map", "sort", "pack", "ship"))
    assert "depth: 5 for the real 3." in ggen.evaluate(pipelines(3, 1), deep).verdict.reasons


def test_samples_like_the_reference_are_not_blamed_for_other_training_graphs():
    reference, samples = (pipelines(count, count, widths=(60, 80)) for count in (5, 15))
    assert ggen.evaluate(reference, samples, train=pipelines(30, 3)).verdict.level == "close"


def test_with_nothing_held_out_the_training_graphs_stand_in():
    train = ggen.read(pipelines(8, 1))
    scorer = Scorer(train, train=train)
    result = scorer.score(pipelines(20, 2))
    assert result.verdict.level == "unknown" and "no others are held out" in result.verdict.basis
    assert result["degree"].floor is result["novelty"].floor is None
    assert scorer.score(train).verdict.level == "copies"


def test_other_sizes_count_only_if_nobody_asked_for_them(workflows):
    large = pipelines(10, 3, widths=(80, 90))
    assert workflows.score(large).verdict.reasons[0].startswith("nodes: ")
    assert workflows.score(large, sizes_asked=True).verdict.level == "unknown"
    deep = pipelines(10, 3, widths=(80, 90), stages=("map", "sort", "pack"))
    assert "depth: 4 for the real 3." in workflows.score(deep, sizes_asked=True).verdict.reasons


def test_a_size_that_was_asked_for_is_judged_by_real_graphs_of_that_size():
    scorer, samples = Scorer(pipelines(80, 1, widths=(3, 8))), pipelines(40, 2, widths=(7, 8))
    assert scorer.score(samples).verdict.level == "differs"
    verdict = scorer.score(samples, sizes_asked=True).verdict
    assert verdict.level == "close" and "with the sizes of the samples" in verdict.basis


def test_one_network():
    def world(nodes, seed, rewired=0.1):
        return nx.connected_watts_strogatz_graph(nodes, 6, rewired, seed=seed)

    scorer = Scorer([world(400, 0)])
    assert scorer.score([world(400, 1), world(400, 2)]).verdict.level == "close"
    assert scorer.score([world(400, 0)]).verdict.level == "copies"
    assert scorer.score([world(900, 1)], sizes_asked=True).verdict.level == "close"
    result = scorer.score([world(400, 1, rewired=0.9)])
    assert result["mean-clustering"].differs and not result["edges"].differs
    assert ggen.evaluate([world(20, 0)], [world(20, 1)]).verdict.level == "unknown"


def test_what_random_graphs_pass_too_is_not_validity():
    tiny = [nx.DiGraph(list(nx.gnm_random_graph(6, 7, seed).edges)) for seed in range(60)]
    assert all(map(nx.is_planar, tiny))
    checks = ggen.evaluate(tiny[:30], tiny[30:])["validity"].settings["checks"]
    assert checks == ["connected", "acyclic"]
    planar = ggen.read("planar", options={"graphs": 8})
    assert "planar" in ggen.evaluate(planar[:4], planar[4:])["validity"].settings["checks"]


def test_the_command_opens_with_the_verdict(tmp_path, random_graphs):
    paths = [str(tmp_path / name) for name in ("real.g6", "dense.g6")]
    for path, density in zip(paths, (0.3, 0.7), strict=True):
        ggen.write(random_graphs(20, density=density), path)
    runner = CliRunner()
    assert runner.invoke(main, ["evaluate", *paths]).stdout.startswith("Verdict: differs.")
    stored = json.loads(runner.invoke(main, ["evaluate", *paths, "--json"]).stdout)
    assert (
        stored["verdict"].keys() == {"level", "reasons"} and stored["metrics"]["edges"]["differs"]
    )


def test_reprs_are_short_and_labels_stay_text(workflows):
    result = workflows.score(pipelines(10, 3, stages=("<script>\x1b", "sort")))
    assert repr(result) == "<Evaluation: differs; 10 generated, 3 reference; protocol standard>"
    assert any("<script>" in reason for reason in result.verdict.reasons)
    page = result._repr_html_()
    assert "&lt;script&gt;" in page and "<script>" not in page and "\x1b" not in page + str(result)


@pytest.mark.parametrize("counts", [(0, 5, 0, 9), (3, 10, 1, 40), (50, 60, 700, 900), (4, 4, 0, 1)])
def test_the_chance_of_an_excess_is_fishers(counts):
    ours, count, theirs, total = counts
    expected = fisher_exact([[ours, count - ours], [theirs, total - theirs]], "greater").pvalue
    sides = np.arange(count) < ours, np.arange(total) < theirs
    assert chance_of_excess(*sides) == pytest.approx(expected)


def test_false_alarms_are_bounded_over_all_quantities_together():
    """Rare values in unequal sets are what a normal approximation gets wrong."""
    rng, is_real = np.random.default_rng(0), np.arange(70) < 10

    def alarms():
        columns = [*rng.normal(size=(10, 70)), *(rng.random((10, 70)) < 0.03) * 1.0]
        found = [c for values in columns for c in contrasts(Quantity("", values), is_real)]
        return beyond_chance(found, rng).any()

    assert sum(alarms() for _ in range(200)) <= 6


def test_a_spread_that_is_too_narrow():
    real, samples = np.random.default_rng(0).normal(size=(2, 200))
    assert Finding.between("weight", real, samples) is None
    assert "most samples have" in Finding.between("weight", real, samples / 5).sentence
