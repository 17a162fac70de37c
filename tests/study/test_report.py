import base64
import re
import shutil
import subprocess
from html.parser import HTMLParser
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from matplotlib.text import Text

import ggen
from ggen._support.tables import Row, TextTable, latex, markdown
from ggen.evaluation import Description, Silhouette
from ggen.generation.arguments import Recipe
from ggen.generation.setup import Setup
from ggen.graphs import Splits
from ggen.report import charts
from ggen.report.gallery import comparable_losses
from ggen.training import Measurement, Progress

HOSTILE = ["<script>alert(1)</script>", "=1+1", r"$\undefined{$ 100% & #_^~|", "[x]*\x1b[2J\n"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.links = set(), [], []
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)

    def pictures(self):
        assert all(link.startswith(("#", "data:image/png;base64,")) for link in self.links)
        return [base64.b64decode(link.split(",")[1]) for link in self.links if link[0] != "#"]


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    graphs = [nx.path_graph(size) for size in range(4, 14)]
    for graph in graphs:
        nx.set_node_attributes(graph, {node: HOSTILE[node % 4] for node in graph}, "label")
    ggen.write(graphs, folder / "paths.jsonl")
    study = {
        "title": HOSTILE[0],
        "data": {"name": HOSTILE[1], "data": str(folder / "paths.jsonl")},
        "models": [{"name": name, "model": "copy"} for name in HOSTILE],
        "metrics": ["degree", "node-labels"],
        "count": 2,
    }
    ggen.bench(study, folder / "out")
    return folder / "out"


def test_names_stay_text_in_the_page(hostile):
    page = Page(hostile / "report.html")
    assert "script" not in page.tags
    assert set(HOSTILE[:3]) <= set(page.texts)
    assert (
        page.pictures() == [path.read_bytes() for path in sorted(hostile.glob("figures/*"))][::-1]
    )


def test_names_stay_text_in_the_csv(hostile, csv_rows):
    rows = csv_rows(hostile)
    assert {row["data"] for row in rows} == {"'=1+1"}
    assert {row["variant"] for row in rows} >= {HOSTILE[0], "'=1+1", HOSTILE[2]}
    assert all(float(row["value"]) < 2 for row in rows)


def test_markup_is_escaped():
    table = TextTable("T", ("A", "B"), [Row(("a|b<i>*_", r"[1]\x%&"))])
    assert r"| a\|b&lt;i&gt;\*\_ | \[1\]\\x%&amp; |" in markdown(table)
    assert r"{[}1{]}\textbackslash{}x\%\& \\" in latex(table)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles(hostile):
    (hostile / "main.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}"
        r"\begin{document}\input{tables}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "main"]
    done = subprocess.run(command, cwd=hostile, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0, done.stdout


def test_a_run_writes_its_page(tmp_path):
    options, brief = {"data.graphs": 30}, {"steps": 51, "batch_size": 1, "count": 8}
    run = ggen.run("citation-dag", model="graphrnn-dag", **brief, options=options, out=tmp_path)
    page = Page(tmp_path / "report.html")
    assert [png[:4] for png in page.pictures()] == [b"\x89PNG"] * 3
    assert f"{run.evaluation['degree'].value:.4f}" in [text.lstrip("* ") for text in page.texts]
    with pytest.raises(ggen.GgenError, match="already exists"):
        run.report(tmp_path / "report.html")


def test_the_verdict_opens_the_page_and_its_rows_are_marked(tmp_path):
    graphs = [nx.barabasi_albert_graph(40, 2, seed) for seed in range(60)]
    options, metrics = {"data.isolated": "drop"}, ["degree", "nodes"]
    run = ggen.run(graphs, model="er", count=60, metrics=metrics, options=options, out=tmp_path)
    assert run.verdict.level == "differs" and str(run).startswith("Verdict: differs")
    assert repr(run) == "<Run: differs; 60 samples of er>"
    text = (tmp_path / "report.html").read_text("utf-8")
    shown = [each for each in Page(tmp_path / "report.html").texts if each.strip()]
    assert shown[3] == "Verdict: differs" and set(run.verdict.reasons) <= set(shown[4:9])
    for html in (text, run._repr_html_()):
        assert re.findall(r'<tr class="marked".*?>([\w-]+)<', html) == ["degree"]
    assert "The same in all real graphs and samples: nodes (40)." in shown
    assert "isolated drop" in text and "cut_radius" not in text and "learning_rate" not in text


def outline(values):
    return Description.of(values).outline()


def test_no_text_of_a_chart_overlaps_or_is_cut_and_heavy_tails_are_logarithmic():
    rng, long = np.random.default_rng(0), "W" * 5 + "a very long name " * 5
    named = Silhouette([f"{n} {long}" for n in range(30)], rng.pareto(0.5, 30).tolist(), True)
    shapes = {
        "heavy": outline((rng.pareto(0.4, 500) + 1).round()),
        "narrow": outline(rng.normal(123_456_789, 5, 500).round()),
        "tiny": outline(rng.normal(0, 1e-7, 500)),
        long: named,
    }
    panels = [charts.Panel(name, long, each, {long: each}, True) for name, each in shapes.items()]
    figure = charts.distributions(2 * panels, "real")
    assert [axes.get_xscale() for axes in figure.axes[:3]] == ["log", "linear", "linear"]
    assert_legible(figure)
    ticks = [label.get_text() for label in figure.axes[1].get_xticklabels()]
    assert len(set(ticks)) == len(ticks)


def test_no_caption_of_a_picture_overlaps_or_is_cut():
    graphs = [nx.path_graph(100 + n) for n in range(7)]
    for graph in graphs:
        graph.graph |= {"class": "a long class " * 9, "long name " * 5: 1e-7 / 3, "b" * 40: -1.5e9}
    assert_legible(ggen.draw({"title " * 30: graphs, "other": graphs[:2]}, count=7))
    assert_legible(ggen.draw({f"{n} {'title ' * 30}": graphs[n] for n in range(7)}))


def assert_legible(figure):
    drawn = []
    for text in figure.findobj(Text):
        text.draw = lambda renderer, own=text: drawn.append((own, own.get_window_extent(renderer)))
    figure.draw_without_rendering()
    boxes = [(text, box) for text, box in drawn if box.width > 1]
    assert len(boxes) > 10
    for text, box in boxes:
        assert all(figure.bbox.contains(*corner) for corner in box.corners()), text
    for (first, box), (second, other) in combinations(boxes, 2):
        assert not box.overlaps(other), (first, second)


def test_losses_compare_although_the_validation_graphs_are_larger():
    small, large = ggen.read([nx.path_graph(3)] * 6), ggen.read([nx.path_graph(30)] * 2)
    setup = Setup(Recipe(Splits(small, large), model="graphrnn-s"), hold_out_test=False)
    assert setup.mean_sizes() == (5, 59)
    progress = Progress(history=[Measurement(1, 0, 2 * 5, 2 * 59), Measurement(2, 0, 2 * 18.5)])
    record = SimpleNamespace(profile=setup.profile, progress=progress, mean_sizes=(5, 59))
    assert comparable_losses(record) == [Measurement(1, 0, 2, 2), Measurement(2, 0, 2)]


def test_a_study_gives_its_verdicts_and_shows_itself_briefly(tiny, tmp_path):
    design = {"models": ["er", {"model": "copy", "name": "<i>"}], "seeds": [0], "count": 100}
    design |= {"options": {"data.graphs": 200}, "metrics": ["clustering", "novelty"]}
    study = ggen.bench(tiny | design, tmp_path)
    assert {row["verdict"] for row in study.rows} == {"differs", "copies"}
    assert "Verdicts on community-small (er: differs; <i>: copies)." in study.tables[0].notes
    assert repr(study).startswith(f"<Study in {tmp_path}: 2 cells: 0 reused, 2 ran")
    assert "&lt;i&gt;" in study._repr_html_() and "<i>" not in study._repr_html_()
