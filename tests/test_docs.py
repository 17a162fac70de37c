"""Runs the manual's commands and snippets, with training cut to a few steps."""

import doctest
import gzip
import re
import runpy
import shlex
import shutil
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path
from tempfile import mkdtemp

import networkx as nx
import pytest

import ggen
from ggen.registry import plugins

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\S*).*?\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:\$ )?ggen (.*)\n((?:(?!\$ |ggen ).*\n)*)", re.MULTILINE)
RINGS = ("c1ccncc1", "Oc1ccccc1", "N1CCCC1")


def blocks(page):
    return BLOCK.findall(page.read_text("utf-8"))


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """The files and variables that the pages take a reader to have."""
    folder = tmp_path_factory.mktemp("manual")
    flows = list(ggen.read("citation-dag", options={"graphs": 40}))
    rows = [f"{number},{u},{v}" for number, flow in enumerate(flows) for u, v in flow.edges]
    put(folder / "flows.csv", "\n".join(["graph,source,target", *rows]))
    runs = ggen.read("pipelines", options={"graphs": 20})
    ggen.write(runs, folder / "workflows.jsonl")
    rows = [
        f"{number},{task},{data['label']},{data['runtime']},{' '.join(map(str, run.pred[task]))}"
        for number, run in enumerate(runs)
        for task, data in run.nodes(data=True)
    ]
    put(folder / "tasks.csv", "\n".join(["workflow,id,type,runtime,depends_on", *rows]))
    designs = [nx.DiGraph(run, accuracy=0.6 + n / 70) for n, run in enumerate(runs)]
    ggen.write(designs, folder / "architectures.jsonl")
    flow = nx.DiGraph([(0, 1, {"kind": "data"})], team="web")
    nx.set_node_attributes(flow, "load", "op")
    nx.write_graphml(flow, folder / "flows.graphml")
    nx.write_edgelist(nx.barabasi_albert_graph(80, 2, seed=0), folder / "network.edges", data=False)
    nx.write_edgelist(nx.path_graph(3), folder / "start.edges", data=False)
    sets = {
        name: ggen.read("community-small", seed=seed, options={"graphs": 40})
        for seed, name in enumerate(["train", "test", "samples", "others", "my-graphs"])
    }
    for name, graphs in sets.items():
        for suffix in (".g6", ".jsonl"):
            ggen.write(graphs, folder / (name + suffix))

    smiles = [f"{'C' * n}{ring}" for n in range(6) for ring in RINGS]
    rows = [f"CPD-{n},{text},{1 + n / 10}" for n, text in enumerate(smiles)]
    put(folder / "compounds.csv", "\n".join(["compound_id,smiles,logp", *rows]))
    put(folder / "generated_smiles.txt", "\n".join([*smiles, "None"]))
    digress = ROOT / "tests" / "data" / "inputs" / "more" / "generated_samples.txt"
    shutil.copy(digress, folder / "generated_samples1.txt")

    # Stand-ins for downloads.
    for part in ("train", "test"):
        put(folder / f"data/benchmarks/planar/{part}.g6", (folder / f"{part}.g6").read_text())
    for part in ("moses/train", "reference/moses-scaffold-test"):
        put(path := folder / f"data/molecules/{part}.smi.gz", "")
        path.write_bytes(gzip.compress("\n".join(smiles).encode()))
    return folder, sets


@pytest.fixture
def desk(examples, cli, monkeypatch):
    folder, sets = examples
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    monkeypatch.setenv("GGEN_DATA_DIR", str(folder / "data"))
    monkeypatch.setattr(ggen.TrainingOptions, "budget", (30, None))
    for name in ("entries", "files"):
        monkeypatch.setattr(plugins(), name, list(getattr(plugins(), name)))
    return dict(sets)


def words(text):
    """Without what differs between machines: numbers, and the widths that follow from them."""
    return " ".join(re.sub(r"-?\d[\d.,e-]*", "0", text).split())


def run_commands(code, cli, shows_output):
    for command, shown in COMMAND.findall(code):
        if not shows_output:  # A barely trained model needs many draws for each sample.
            command = re.sub(r"--count \d+", "--count 1", command)
            command = re.sub(r"^run ", "run --count 16 ", command)
        arguments = shlex.split(command, comments=True)
        # Studies have tests of their own, and would need the network here.
        if arguments[0] == "bench":
            arguments = ["bench", "--help"] if "paper" in arguments else [*arguments, "--dry-run"]
        if "moses" in arguments and not find_spec("rdkit"):
            continue
        output = re.sub(r"Compiling for this machine.*\n", "", cli(*arguments).output)
        if shows_output:
            checker = doctest.OutputChecker()
            assert checker.check_output(words(shown), words(output), doctest.ELLIPSIS), output


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p)], ids=lambda p: p.name)
def test_commands_and_snippets_run(page, desk, cli):
    if page.name == "molecules.md":
        pytest.importorskip("rdkit")
    if page.name == "commands.md":
        ggen.fit("train.g6", model="graphrnn-mlp", out="model")
    for language, code in blocks(page):
        if file := re.match(r"# (\S+\.(?:py|toml))\n", code):
            Path(file[1]).write_text(code, "utf-8")
        elif language == "python":
            program = compile(code, page.name, "exec")
            if "SLURMCluster" not in code:
                exec(program, desk)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(
                code, {"ggen": ggen, "nx": nx}, page.name, None, None
            )
            with chdir(mkdtemp(dir=".")):
                assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed
        elif "[OPTIONS]" not in code:
            run_commands(code, cli, shows_output=language == "console")


def test_the_readme_quotes_the_tutorial():
    [quoted] = [code for language, code in blocks(ROOT / "README.md") if language == "text"]
    assert quoted in (ROOT / "docs" / "tutorial.md").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            assert anchor in slugs, f"{target}#{anchor}"


def test_the_reference_is_current():
    pages = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))["pages"]()
    for name, text in pages.items():
        assert text == (ROOT / "docs" / name).read_text("utf-8"), "Run docs/make_reference.py"
