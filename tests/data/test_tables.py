import csv
import random
import re
import zipfile

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ggen
from ggen import GgenError
from ggen.data import load

KIND = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
PATH = ["a>b", "b>c"]


@pytest.mark.parametrize(
    "text",
    [
        "a,b\nb,c\n",
        "a b\nb\tc\n",
        "a|b\nb|c\n",
        "a b 0,5\nb c 1,5\n",
        "a b 1\nb c\n",
        "a b {'weight': 1, 'colour': \"it's\"}\nb c {}\n",
        "a b # first, best\nb c\n",
        "My graph\na,b\nb,c\n",
        "TARGET;Source\nb;a\nc;b\n",
        "weight\tFrom Node\tTo Node\n1\ta\tb\n2\tb\tc\n",
        "node_1,node_2\na,b\nb,c\n",
        "child,parent\nb,a\nc,b\n",
        ",source_id,target_id\n0,a,b\n1,b,c\n",
        '"","from","to"\n"1","a","b"\n"2","b","c"\n',
        'source, target\n "a" , "b"\nb, c\n',
        "sep=;\nsource;target\na;b\nb;c\n",
        "Exported,Monday\nBy,someone\n\nsource,target\na,b\nb,c\n",
        "Flights from A to B\nsrc,dst\na,b\nb,c\n",
        "source,target,\na,b,\n,,\nb,c,\n,,\n",
        "source,target,weight\na,b,1\nb,c,2\nTotal,,3\n",
        "source,target\na,b\nsource,target\nb,c\n",
        'source,target,remark\na,b,"one\n# two, ""three"""\nb,c,\n',
        "user,friend,rating\na,b,5\nb,c,3\n",
        "# ToNodeId\tFromNodeId\nb\ta\nc\tb\n",
        "# edges from one to another\na b\nb c\n",
        "```csv\nsource,target\na,b\nb,c\n```\n",
        ",a,b,c\na,0,1,0\nb,0,0,1\nc,0,0,0\n",
        "name;a;b;c\nc;0;0;0\na;0;0,5;0\nb;0;0;2\n",
        "Who calls whom\n,a,b,c\na,,1,\nb,,,1\nc,,,\n",
        ",a,b,c\nA,0,1,0\nB,0,0,1\nC,0,0,0\n",
        "c,b,a,\n0,1,0,a\n1,0,0,b\n0,0,0,c\n",
        ",a,b,c,Remarks\na,0,1,0,first\nb,0,0,1,\nc,0,0,0,last\n",
        "a,b,c\n0,1,0\n0,0,1\n0,0,0\n",
        '"a" "b" "c"\n"a" 0 1 0\n"b" 0 0 1\n"c" 0 0 0\n',
        ",a,b,c\na,FALSE,TRUE,FALSE\nb,FALSE,FALSE,TRUE\nc,FALSE,FALSE,FALSE\n",
    ],
)
def test_layouts_of_one_path(text, read_text, named_edges):
    graphs = read_text("g.csv", text, directed=True)
    assert (named_edges(graphs), graphs.node_count) == (PATH, 3)


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        (
            "New York,Los Angeles\nLos Angeles,San Jose\n",
            ["Los Angeles>San Jose", "New York>Los Angeles"],
        ),
        ("Doe, J\tRoe, K\nRoe, K\tPoe, E\n", ["Doe, J>Roe, K", "Roe, K>Poe, E"]),
        ("007 7\n7 07\n", ["007>7", "7>07"]),
        ("source,target\nNA,null\nnull,nan\n", ["NA>null", "null>nan"]),
        ("source,target\n1,2.0\n2,3.0\n", ["1>2", "2>3"]),
        ("source,target\ne\u0301,b\nb,\u00e9\n", ["b>é", "é>b"]),
        ("start,end\nend,stop\n", ["end>stop", "start>end"]),
        ("source a\na target\n", ["a>target", "source>a"]),
        ("person,friend\n1,2\n2,3\n", ["1>2", "2>3"]),
        ("source,target\n1.001E+03,7\n7,1001\n", ["1001>7", "7>1001"]),
        ("source,target\n1.0,2.0\n", ["1.0>2.0"]),
        ("source,target\na b,c\nc,a\xa0b\n", ["a b>c", "c>a b"]),
        ("0 1\n2 0\n", ["0>1", "2>0"]),
        ("a,b,friend\nb,c,foe\n", PATH),
        ("a b\nfrom to\nb c\n", [*PATH, "from>to"]),
        ("source,target\nsource,a\nsource,target\n", ["source>a", "source>target"]),
        ("0 1\n1 2\n", ["0>1", "1>2"]),
        ("1 2 5\n2 3 5\n3 1 5\n", ["1>2", "2>3", "3>1"]),
        ("0,1,0\n0,0,1\n1,0,0\n", ["0>1", "1>2", "2>0"]),
        ("0,1,2\n0,1,0\n0,0,1\n0,0,0\n", ["0>1", "1>2"]),
        ("99999999999999999999 5000000000\n", ["99999999999999999999>5000000000"]),
    ],
)
def test_names_are_taken_as_they_are_meant(text, edges, read_text, named_edges):
    assert named_edges(read_text("g.csv", text, directed=True)) == edges


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target\na,b\nc\n", "line 3.*only one end"),
        ("source,target\na,b\nDoe, J,c\n", "line 3.*more cells"),
        ("a b\nNew York b\n", "line 2.*more cells"),
        ("1 2 3 4\n2 3\n3 1\n", "line 1.*adjlist"),
        ('source,target\na,b\n"c,d\ne,f\n', "line 3.*quotation"),
        ("person,friend\nann,bob\nbob,cy\n", "line 1.*data.header"),
        ("a likes b\nb likes c\n", "line 1.*data.source"),
        ("a\nb\na b\n", "line 1.*data.lone_nodes"),
        ("source,target\n1,2\n2,#N/A\n", "line 3.*no number"),
        ("4 3\n1 2\n2 3\n3 4\n", "line 1.*numbers of nodes and edges"),
        ("target,type\na,Directed\nb,Directed\n", "data.source"),
        ("source,target,type\na,b,Directed\nb,c,Directd\n", "line 3.*Directed or Undirected"),
        ("graph,source,target\n1,a,b\n,b,c\n", "line 3.*which graph"),
        (",a,b\na,0,x\nb,1,0\n", "line 2.*numbers"),
        ("0,1,0,0,1\n1,0,1,0,0\n0,1,0,1,0\n", "square"),
        (",a,b,c\na,0,1,0\nb,1,0,1\n", "square"),
        ("1,2,3\n2,1,4\n3,4,1\n", "data.layout"),
    ],
)
def test_doubt_is_refused_with_its_cause(text, message, read_text):
    with pytest.raises(GgenError, match=rf"g\.csv.*{message}"):
        read_text("g.csv", text)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("person,friend\na,b\nb,c\n", {"header": "true"}),
        ("x,Who,Whom\n-,a,b\n-,b,c\n", {"source": "who", "target": "Whom"}),
        ("b a\nc b\n", {"source": "2", "target": "1"}),
        ("a:b\nb:c\n", {"separator": ":"}),
        ("some title\na b\nb c\n", {"skip_lines": "1"}),
        ("task,needs\na,b\nb,c\nc,\n", {"header": "true", "lone_nodes": "true"}),
        ("graph,source,target\n1,a,b\n2,b,c\n", {"graph": "none"}),
    ],
)
def test_options_settle_doubt(text, options, read_text, named_edges):
    graphs = read_text("g.csv", text, directed=True, **options)
    assert (named_edges(graphs), graphs.node_count) == (PATH, 3)


def test_direction_from_a_column_or_a_comment(read_text, named_edges):
    mixed = "source,target,type\na,b,directed\nb,c,Undirected\n"
    assert named_edges(read_text("g.csv", mixed)) == ["a>b", "b>c", "c>b"]
    assert not read_text("g.csv", "source,target,type\na,b,friend\n").directed
    assert read_text("g.txt", "# Directed graph (each pair once)\n1 2\n").directed
    assert read_text("out.konect", "% asym unweighted\n1 2\n").directed


def test_node_table_brings_labels_classes_and_isolated_nodes(tmp_path):
    (tmp_path / "edges.csv").write_text("job,from,to,via\nA,x,y,pipe\nB,y,x,file\n")
    nodes = (
        "Name;ID;Job;Op;Team\nu;y;B;sum;red\nv;x;A;load;blue\nw;y;A;add;\nt;x;B;load;"
        "red\ns;z;A;idle;\n"
    )
    (tmp_path / "nodes.csv").write_text(nodes)
    options = {"graph": "job", "node_label": "op", "edge_label": "via", "graph_class": "team"}
    for path, extra in ((tmp_path, {}), (tmp_path / "edges.csv", {"node_table": "nodes.csv"})):
        red, blue = ggen.read(path, options=options | extra)
        assert dict(blue.nodes(data="label")) == {"x": "load", "y": "add", "z": "idle"}
        assert dict(red.nodes(data="label")) == {"x": "load", "y": "sum"}
        assert (blue.edges["x", "y"]["label"], red.graph["class"]) == ("pipe", "red")


@pytest.mark.parametrize(
    ("nodes", "message"),
    [("id\na\n", r"g\.csv, line 2.*n\.csv does not list"), ("id\na\nb\na\n", "line 4.*twice")],
)
def test_node_table_must_match(nodes, message, tmp_path, read_text):
    (tmp_path / "n.csv").write_text(nodes)
    with pytest.raises(GgenError, match=message):
        read_text("g.csv", "source,target\na,b\n", node_table="n.csv")


@pytest.mark.parametrize("prefix", ["", "9000000", "n"])
def test_a_table_of_many_blocks(prefix, read_text):
    ends = np.random.default_rng(0).integers(5000, size=(260_000, 2))
    text = "".join(f"{prefix}{u} {prefix}{v}\n" for u, v in ends.tolist())
    graphs = read_text("g.edges", text, directed=True)
    numbers = np.array([int(name.removeprefix(prefix)) for name in graphs.node_names()])
    found = numbers[graphs.sources] * 5000 + numbers[graphs.indices]
    assert set(found.tolist()) == {u * 5000 + v for u, v in ends.tolist() if u != v}
    with pytest.raises(GgenError, match="line 260001"):
        read_text("g.edges", f"{text}alone\n")


def test_files_that_networkx_writes(tmp_path, named_edges):
    graph = nx.les_miserables_graph()
    for name, write in (
        ("g.edges", nx.write_edgelist),
        ("w.edges", nx.write_weighted_edgelist),
        ("g.adjlist", nx.write_adjlist),
    ):
        write(graph, tmp_path / name)
        assert named_edges(ggen.read(tmp_path / name)) == named_edges(ggen.read(graph))


@pytest.mark.parametrize("separator", [" ", ","])
def test_short_lists_of_numbered_edges_are_never_taken_for_something_else(separator, read_text):
    rng, refusals = np.random.default_rng(0), 0
    for _ in range(150):
        pairs = {tuple(rng.choice(5, 2, replace=False).tolist()) for _ in range(rng.integers(1, 6))}
        weight = [str(rng.integers(1, 4))] * int(rng.integers(2))
        text = "".join(separator.join([str(u), str(v), *weight]) + "\n" for u, v in pairs)
        try:
            graph = read_text("g.txt", text, directed=True)[0]
        except GgenError as error:
            refusals += 1
            assert "may be" in str(error), text
        else:
            assert {(int(u), int(v)) for u, v in graph.edges} == pairs, text
    assert refusals < 15


NUMBERED_ROWS = "0,0,1,0,0\n1,1,0,1,0\n2,0,1,0,1\n3,0,0,1,0\n"


@pytest.mark.parametrize("zero", ["0", "0.0", "0E+00", "0.00E+00", "\uff10"])
def test_a_matrix_knows_a_numbered_node_in_any_spelling(zero, tmp_path):
    (tmp_path / "a.csv").write_text(f",{zero},1,2,3\n{NUMBERED_ROWS}", "utf-8")
    assert list(ggen.read(tmp_path / "a.csv")[0].edges) == [(0, 1), (1, 2), (2, 3)]


@pytest.mark.parametrize("name", ["a.csv", "a.matrix.csv"])
@pytest.mark.parametrize("header", [",,1,2,3", ",9,1,2,3"])
def test_numbered_names_that_do_not_match_are_not_read_as_a_further_node(header, name, tmp_path):
    (tmp_path / name).write_text(f"{header}\n{NUMBERED_ROWS}")
    with pytest.raises(ggen.GgenError, match="different names"):
        ggen.read(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "edges", "nodes"),
    [
        ("20 1 2\n20 2 3\n40 1 3\n", ["1>2", "1>3", "2>3"], 3),
        ("1 1 2\n2 2 3\n3 3 1\n", ["1>2", "2>3", "3>1"], 3),
        ("900 1 2\n920 3 4\n", ["1>2", "3>4"], 4),
        ("0.5 1 2\n0.7 2 3\n", ["1>2", "2>3"], 3),
        ("2020-01-01,a,b\n2020-01-02,c,d\n", ["a>b", "c>d"], 4),
        ("a -> b 0.5\nc -> d 1.5\n", ["a>b", "c>d"], 4),
        ("0,0,1,2,3\n1,2,2,3,0\n", ["0>1", "0>2", "1>2", "2>3", "3>0"], 4),
        ("5 3\n1 2\n2 3\n3 4\n", ["0>1", "1>2", "2>3"], 5),
        ("3 3\n2 3\n1 3\n1 2\n", ["0-1", "0-2", "1-2"], 3),
        ("2\n0 1\n1 2\n", ["0>1", "1>2"], 3),
        ("1 2 3\n2 3\n3\n", ["1>2", "1>3", "2>3"], 3),
        ("a pp b c\nb pd c\nd\n", ["a>b", "a>c", "b>c"], 4),
        (",x,y,z\na,1,0,1\nb,0,1,1\n", ["a>x", "a>z", "b>y", "b>z"], 5),
        ("0,1,0,0,1\n1,0,1,0,0\n0,1,0,1,0\n", ..., 8),
        ("a: b\nb: c\n", PATH, 3),
        ("a: b, c\nb: c\n", ["a>b", "a>c", "b>c"], 3),
        ("1 ash\n2 elm\n3 fir\n#\n1 2\n", ["1>2"], 3),
        ("user,film\n1,1\n1,2\n2,1\n", ..., 4),
    ],
)
def test_the_first_advice_leads_to_the_right_graph(text, edges, nodes, read_text, named_edges):
    with pytest.raises(GgenError) as refusal:
        read_text("g.txt", text)
    advice = re.search(r'format="\w+"|options=\{.*?\}', str(refusal.value))[0]
    given = eval(f"dict({advice})")
    given |= given.pop("options", {})
    graphs = read_text("g.txt", text, directed=True, **given)
    assert graphs.node_count == nodes
    assert edges is ... or named_edges(graphs) == edges


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ann\nbob\n", "no row has two cells"),
        ("(0, 1)\n(1, 2)\n", "bracket"),
        ("0.5 0.25\n0.75 1.5\n", "fractions"),
        ("# a\nb 1.5\n# b\nc 2\n", "fractions"),
        ("This is some prose.\nIt has no edges at all.\n", "no plain edge list(?!.*format=)"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS"),
        (",a,b,c\na,0,2,0\nb,0,0,3\nc,0,0,0\nTotal,0,2,3\n", "square"),
        ("id,name\n1,ann\n2,bob\n", "unclear which"),
        ("source,target,direction\na,b,out\n", '"data.direction": "none"'),
        ("Source,Target,Type,Id\na,b,Suunnattu,0\n", "Directed or Undirected"),
    ],
)
def test_what_is_no_edge_list_is_refused(text, message, read_text):
    with pytest.raises(GgenError, match=message):
        read_text("g.csv", text)


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("Gene1,Gene2\nTP53,MDM2\nEGFR,GRB2\n", ["EGFR>GRB2", "TP53>MDM2"]),
        ("score,Stop B,Stop A\n1,b,a\n2,c,b\n", PATH),
        ("from_city,to_city,carrier\na,b,x\nb,c,y\n", PATH),
        ("n1 n2\nn3 n4\n", ["n1>n2", "n3>n4"]),
        ("BRCA1 BRCA2\nTP53 MDM2\n", ["BRCA1>BRCA2", "TP53>MDM2"]),
        ("source,target,\n#a,b,\n", ["#a>b"]),
        ("a\xa0b\nb\xa0c\n", PATH),
        ("0,1,2\na,b,1\nb,c,2\n", PATH),
        ('"from" "to"\n"1" 5 6\n"2" 6 7\n', ["5>6", "6>7"]),
        ("source,target\n#a,b\n# a remark, no more\n#remark\n%c,#a\n", ["#a>b", "%c>#a"]),
        ("(0, 0),(0, 1),{}\n(0, 1),((1, 1), 2),{}\n", ["(0, 0)>(0, 1)", "(0, 1)>((1, 1), 2)"]),
        ("1 101 5\n1 102 3\n2 101 4\n", ["1>101", "1>102", "2>101"]),
    ],
)
def test_headers_are_told_from_edges(text, edges, read_text, named_edges):
    assert named_edges(read_text("g.csv", text, directed=True)) == edges


def test_a_square_matrix_of_two_kinds_of_node(read_text):
    graphs = read_text("g.csv", ",a,b\na,1,0\nb,1,1\n", two_mode=True)
    assert (len(set(graphs.names)), graphs.edge_count) == (4, 3)


def test_weighted_lists_are_hardly_ever_doubted(read_text):
    rng, refusals = np.random.default_rng(0), 0
    for seed in range(100):
        graph = nx.gnm_random_graph(rng.integers(8, 30), rng.integers(10, 28), seed)
        text = "".join(f"{u} {v} {rng.integers(1, 10)}\n" for u, v in graph.edges)
        try:
            assert read_text("g.txt", text).edge_count == graph.size()
        except GgenError:
            refusals += 1
    assert refusals <= 2


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (";a;b\na;0;2.000,5\nb;1,500;0\n", {"weight": [2000.5, 1.5]}),
        ("a b 1\nb c\n", {"weight": [1, None]}),
        ("a b 0,5 x\nb c 2 y\n", {"weight": [0.5, 2], "column4": ["x", "y"]}),
        ("source;target;km\na;b;1.234,5\nb;c;1,500\n", {"km": [1234.5, 1.5]}),
        (",source,target,zip,blank\n0,a,b,007,\n1,b,c,'=1,\n", {"zip": ["007", "=1"]}),
        (
            "a b {'w': np.float64(0.5), 'k': \"it's\"}\nb c {'w': nan}\n",
            {"w": [0.5, None], "k": ["it's", None]},
        ),
        (",a,b,c\na,0,2,0\nb,0,0,3\nc,0,0,0\n", {"weight": [2, 3]}),
    ],
)
def test_other_cells_are_columns(text, columns, read_text):
    found = read_text("g.csv", text, directed=True).columns("edge")
    assert {name: column.tolist() for name, column in found.items()} == columns


@pytest.mark.parametrize("name", ["g.csv", "g.parquet", "folder"])
def test_columns_may_have_the_names_that_a_table_uses(name, tmp_path):
    names = ["source", "target", "type", "directed", "graph", "workflow", "id", "graph.x", "=1"]
    data = {key: f"the {key}" for key in names}
    graph = nx.DiGraph([("a", "b", data)], graph_id="first", x=0.5)
    if name == "folder":
        graph.nodes["a"].update(data)
    for graphs in (ggen.read(graph), ggen.read([graph, graph])):
        ggen.write(
            graphs, tmp_path / name, format="tables" if name == "folder" else None, force=True
        )
        assert all(nx.utils.graphs_equal(each, graph) for each in ggen.read(tmp_path / name))


def test_other_libraries_read_the_values(tmp_path):
    graph = nx.Graph([("a", "b", {"weight": 1 / 3}), ("b", "c", {"weight": -1e-9})])
    for name in ("g.edges", "g.csv", "g.parquet"):
        ggen.write(graph, tmp_path / name)
    assert nx.utils.graphs_equal(nx.read_weighted_edgelist(tmp_path / "g.edges"), graph)
    rows = csv.DictReader((tmp_path / "g.csv").read_text().splitlines())
    assert [float(row["weight"]) for row in rows] == [1 / 3, -1e-9]
    assert pq.read_table(tmp_path / "g.parquet")["weight"].to_pylist() == [1 / 3, -1e-9]


def test_texts_that_would_come_back_as_numbers_need_lossy(tmp_path):
    graph = nx.Graph([(0, 1, {"code": "12"})])
    with pytest.raises(GgenError, match=r"'code'.*lossy=True"):
        ggen.write(graph, tmp_path / "g.csv")
    ggen.write(graph, tmp_path / "g.parquet")
    assert ggen.read(tmp_path / "g.parquet")[0].edges[0, 1] == {"code": "12"}


def test_parquet_keeps_its_types(tmp_path):
    table = {
        "src": pa.array([5, 7], pa.uint8()),
        "dst": pa.array([7.0, 9.0]),
        "kind": pa.array(["1", None]).dictionary_encode(),
        "place": [[1.0, 2.0], None],
        "day": pa.array([0, 1], pa.date32()),
    }
    pq.write_table(pa.table(table), tmp_path / "g.parquet")
    assert dict(ggen.read(tmp_path / "g.parquet")[0].edges) == {
        ("5", "7"): {"kind": "1", "place": [1, 2], "day": "1970-01-01"},
        ("7", "9"): {"day": "1970-01-02"},
    }


def test_a_small_parquet_file_may_not_expand_past_the_limit(tmp_path):
    long = pa.DictionaryArray.from_arrays(np.zeros(10_000, np.int32), ["x" * 100_000])
    pq.write_table(pa.table({"source": long, "target": long}), tmp_path / "g.parquet")
    with pytest.raises(GgenError, match="past the limit"):
        ggen.read(tmp_path / "g.parquet")


def workbook(path, **sheets):
    """The least that makes a workbook. A sheet is a list of rows, or a dict from 'A1' to a cell."""

    def cell(place, value):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
        return f'<c r="{place}"><v>{value}</v></c>'

    with zipfile.ZipFile(path, "w") as book:
        titles = links = ""
        main = f'<Relationship Id="r" Target="xl/workbook.xml" Type="{KIND}officeDocument"/>'
        for number, (title, cells) in enumerate(sheets.items()):
            if isinstance(cells, list):
                cells = {
                    f"{c}{r}": v
                    for r, row in enumerate(cells, 1)
                    for c, v in zip("ABCD", row, strict=False)
                }
            rows = (f'<row r="{p.lstrip("ABCDXF")}">{cell(p, v)}</row>' for p, v in cells.items())
            book.writestr(
                f"xl/{number}.xml", f"<worksheet><sheetData>{''.join(rows)}</sheetData></worksheet>"
            )
            titles += f'<sheet name="{title}" r:id="r{number}"/>'
            links += f'<Relationship Id="r{number}" Target="{number}.xml" Type="{KIND}worksheet"/>'
        book.writestr(
            "_rels/.rels",
            f"<Relationships>{main}</Relationships>",
        )
        book.writestr("xl/workbook.xml", f"<workbook><sheets>{titles}</sheets></workbook>")
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
    return path


def test_a_workbook_of_edges_nodes_and_notes(tmp_path):
    edges = [["Survey"], [], ["From", "To", "km"], [1, 2, 0.5], [2, "3", 2]]
    nodes = [["Id", "Town"], [1, "a"], [2, "b"], [3, "c"], [4, "d"]]
    graph = ggen.read(workbook(tmp_path / "g.xlsx", About=[["Text"]], Nodes=nodes, Roads=edges))[0]
    assert list(graph.edges(data="km")) == [("1", "2", 0.5), ("2", "3", 2)]
    assert graph.nodes["4"] == {"Town": "d"}


def test_a_workbook_of_several_tables_needs_its_sheet_named(tmp_path):
    matrix = [["", "a", "b"], ["a", 0, 2], ["b", 2, 0]]
    path = workbook(tmp_path / "g.xlsx", May=matrix, June=matrix)
    with pytest.raises(GgenError, match=r"'May', 'June'.*data\.sheet"):
        ggen.read(path)
    assert ggen.read(path, options={"sheet": "june"})[0].edges["a", "b"] == {"weight": 2}


def test_a_cell_in_the_far_corner_of_a_sheet_is_refused(tmp_path):
    with pytest.raises(GgenError, match="past the limit"):
        ggen.read(workbook(tmp_path / "g.xlsx", Edges={"A1": "a", "XFD1048576": "b"}))


@pytest.mark.parametrize(("people", "times", "contacts"), [(20, 10, 5), (50, 50, 3), (200, 30, 2)])
def test_small_times_are_not_taken_for_nodes(people, times, contacts, read_text):
    rng = random.Random(0)
    rows = [(t, *rng.sample(range(people), 2)) for t in range(times) for _ in range(contacts)]
    text = "".join(f"{t} {i} {j}\n" for t, i, j in rows)
    with pytest.raises(GgenError, match=r'"data\.source": "2", "data\.target": "3"'):
        read_text("contacts.dat", text)
    graphs = read_text("contacts.dat", text, source="2", target="3")
    assert graphs.edge_count == nx.Graph(row[1:] for row in rows).number_of_edges()


@pytest.mark.parametrize("seed", range(30))
def test_weights_as_large_as_the_nodes_raise_no_doubt(seed, read_text):
    rng, graph = random.Random(seed), nx.gnm_random_graph(30, 80, seed=seed)
    text = "".join(f"{u} {v} {rng.randint(1, 100)}\n" for u, v in graph.edges)
    assert read_text("g.txt", text).edge_count == 80


@pytest.mark.parametrize("text", ["0,1\n5,7\n7,9\n9,5\n", "0,1,2\n1,2,0.5\n2,3,1.0\n3,1,2.0\n"])
def test_the_numbers_of_pandas_columns_are_not_taken_for_an_edge(text, read_text):
    with pytest.raises(GgenError, match=r"data\.header.: True"):
        read_text("g.csv", text)
    assert nx.is_isomorphic(read_text("g.csv", text, header=True)[0], nx.cycle_graph(3))


def test_the_parts_of_a_parquet_table_are_one_graph(tmp_path):
    for part in range(2):
        ggen.write([(f"n{part}", f"n{part + 1}")], tmp_path / f"part-0000{part}.snappy.parquet")
    (tmp_path / "_SUCCESS").touch()
    (graph,) = ggen.read(tmp_path)
    assert nx.is_isomorphic(graph, nx.path_graph(3))


def test_labels_beside_a_network_are_no_second_graph(tmp_path):
    (tmp_path / "email.txt").write_text("0 1\n1 2\n")
    (tmp_path / "email-labels.txt").write_text("0 1\n1 7\n2 7\n")
    with pytest.warns(ggen.GgenWarning, match="left out 'email-labels.txt'"):
        assert ggen.read(tmp_path).sizes.tolist() == [3]


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#NAME?"])
def test_a_spreadsheets_error_does_not_make_its_row_a_comment(error, read_text):
    with pytest.raises(GgenError, match=r"line 2.*no number"):
        read_text("g.csv", f"1,2\n{error},3\n2,3\n")


DIAMOND = ["a>b", "a>c", "b>d", "c>d"]


@pytest.mark.parametrize(
    "text",
    [
        "task,depends_on\na,\nb,a\nc,a\nd,b;c\n",
        "job,needs\nb,a\nc,a\nd,b\nd,c\n",
        'Duration,Name,Predecessors\n1,a,-\n2,b,a\n3,c,a\n4,d,"b, c"\n',
        "id;deps;size\na;[];1\nb;['a'];1\nc;['a'];1\nd;['b', 'c'];1\n",
        "task\tparents\na\nb\ta\nc\ta\nd\tb c\n",
        "a -> b\na -> c\nb -> d\nc -> d\n",
        "a-->b\na-->c\nb-->d\nc-->d\n",
    ],
)
def test_workflows_as_people_list_them(text, read_text, named_edges):
    assert named_edges(read_text("flow.csv", text)) == DIAMOND


def test_tasks_keep_their_columns_in_each_workflow(read_text):
    rows = [f"{run},{task}" for run in "xy" for task in ("load data,1.5,", "fit,9,load data")]
    text = "\n".join(["run,task,seconds,depends_on", *rows])
    graphs = read_text("flow.csv", text, graph="1")
    assert [list(graph.edges) for graph in graphs] == [[("load data", "fit")]] * 2
    assert graphs.node_data["seconds"].tolist() == [1.5, 9, 1.5, 9]
    with pytest.raises(GgenError, match=r"line 3: .* does not list: .laod data"):
        read_text("flow.csv", text.replace("9,load", "9,laod", 1), graph="run")
    with pytest.raises(GgenError, match="no column names the tasks"):
        read_text("flow.csv", text.replace("9,load", "9,laod"), graph="run")


def test_longer_marks_separate_unless_they_stand_within_names(read_text, named_edges):
    assert named_edges(read_text("a.txt", "a::b c::d\nc::d e::f\n")) == ["a::b-c::d", "c::d-e::f"]
    assert named_edges(read_text("a.txt", "1::2::5\n2::3::4\n")) == ["1-2", "2-3"]
    assert named_edges(read_text("a.txt", "1 -- 2\n2 -- 3\n")) == ["1-2", "2-3"]


def test_a_triple_runs_from_its_head(read_text, named_edges):
    assert named_edges(read_text("a.csv", "head,relation,tail\na,likes,b", directed=True)) == [
        "a>b"
    ]


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("0 1 2\n0 2 3\n1 1 3\n1 0 3\n2 0 1\n", "data.source"),
        ("1 3 4\n1 3 5\n2 3 5\n3 1 4\n3 2 4\n", "data.source"),
        ("0,1\n0,2\n1,2\n", "data.header"),
        ("".join(f"{user} {user % 7 + 1}\n" for user in range(1, 40)), "data.two_mode"),
        ("run_id,source,target\nx,a,b\ny,a,c\n", "data.graph"),
        ("".join(f"{child // 2} {child}\n" for child in range(1, 40)), None),
        ("0 1 12\n0 2 30\n1 2 7\n", None),
    ],
)
def test_another_likely_reading_is_named(text, option, tmp_path):
    (path := tmp_path / "rows.txt").write_text(text)
    notes = load(path, directed=True).source.findings.notes
    assert [option in note for note in notes] == [True] * bool(option)
