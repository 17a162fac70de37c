"""ggen as Python users meet it: messages, progress, reprs and pictures."""

import base64
import io
import logging
import pickle
import re
import sys
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure

import ggen
from ggen import GgenError, GgenWarning
from ggen.generation.arguments import Recipe
from ggen.generation.setup import Setup
from ggen.support import warn


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Give --force, or another --out.", "Give force=True, or another out=."),
        ("Give --format adjlist; or --format is lost", 'Give format="adjlist"; or format= is lost'),
        ("--encoding names another.", "encoding= names another."),
        ("Give --seed 12 to repeat (--undirected)", "Give seed=12 to repeat (directed=False)"),
        ("Add --metric +orbit.", 'Add metrics=["+orbit"].'),
        ("No value meets --where a>=0.5.", 'No value meets where="a>=0.5".'),
        (
            "Give -o model.width=8 -o data.x=true.",
            'Give options={"model.width": 8, "data.x": True}.',
        ),
        ("Use `ggen fit` and --class.", "Use `ggen.fit` and graph_class=."),
        ("The graphs' label 'it's --force' needs --lossy", None),
        ("a--force, --force.csv, --forced, --nthreads 1 and a -- b need --lossy", None),
    ],
)
def test_a_plugins_messages_name_keywords(written, shown, caplog):
    shown = shown or written.replace("--lossy", "lossy=True")
    warn(written)
    assert str(GgenError(written)) == caplog.messages[0] == shown
    assert str(pickle.loads(pickle.dumps(GgenError(written)))) == shown


@pytest.mark.parametrize("name", ["a --force b.g6", "x -o data.cut=ego y.g6", "new --nodes 3/a.g6"])
def test_a_users_path_is_not_respelt(name, cli):
    ggen.write(nx.path_graph(3), name)
    with pytest.raises(GgenError, match=f"^{re.escape(name)} already .* give force=True.$"):
        ggen.write(nx.path_graph(3), name)
    assert "give --force." in cli("convert", "grid-small", name, fails=True).stderr


def test_a_users_label_is_not_respelt():
    graphs = [nx.path_graph(3), nx.path_graph(4)]
    for graph, name in zip(graphs, ("--force", "b --lossy"), strict=True):
        graph.graph["class"] = name
    with pytest.raises(GgenError, match="Choices: '--force', 'b --lossy'"):
        ggen.fit(graphs, model="copy").sample(graph_class="other")


def test_advice_can_be_pasted_into_any_call(tmp_path):
    (path := tmp_path / "club.edges").write_text(
        "".join(f"n{u} n{v}\n" for u, v in nx.karate_club_graph().edges)
    )
    with pytest.warns(GgenWarning, match="directed=True changes") as caught:
        ggen.read(path)
    assert caught[0].filename == __file__
    options = {"data.cut": "walk"}
    assert len(ggen.read(path, directed=False, options=options)) > 1
    assert ggen.fit(path, model="copy", directed=False, options=options).record.data.graphs > 1


def loaded_path(size, load):
    graph = nx.path_graph(size)
    nx.set_node_attributes(graph, {node: load + node / 7 for node in graph}, "<b>load")
    return graph


@pytest.fixture(scope="module")
def model():
    return ggen.fit([loaded_path(4 + n % 9, n / 3) for n in range(30)], model="copy")


def test_a_function_is_required_alone_or_among_names(model):
    def is_even(graph):
        return len(graph) % 2 == 0

    assert set(model.sample(60, require=is_even).sizes) == {4, 6, 8, 10, 12}
    mixed = ["tree,planar", is_even, lambda graph: nx.diameter(graph) > 6]
    assert set(model.sample(40, require=mixed).sizes) == {8, 10, 12}


def test_a_required_function_sees_the_columns_that_the_samples_keep(model):
    def is_heavy(graph):
        return graph.nodes[0]["<b>load"] > 5

    assert all(map(is_heavy, model.sample(20, require=is_heavy)))
    assert not all(map(is_heavy, model.sample(20)))


def test_the_automatic_checks_hold_beside_a_function():
    sparse = ggen.fit([nx.cycle_graph(9)] * 3, model="er")
    assert all(map(nx.is_connected, sparse.sample(30, require=lambda graph: True)))
    assert not all(map(nx.is_connected, sparse.sample(30, require=["none", lambda graph: True])))


@pytest.mark.parametrize(
    ("require", "message"),
    [
        (nx.check_planarity, "check_planarity must give True or False"),
        (nx.is_directed, "Only 0 of .* accepted by is_directed"),
        ([3], "require= takes names of checks and functions, not '3'"),
    ],
)
def test_a_requirement_that_cannot_work_is_refused(model, require, message):
    with pytest.raises(GgenError, match=message):
        model.sample(2, require=require)


def test_a_function_that_a_baseline_cannot_answer_leaves_it_out(caplog):
    graphs = [nx.cycle_graph(size) for size in range(4, 24)]
    for graph in graphs:
        nx.set_node_attributes(graph, "ab"[len(graph) % 2], "label")

    def is_a(graph):
        return graph.nodes[0]["label"] == "a"

    run = ggen.run(graphs, model="copy", require=is_a, count=8, metrics=["nodes"])
    assert all(map(is_a, run.samples)) and not run.baselines
    assert "'er' is left out: require= raised KeyError('label')" in caplog.text


def test_a_misspelt_keyword_gets_a_suggestion(model):
    with pytest.raises(TypeError, match=r"keyword 'node'\. Did you mean 'nodes'"):
        model.sample(node=5)
    with pytest.raises(TypeError, match="Did you mean 'steps'"):
        ggen.fit("grid-small", step=5)


def test_the_choice_for_one_network_gives_its_reason(caplog):
    caplog.set_level("INFO", "ggen")
    Setup(Recipe(nx.karate_club_graph()), hold_out_test=False).announce()
    assert "Model: 'lookalike', since the data is one network" in caplog.text


def test_sizes_can_be_a_multiple_of_the_mean():
    model = ggen.fit([nx.cycle_graph(size) for size in (10, 20, 30)], model="er")
    assert set(model.sample(200, nodes="2.5x", require="none").sizes) <= set(range(45, 56))
    one = ggen.fit(nx.cycle_graph(30), model="er")
    assert set(one.sample(nodes="3x", require="none").sizes) == {90}


@pytest.fixture
def stepping(install):
    class Stepping:
        def fit(self, job):
            job.iterate(lambda rng: None, dict)
            return {"nothing": np.zeros(1)}

    spec = ggen.GeneratorSpec(
        name="stepping", summary="", build=lambda *_: Stepping(), training=ggen.TrainingOptions()
    )
    install(spec)
    return lambda: ggen.fit([nx.path_graph(3)] * 2, model="stepping", steps=7)


def test_fitting_shows_progress_only_to_whoever_watches(stepping, monkeypatch, caplog):
    monkeypatch.setattr(sys, "stderr", screen := io.StringIO())
    monkeypatch.setenv("TERM", "xterm")
    stepping()
    assert not screen.getvalue()
    screen.isatty = lambda: True
    with caplog.at_level(logging.WARNING, "ggen"):
        stepping()
    assert not screen.getvalue()
    stepping()
    assert "100%" in screen.getvalue() and "Training: step 7" in screen.getvalue()


def test_a_notebook_gets_one_bar_that_is_updated(stepping, monkeypatch):
    outputs = []

    def display(content, **_):
        outputs.append(own := dict(content))
        return SimpleNamespace(update=lambda content, raw: own.update(content))

    shell = SimpleNamespace(kernel=None)
    ipython = SimpleNamespace(get_ipython=lambda: shell, display=SimpleNamespace(display=display))
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    stepping()
    assert [output["text/plain"] for output in outputs] == ["100% Training: step 7"]


def test_what_users_get_back_has_a_short_repr_and_safe_html(model):
    samples = model.sample(3)
    for each in (model, samples, model.record, model.record.split):
        assert len(repr(each)) < 100
    for each in (model, samples):
        assert "&lt;b&gt;load" in each._repr_html_() and "<b>" not in each._repr_html_()
    assert base64.b64encode(b"\x89PNG\r\n").decode() in samples._repr_html_()
    for undrawn in (samples[:0], ggen.read(nx.path_graph(5000))):
        assert "<img" not in undrawn._repr_html_()


def test_draw_gives_a_figure_with_or_without_a_file(tmp_path):
    figure = ggen.draw([nx.path_graph(4), nx.star_graph(4)])
    assert isinstance(figure, Figure) and len(figure.axes) == 2
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert ggen.draw(nx.path_graph(4), tmp_path / "a.svg").axes and (tmp_path / "a.svg").exists()
