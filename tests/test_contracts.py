"""Every built-in keeps the contract, and each check catches a plugin that does not."""

import random
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import ggen
from ggen import facts, testing
from ggen.registry import Entry, plugins
from ggen.specs.data import Format
from ggen.testing.general import light_import_test


@pytest.mark.parametrize("case", testing.cases("ggen-toolkit"), ids=str)
def test_built_ins_keep_the_contract(case):
    case.run()


def like(kind, name, /, **changes):
    return replace(plugins().find(kind, name), **{"name": "broken", **changes})


def overriding(kind, name, method, replacement):
    """A built-in in which `replacement(original, *arguments)` takes the place of one method."""
    spec = plugins().find(kind, name)

    class Proxy:
        def __init__(self, *arguments):
            self.inner = spec.build(*arguments)

        def __getattr__(self, attribute):
            found = getattr(self.inner, attribute)
            return (lambda *a: replacement(found, *a)) if attribute == method else found

    return like(kind, name, build=Proxy)


class Undescribed(ggen.Options, frozen=True):
    size: int = 1


class Undefaulted(ggen.Options, frozen=True):
    size: int


def one_too_few(sample, weights, request, rng):
    return sample(weights, request, rng)[1:]


def unseeded(sample, weights, request, rng):
    return sample(weights, request, np.random.default_rng())


def edgeless(decode, sequences):
    return decode({**sequences, "rows": 0 * sequences["rows"]})


def lossy_format(options):
    return Format(lambda source: [nx.path_graph(2)], lambda batches, target: target.write_text("x"))


def shuffled_nodes(graph, rng):
    return random.sample(list(graph), len(graph))


BROKEN = {
    "has-its-own-name": like(ggen.OrdererSpec, "bfs", name="dfs"),
    "is-described": like(ggen.OrdererSpec, "random", options=Undescribed),
    "options-can-be-stored": like(ggen.OrdererSpec, "random", options=Undefaulted),
    "lists-every-node-once": ggen.networkx_orderer("broken", lambda g, rng: [0] * len(g)),
    "orders-by-its-seed": ggen.networkx_orderer("broken", shuffled_nodes),
    "decodes-what-it-encodes": overriding(ggen.CodecSpec, "band", "decode", edgeless),
    "samples-what-is-asked": overriding(ggen.BaselineSpec, "er", "sample", one_too_few),
    "repeats-from-its-seed-and-its-weights": overriding(
        ggen.BaselineSpec, "er", "sample", unseeded
    ),
    "scores-each-graph-by-itself": overriding(
        ggen.ModelSpec, "graphrnn-s", "nll", lambda nll, w, s: nll(w, s) + s["sizes"].max()
    ),
    "describes-every-graph": ggen.networkx_metric("broken", lambda g: np.inf if len(g) < 2 else 1),
    "ignores-numbering-and-batch": ggen.networkx_metric(
        "broken", lambda g: [d for _, d in g.degree]
    ),
    "gives-a-finite-score": like(
        ggen.ScoreSpec, "novelty", build=lambda _: lambda trial: ggen.evaluation.Score(np.nan)
    ),
    "has-rows-that-work": ggen.ProtocolSpec(
        name="broken", summary="x", rows=[ggen.ProtocolRow("no")]
    ),
    "gives-what-it-declares": ggen.networkx_dataset(
        "broken", lambda rng: [nx.empty_graph(2)], gives=(facts.CONNECTED,)
    ),
    "reads-what-it-writes": ggen.FormatSpec(name="broken", summary="x", build=lossy_format),
    "refuses-nonsense-clearly": ggen.FormatSpec(
        name="broken", summary="x", build=lambda _: Format(lambda source: int(source.data))
    ),
}


@pytest.mark.parametrize("check", [check.name for check in testing.CHECKS])
def test_each_check_catches_a_broken_plugin(check, monkeypatch):
    spec = BROKEN[check]
    monkeypatch.setattr(plugins(), "entries", [*plugins().entries, Entry(spec, "test", "test")])
    (case,) = (case for case in testing.cases_of(spec) if case.check == check)
    with pytest.raises((testing.BreachError, ggen.GgenError, TypeError, ValueError)):
        case.run()


def test_a_false_promise_of_a_topological_order_is_caught(monkeypatch):
    spec = like(ggen.OrdererSpec, "random", needs=(facts.ACYCLIC,), gives=(facts.TRIANGULAR,))
    monkeypatch.setattr(plugins(), "entries", [*plugins().entries, Entry(spec, "test", "test")])
    with pytest.raises(ggen.GgenError, match="not topological"):
        ggen.fit("citation-dag", orderer="broken", steps=1)


def test_a_heavy_import_is_caught():
    with pytest.raises(testing.BreachError, match="imports numpy"):
        light_import_test("numpy")()


def test_check_plugin_reports_on_a_file(cli, monkeypatch):
    for name in ("entries", "files"):
        monkeypatch.setattr(plugins(), name, list(getattr(plugins(), name)))
    Path("mine.py").write_text(
        "import ggen\n@ggen.hookimpl\ndef ggen_metrics():\n"
        "    yield ggen.networkx_metric('first-degree', lambda graph: graph.degree[0])\n"
        "    yield ggen.networkx_check('even', lambda graph: len(graph) % 2 == 0)\n"
    )
    report = cli("check-plugin", "mine.py", fails=True).stdout
    assert (
        "FAILED metric first-degree: ignores-numbering" in report and "9 passed, 1 failed" in report
    )
    assert "Did you mean 'ggen-toolkit'" in cli("check-plugin", "ggen-tolkit", fails=True).stderr
