"""ggen as Python users meet it: messages, progress, reprs and pictures."""

import pickle
import re

import networkx as nx
import pytest

import ggen
from ggen import GgenError, GgenWarning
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
