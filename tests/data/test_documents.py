"""JSON, XML, GML and DOT as other programs write them."""

import json
import re
import shutil
import subprocess

import networkx as nx
import pytest

import ggen
from ggen import GgenError
from strategies import content

PATHS = {
    "upper.jsonl": '{"N": 3, "Directed": true, "Edges": [[0, 1], [1, 2]], "names": ["a","b","c"]}',
    "loose.jsonl": '// c\n{"n":3.0,"directed":"true","edges":[["0",1.0,0.5],[1,2]],'
    '"names":["a","b","c"]},',
    "array.jsonl": '[\n{"n": 3, "directed": true, "edges": [[0,1],[1,2]], "names": ["a","b","c"]}]',
    "pairs.json": '{"directed": true, "edges": [["a", "b"], ["b", "c"]]}',
    "upper.json": '{"Directed": true, "Nodes": [{"ID": "a"}, {"ID": "b"}, {"ID": "c"}], "Links": '
    '[{"Source": "a", "Target": "b", "weight": NaN}, {"Source": "b", "Target": "c"}]}',
    "d3.json": '{"directed": true, "nodes": [{"id": "a"}, {"id": "b"}, {"id": "c"}], "links": '
    '[{"source": 0, "target": 1}, {"source": 1, "target": 2}]}',
    "jgf.json": '{"graph": {"directed": true, "nodes": {"a": {}, "b": {}, "c": {}}, "edges": '
    '[{"source": "a", "target": "b"}, {"source": "b", "target": "c"}]}}',
    "flags.json": '[{"from": "a", "to": "b", "directed": true}, {"from": "b", "to": "c"}]',
    "nested.graphml": '<g:graphml xmlns:g="x"><g:graph edgedefault="Directed">'
    '<g:edge source="b" target="c"/><g:node id="a"><g:graph edgedefault="directed"><g:node id="b"/>'
    '<g:edge source="a" target="b"/></g:graph></g:node><g:node id="c"/></g:graph></g:graphml>',
    "own.gexf": '<gexf><graph><nodes><node id="a"/><node id="b"/><node '
    'id="c"/></nodes><edges><edge '
    'source="a" target="b" type="directed"/><edge source="b" target="c" type="directed"/></edges>'
    "</graph></gexf>",
    "yed.gml": 'Creator "yFiles"\n# c\ngraph\n[ directed 1 node [ id 7 label "a" graphics [ x '
    "-1.5 ] ] "
    'node [ id 8 label "b" ] node [ id 9 label "c" ] edge [ source 7 target 8 ] '
    "edge [ source 8 target 9 ] ]",
    "marks.dot": '/* c */ strict DiGraph "x" { rankdir=LR\n# c\n a:p:n -> {"b"} '
    "[label=<<b>x</b>>, w=-.5]"
    ' // c -> a\n subgraph s { edge [k=v; l="]"] "" + "b" -> c } }',
}


@pytest.mark.parametrize("name", PATHS)
def test_dialects_of_one_path(name, read_text, named_edges):
    graphs = read_text(name, PATHS[name])
    assert (named_edges(graphs), graphs.node_count) == (["a>b", "b>c"], 3)


def _json(export):
    return lambda graph, path: path.write_text(json.dumps(export(graph)))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("graphml", nx.write_graphml_xml),
        ("gexf", nx.write_gexf),
        ("gml", nx.write_gml),
        ("json", _json(lambda graph: nx.node_link_data(graph, edges="edges"))),
        ("json", _json(nx.adjacency_data)),
        ("cyjs", _json(nx.cytoscape_data)),
    ],
)
def test_named_attributes_of_networkx_files(suffix, write, directed, tmp_path, notes):
    graph = nx.relabel_nodes(nx.gnp_random_graph(9, 0.3, 2, directed), lambda node: f"né{node}")
    expected = graph.copy()
    for view, wanted in ((graph.nodes, expected.nodes), (graph.edges, expected.edges)):
        for number, key in enumerate(view):
            view[key]["Kind_of"], wanted[key]["label"] = number % 3, str(number % 3)
    write(graph, path := tmp_path / f"g.{suffix}")
    assert ggen.read(path).node_labels is None
    assert "kind_of" in map(str.lower, ggen.read(path).edge_data)
    found = ggen.read(path, options={"node_label": "kind_of", "edge_label": "Kind_of"})
    assert content(found.with_columns()[0]) == content(expected)
    assert "removed" not in notes.text
    with pytest.raises(GgenError, match=r"(?i)no attribute 'colour'.*kind_of"):
        ggen.read(path, options={"node_label": "colour"})


def test_dot_defaults_have_the_scope_of_their_subgraph(read_text):
    text = "graph { kind=g; a; { node [op=x] b; a; c [op=y] } d; {a b} -- {c d} }"
    graph = read_text("g.dot", text, node_label="op", graph_class="kind")[0]
    assert dict(graph.nodes(data="label")) == {"a": "", "b": "x", "c": "y", "d": ""}
    assert (graph.number_of_edges(), graph.graph["class"]) == (4, "g")


def test_graphml_defaults_and_mixed_edges(read_text, named_edges):
    text = """<graphml><key id="k" for="node" attr.name="op"><default>add</default></key>
    <graph edgedefault="undirected"><node id="a"/><node id="b"><data key="k">mul</data></node>
    <node id="c"/><edge source="a" target="b"/><edge source="b" target="c" directed="true"/>
    </graph></graphml>"""
    graphs = read_text("g.graphml", text, node_label="op")
    assert graphs.node_labels.texts() == ["add", "mul", "add"]
    assert named_edges(graphs) == ["a>b", "b>a", "b>c"]


def test_xml_follows_its_declared_encoding(read_text):
    text = (
        '<?xml version="1.0" encoding="Shift_JIS"?><graphml><graph><node '
        'id="東京"/></graph></graphml>'
    )
    assert list(read_text("g.graphml", text.encode("shift_jis"))[0]) == ["東京"]


def values(graphs, level):
    return {name: column.tolist() for name, column in graphs.columns(level).items()}


COLUMNS = {
    "n": 3,
    "edges": [[0, 1], [1, 2]],
    "names": ["Zoë", "<b>", "a b"],
    "node_data": {
        "Size": [1, None, 2**40],
        "time": [1e-7, 2.0, 1e22],
        "done": [True, False, None],
        "label": ["x", 'a "b" & c', "x"],
        "code": ["007", "1", "2"],
    },
    "edge_data": {"weight": [0.0, 2.5], "Source": ["p", None], "at": [[1.5, 2.0], [3.0, 4.0]]},
}
NETWORKX_READS = {
    "graphml": nx.read_graphml,
    "gexf": nx.read_gexf,
    "gml": lambda path: nx.read_gml(path, label="node_name"),
    "json": lambda path: nx.node_link_graph(json.loads(path.read_bytes()), edges="edges"),
}


@pytest.mark.parametrize("suffix", NETWORKX_READS)
def test_networkx_and_ggen_read_the_columns_that_were_written(suffix, read_text, tmp_path):
    own = {} if suffix == "gexf" else {"accuracy": 0.74, "graph_id": "first run"}
    graphs = read_text("g.jsonl", json.dumps(COLUMNS | {"graph_data": own}))
    ggen.write(graphs, path := tmp_path / f"out.{suffix}")
    theirs, ours = NETWORKX_READS[suffix](path), ggen.read(path)
    items = {
        "node": [theirs.nodes[name] for name in COLUMNS["names"]],
        "edge": [theirs.edges["Zoë", "<b>"], theirs.edges["<b>", "a b"]],
        "graph": [theirs.graph],
    }
    for level, records in items.items():
        assert values(ours, level) == values(graphs, level)
        for name, expected in values(graphs, level).items():
            found = [record.get(name) for record in records]
            if name == "at" and suffix in ("graphml", "gexf"):
                found = list(map(json.loads, found))
            assert found == expected, name
    assert set(ours.schema) == set(graphs.schema)
    assert ours.names.tolist() == COLUMNS["names"]


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("graphml", nx.write_graphml_xml),
        ("gexf", nx.write_gexf),
        ("gml", nx.write_gml),
        ("json", _json(lambda graph: nx.node_link_data(graph, edges="links"))),
        ("json", _json(nx.adjacency_data)),
        ("cyjs", _json(nx.cytoscape_data)),
    ],
)
def test_types_in_networkx_files(suffix, write, tmp_path):
    graph = nx.Graph([("a", "b", {"weight": 2.5}), ("b", "c", {"weight": 3.0})])
    columns = {"Zip": ["1", "2", None], "bytes": [1, 2**40, 3], "time": [0.5, None, 1e-9]}
    for name, column in columns.items():
        nx.set_node_attributes(graph, {n: v for n, v in zip(graph, column, strict=True) if v}, name)
    write(graph, path := tmp_path / f"g.{suffix}")
    found = ggen.read(path)
    assert (values(found, "node"), values(found, "graph")) == (columns, {})
    assert values(found, "edge") == {"weight": [2.5, 3.0]}


@pytest.mark.parametrize("names", [None, ["b", "a"]])
@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml"])
def test_several_graphs_share_no_id_and_keep_their_names(suffix, names, tmp_path):
    graphs = ggen.read([nx.path_graph(names or 2)] * 3)
    ggen.write(graphs, path := tmp_path / f"out.{suffix}")
    ids = re.findall(r'(?:<node id=|node \[ id )("[^"]*"|\d+)', path.read_text())
    assert len(set(ids)) == len(ids) == 6
    found = ggen.read(path)
    assert (list(found.node_names()), found.schema) == (list(graphs.node_names()), ())


@pytest.mark.parametrize(
    ("suffix", "name"), [("json", "id"), ("gml", "id"), ("gml", "run time"), ("gml", "é")]
)
def test_a_column_whose_name_cannot_be_written_is_a_loss(suffix, name, read_text, tmp_path):
    graphs = read_text("g.jsonl", json.dumps({"n": 1, "edges": [], "node_data": {name: [5]}}))
    with pytest.raises(GgenError, match=f"{name}.*lossy=True"):
        ggen.write(graphs, tmp_path / f"out.{suffix}")
    ggen.write(graphs, tmp_path / f"out.{suffix}", lossy=True)
    assert list(ggen.read(tmp_path / f"out.{suffix}")[0].nodes(data=True)) == [(0, {})]


def test_graphml_types_defaults_ports_and_identifiers(read_text):
    text = """<graphml><key id="k" attr.name="size" attr.type="double"><default>1</default></key>
    <key id="z" for="node" attr.name="zip" attr.type="string"/>
    <key id="b" for="node" attr.name="node_label" attr.type="boolean"><default>0</default></key>
    <graph id="run 1" edgedefault="directed">
    <node id="a"><data key="z">12</data><port name="p"><data key="k">9</data></port></node>
    <node id="b"><data key="k"> 2 </data><data key="b">False</data></node>
    <node id="c"><data key="b"> true </data></node>
    <edge source="a" sourceport="p" target="b"/></graph></graphml>"""
    graphs = read_text("g.graphml", text)
    assert values(graphs, "node") == {
        "node_label": ["false", "false", "true"],
        "size": [1, 2, 1],
        "zip": ["12", None, None],
    }
    assert graphs.node_data["size"].kind == "real"
    assert values(graphs, "graph") == {"size": [1], "graph_id": ["run 1"]}


def test_gexf_as_gephi_writes_it(read_text, named_edges):
    text = """<gexf xmlns:viz="v"><graph defaultedgetype="directed"><attributes class="node">
    <attribute id="0" title="at" type="listinteger"/></attributes><nodes>
    <node id="a" label="a"><attvalues><attvalue for="0" value="[1, 2]"/></attvalues>
    <viz:position x="-1.5" y="2"/></node><node id="b" label="b"/><node id="c" label="c"/></nodes>
    <edges><edge source="a" target="b" type="mutual" weight="2.5"/><edge source="b" target="c"/>
    </edges></graph></gexf>"""
    graphs = read_text("g.gexf", text)
    assert named_edges(graphs) == ["a>b", "b>a", "b>c"]
    assert values(graphs, "edge") == {"weight": [2.5, 2.5, 1]}
    assert {k: v[0] for k, v in values(graphs, "node").items()} == {"at": [1, 2], "x": -1.5, "y": 2}


def test_gml_lists(read_text):
    text = """graph [ node [ ID 1 graphics [ x +1.5 ] at 1 at 2 one "_networkx_list_start" one 3 ]
    node [ id 2 graphics [ x NAN node [ y 2 ] ] ] ]"""
    assert values(read_text("g.gml", text), "node") == {
        "graphics_x": [1.5, None],
        "at": [[1, 2], None],
        "one": [[3], None],
        "graphics_node_y": [None, 2],
    }


def test_gml_labels_that_name_the_nodes_can_be_the_labels_too(read_text):
    text = 'graph [ node [ id 1 label "b" ] node [ id 2 label "a" ] ]'
    assert values(read_text("g.gml", text, node_label="label"), "node") == {
        "node_label": ["b", "a"]
    }


def test_json_graph_format_and_cytoscape_elements(read_text, named_edges):
    nodes = {"a": {"metadata": {"size": 1}}, "b": {}}
    graph = {"id": "g", "nodes": nodes, "edges": [{"source": "b", "target": "a", "relation": "r"}]}
    graphs = read_text("g.json", json.dumps({"graphs": [graph, {"nodes": {}}]}))
    assert (named_edges(graphs), values(graphs, "graph")) == (["b>a"], {"graph_id": ["g", None]})
    assert values(graphs, "node") | values(graphs, "edge") == {"size": [1, None], "relation": ["r"]}
    assert not read_text("g.json", json.dumps({"graph": graph | {"directed": False}})).directed
    elements = [
        {"data": {"id": "e", "source": "a", "target": "b"}, "group": "edges"},
        {"data": {"id": "a"}, "position": {"x": 1, "y": 2}, "selected": False},
        {"data": {"id": "b"}},
    ]
    graphs = read_text("g.json", json.dumps(elements))
    assert named_edges(graphs) == ["a-b"]
    assert values(graphs, "node") | values(graphs, "edge") == {"x": [1, None], "y": [2, None]}


DOT = r"""strict digraph run {
  a -> b [w=1, k=x]; edge [w=7]; a -> b [k=y]
  "x\\y" [k="p\\q\"r\n"]; "x\y"; "e\\"; "long\
name"
  subgraph s { node [k=in]; d } node [w=5]; subgraph s { f } subgraph t { subgraph s { i } }
  j -> subgraph s { }
}"""
DOT_NODES = [
    *(("a", "", ""), ("b", "", ""), (r"x\\y", "", r'p\\q"r\n'), (r"x\y", "", ""), (r"e\\", "", "")),
    *(("longname", "", ""), ("d", "", "in"), ("f", "5", "in"), ("i", "5", ""), ("j", "5", "")),
]
DOT_EDGES = [("a->b", "1", "y"), ("j->d", "7", ""), ("j->f", "7", "")]


def test_dot_by_the_rules_of_graphviz(read_text, notes):
    graphs = read_text("g.dot", DOT)
    names, (tails, heads, _) = graphs.node_names(), graphs.edges()
    edges = [f"{names[tail]}->{names[head]}" for tail, head in zip(tails, heads, strict=True)]
    for level, items, expected in (("node", names, DOT_NODES), ("edge", edges, DOT_EDGES)):
        columns = graphs.columns(level)
        assert list(zip(items, columns["w"].texts(), columns["k"].texts(), strict=True)) == expected
    assert values(graphs, "graph") == {"graph_id": ["run"]}
    assert "repeated" not in notes.text


@pytest.mark.skipif(not shutil.which("gvpr"), reason="needs Graphviz")
def test_graphviz_reads_the_same_from_the_sample_and_from_our_file(read_text, tmp_path):
    def by_graphviz(path):
        program = r'{printf("%s\t%s\t%s\n", $.name, aget($, "w"), aget($, "k"))}'
        output = subprocess.check_output(["gvpr", "-q", f"N{program} E{program}", path], text=True)
        return {tuple(line.split("\t")) for line in output.splitlines()}

    ggen.write(read_text("g.dot", DOT), tmp_path / "out.dot")
    assert by_graphviz(tmp_path / "g.dot") == {*DOT_NODES, *DOT_EDGES}
    assert by_graphviz(tmp_path / "out.dot") == {*DOT_NODES, *DOT_EDGES}
    ggen.write(nx.empty_graph(["back\\", '\\"', "C:\\new"]), tmp_path / "odd.dot")
    assert {row[0] for row in by_graphviz(tmp_path / "odd.dot")} == {"back\\", '\\"', "C:\\new"}


def test_dot_labels_are_what_graphviz_shows(read_text, tmp_path):
    text = r"""digraph g { node [label="\N"]; a; b [label="\\N\n\G"]; c [label=<\N>]
    a -> {b c} [label="\E"] }"""
    ggen.write(graphs := read_text("g.dot", text), tmp_path / "out.dot")
    for each in (graphs, ggen.read(tmp_path / "out.dot")):
        assert values(each, "node") == {"label": ["a", "\\N\ng", "\\N"]}
        assert values(each, "edge") == {"label": ["a->b", "a->c"]}
    assert not read_text("g.dot", r'graph { node [label="\N"]; a -- b }').schema


def test_the_former_digraph6_lists_columns(read_text):
    assert list(read_text("g.d6", "+D@AC@?")[0].edges) == [(0, 1), (0, 2), (0, 3), (3, 4)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.jsonl", '{"n": 1, "edges": []}\n\n{"n": 2, "edg', "line 3.*JSON"),
        ("g.jsonl", '{"edges": [[0, 1]]}', 'line 1: "n" is missing'),
        ("g.jsonl", '{"n": 2}', 'line 1: "edges" is missing'),
        ("g.jsonl", '{"n": 2, "edges": [[0, -1]]}', "line 1.*node -1"),
        ("g.jsonl", '{"n": 2, "edges": [[0, 1.5]]}', "line 1.*pairs"),
        ("g.jsonl", '{"n": 3, "edges": [[0, 1, 2], [1, 2, 0]]}', "line 1.*edge_index"),
        ("g.jsonl", '{"n": 2, "edges": [[0, 99999999999999999999999]]}', "line 1"),
        ("g.jsonl", '{"n": 2, "edges": [], "labels": ["a"]}', "1 value for 2 nodes"),
        ("g.jsonl", '{"n": 2, "edges": [], "names": ["a", "a"]}', "same name"),
        (
            "g.json",
            '{"nodes": [{"id": "a"}],\n"links": [\n{"source": "a", "target": "z"}]}',
            "line 3.*'z'",
        ),
        ("g.json", '{"nodes": [{"id": "a"},\n{"id": "a"}], "links": []}', "line 2.*twice"),
        ("g.json", '{"nodes": [],\n"links": [],\n}', "line [23].*comma"),
        ("g.json", '{"a": ["b"]}', "not a graph"),
        ("g.graphml", "<graphml>\n<graph>\n</graphml>", "line 3.*mismatched"),
        ("g.graphml", "<graphml><graph>\n<node/></graph></graphml>", "line 2.*'id'"),
        ("g.graphml", "<graphml><graph>\n<hyperedge/></graph></graphml>", "line 2.*hyperedge"),
        ("g.graphml", "<html/>", "expected <graphml>"),
        ("g.graphml", '<!DOCTYPE x [<!ENTITY a "b">]><graphml/>', "entity 'a' is not expanded"),
        ("g.gexf", '<!DOCTYPE x [<!ENTITY a SYSTEM "other.txt">]><gexf/>', "not expanded"),
        ("g.gml", "graph [\nnode [ id 1 ]\nedge [ source 1 target 2 ] ]", "line 3.*'2'"),
        ("g.gml", "graph [\nnode [ id 1\n", "line 2.*never closed"),
        ("g.dot", "graph {\na -> b }", "line 2.*'--'"),
        ("g.dot", "digraph {\na -> b", "line 2.*end of the file"),
        ("g.dot", 'digraph {\n"a -> b }', "line 2.*never closed"),
    ],
)
def test_malformed_files(name, text, message, read_text):
    with pytest.raises(GgenError, match=f"{name}.*{message}"):
        read_text(name, text)


@pytest.mark.parametrize(
    "text", ['{"a": ["b", "c"], "b": ["c"]}', '[["a","b"], ["a","c"], ["b","c"]]']
)
def test_json_of_bare_neighbours_or_pairs(text, read_text, named_edges):
    assert named_edges(read_text("a.json", text, directed=True)) == ["a>b", "a>c", "b>c"]


def test_a_workflow_of_pegasus(read_text, named_edges):
    jobs = '<job id="a" name="split" runtime="1.5"><uses file="f"/></job><job id="b" name="add"/>'
    graphs = read_text("a.xml", f'<adag>{jobs}<child ref="b"><parent ref="a"/></child></adag>')
    assert named_edges(graphs) == ["a>b"] and graphs.node_labels.texts() == ["split", "add"]
    assert graphs.node_data["runtime"].tolist() == [1.5, None]


def test_a_graph_may_be_named_gg(tmp_path):
    (path := tmp_path / "g.dot").write_text("digraph Gg { a -> b }")
    assert ggen.read(path).graph_data["graph_id"].texts() == ["Gg"]
