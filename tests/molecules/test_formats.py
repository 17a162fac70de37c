"""Reading and writing molecules, with RDKit's own reader as the oracle."""

import logging
import os
import random
import re
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from rdkit import Chem, rdBase

import ggen
from ggen import GgenError
from ggen._support import progress
from ggen.data import write_batches
from ggen.graphs import Labels
from ggen_plugins.molecules.spelling import spelt
from ggen_plugins.molecules.structures import is_molecule, is_sanitisable

ROUNDS = int(os.environ.get("GGEN_FUZZ_ROUNDS", "80"))
AWKWARD = """
    C O [NH4+] [13CH4] [2H]O[2H] [H][H] [H+] [H]C([H])([H])O [CH3] [CH2] C[O] [C] [Na+].[Cl-] [Na]
    CC(=O)[O-].[K+] [Fe+2] Cl[Pt](Cl)(Cl)Cl [O-][n+]1ccccc1 O=n1ccccc1 CN(=O)=O C[N+](=O)[O-]
    c1cc[nH]c1 c1cc[se]c1 [cH-]1cccc1 c1ccc[o+]c1 O=c1cc[nH]cc1 c1ccccc1c1ccccc1 c1ccc2cccc2cc1
    c1cc2ccc3cccc4ccc(c1)c2c34 c1:c:c:c:c:c1 C%10CC%10 C1.C1 C=1CCCCC=1 C12C3C4C1C5C2C3C45 *CC*
    FS(F)(F)(F)(F)F CP(C)(C)=O OCl(=O)(=O)=O [SH4] B(O)O [BH4-] [C-]#[O+] [Rh]$[Rh] [SiH4] [18F]C
    C[C@H](N)C(=O)O C[C@@H](N)C(=O)O F/C=C/F F/C=C\\F [H]/N=C(/C)N C[C@H]1CC[C@@H](C)CC1 C[S@](=O)CC
""".split()  # noqa: SIM905


def canonical(text):
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(text)
    return molecule and Chem.MolToSmiles(molecule)


def written(graphs, folder):
    ggen.write(graphs, folder / "out.smi", force=True)
    return (folder / "out.smi").read_text().splitlines()


@pytest.mark.parametrize("suffix", [".smi", ".smi.gz", ".sdf", ".csv", ".tsv", ".jsonl"])
def test_reading_then_writing_keeps_the_molecule(suffix, smi, tmp_path):
    # A connection table has no bond of order four.
    texts = [text for text in AWKWARD if suffix != ".sdf" or "$" not in text]
    ggen.write(smi(texts), between := tmp_path / f"between{suffix}")
    assert written(between, tmp_path) == list(map(canonical, texts))


@pytest.mark.parametrize("name", ["qm9/test", "zinc250k/test", "moses/test"])
def test_published_molecules_come_back(name, published, smi, tmp_path):
    texts = published(name, 400)
    assert written(smi(texts), tmp_path) == list(map(canonical, texts))


def test_a_stream_is_spelt_as_the_same_molecules(library, graphs_of, tmp_path):
    sheet = nx.convert_node_labels_to_integers(nx.grid_2d_graph(14, 14))
    tangle = nx.random_regular_graph(4, 400, seed=0)
    for graph in (sheet, tangle):
        nx.set_node_attributes(graph, "C", "label")
        nx.set_edge_attributes(graph, "single", "label")
    odd = ["CC(C)(C)(C)C", "None", "C[SH](C)C", "C[IH]C", "[13C@H](F)(Cl)Br", "[H][H].[Hg].[HH]"]
    graphs = graphs_of(*AWKWARD, *library, *odd).shuffled(np.random.default_rng(0))
    for batch in (graphs, ggen.read([sheet])):
        expected = written(batch, tmp_path)
        write_batches([batch], tmp_path / "quick.smi", force=True)
        lines = (tmp_path / "quick.smi").read_text().splitlines()
        assert [canonical(line) or line for line in lines] == expected != lines
    assert spelt(ggen.read([tangle])) == [""]
    write_batches([graphs], tmp_path / "canonical.can")
    assert (tmp_path / "canonical.can").read_text().splitlines() == written(graphs, tmp_path)


def test_mutated_smiles_are_read_as_rdkit_reads_them(library, graphs_of, tmp_path):
    rng, pieces = (
        random.Random(0),
        [*"cccnnosCNO()()1122=#-.:%/", "[nH]", "[n+]", "[c-]", "[C]", ""],
    )
    texts = []
    for _ in range(50 * ROUNDS):
        text = rng.choice(library + AWKWARD)
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(pieces) + text[at + rng.randint(0, 1) :]
        texts.append(text)
    expected = {text: canonical(text) for text in texts if text[:1] not in "#"}
    # Graphs hold no dative bond, and no aromatic one outside a ring.
    expected = {t: each for t, each in expected.items() if not re.search("[<>:]", each or "")}
    if rdBase.rdkitVersion < "2026":
        # It has another view of triple bonds in aromatic rings, and of a proton with a bond.
        disputed = re.compile(r"#[cnos1-9]|[cnos]\d*#|\[H\+\]")
        expected = {t: each for t, each in expected.items() if not disputed.search(t)}
    graphs = graphs_of(*expected)
    valid = is_sanitisable(graphs)
    assert 0.1 < valid.mean() < 0.9
    lines = written(graphs, tmp_path)
    found = {t: line if ok else None for t, line, ok in zip(expected, lines, valid, strict=True)}
    assert {t: (found[t], each) for t, each in expected.items() if found[t] != each} == {}


def test_labels_name_only_what_the_valence_does_not_give(graphs_of):
    graphs = graphs_of("[13CH3][NH3+]", "[CH2]C#N", "c1cc[nH]c1", "[O-][Fe+2]")
    labels = ["13C", "N+", "CH2", "C", "N", "C", "C", "C", "N", "C", "O-", "Fe+2"]
    assert graphs.node_labels.texts() == labels
    assert sorted(graphs[[2]].edges()[2].texts()) == ["double"] * 2 + ["single"] * 3


def test_a_salt_is_a_disconnected_graph(graphs_of):
    salt = graphs_of("CC(=O)[O-].[Na+]")
    assert nx.number_connected_components(salt[0]) == 2
    assert is_sanitisable(salt).all() and not is_molecule(salt).any()


def test_stereo_marks_survive_renumbering_but_never_change_a_molecule(graphs_of, tmp_path):
    texts = ["C[C@H](N)C(=O)O", "C/C=C\\CO"]
    graphs = graphs_of(*texts).shuffled(np.random.default_rng(0))
    assert written(graphs, tmp_path) == list(map(canonical, texts))
    swapped = replace(graphs, graph_data={"stereo": Labels.of(texts[::-1])})
    assert written(swapped, tmp_path) == ["CC(N)C(=O)O", "CC=CCO"]


def test_a_format_without_columns_tells_the_loss_of_stereo_marks(graphs_of, tmp_path):
    with pytest.warns(ggen.GgenWarning, match="graph column 'stereo'"):
        ggen.write(graphs_of("C[C@H](N)O"), tmp_path / "out.g6", lossy=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("C1CC", "not SMILES"),
        ("None", "not SMILES"),
        ("CCé", "not SMILES"),
        ("C(C)(C)(C)(C)C", "valence"),
        ("c1cccc1", "kekulize"),
        ("N->[Pt]", "dative"),
        pytest.param("C" * 2001, "2,000 atoms", id="large"),
        pytest.param("C" * 100_000, "2,000 atoms", id="huge"),
    ],
)
def test_a_bad_line_is_refused_with_its_number_or_skipped_and_counted(text, cause, smi):
    path = smi(["# made by hand", "CCO ethanol", "", f"{text} odd", "CCN ethylamine"])
    with pytest.raises(GgenError, match=rf"line 4: .*{cause}.*data.invalid.: .skip"):
        ggen.read(path)
    with pytest.warns(ggen.GgenWarning, match="Skipped 1 invalid molecule of 3, in lines '4'"):
        graphs = ggen.read(path, options={"invalid": "skip"})
    assert graphs.graph_data["name"].texts() == ["ethanol", "ethylamine"]


def test_an_invalid_sample_is_written_as_it_is(graphs_of, tmp_path):
    lines = written(graphs_of("CC(C)(C)(C)C", "CC.O", "None", "CCO"), tmp_path)
    assert lines == ["CC(C)(C)(C)C", "CC.O", "?", "CCO"]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.smi", ["smiles name logp", "CCO ethanol -0.3", "c1ccccc1 benzene 2.1"]),
        ("a.smi", ["name\tSMILES\tlogp", "ethanol\tCCO\t-0.3", "benzene\tc1ccccc1\t2.1"]),
        ("a.csv", ["name,canonical_smiles,logp", "ethanol,CCO,-0.3", 'benzene,"c1ccccc1', '",2.1']),
        ("a.csv", ["Hits", "Smiles;name;logp", "CCO;ethanol;-0,3", ";;", "c1ccccc1;benzene;2,1"]),
        ("a.txt", ["SMILES\tname\tlogp", "CCO\tethanol\t-0.3", "c1ccccc1\tbenzene\t2.1"]),
    ],
)
def test_names_and_properties_become_graph_columns(name, lines, smi):
    graphs = ggen.read(smi(lines, name))
    assert graphs.sizes.tolist() == [3, 6]
    columns = {name: column.tolist() for name, column in graphs.graph_data.items()}
    assert columns == {"name": ["ethanol", "benzene"], "logp": [-0.3, 2.1]}


@pytest.mark.parametrize("suffix", [".smi", ".sdf", ".csv", ".parquet"])
def test_columns_come_back(suffix, tmp_path):
    values = {"name": ["a, b", "=1+1"], "mass": [1 / 3, None], "ok": [True, False], "n": [7, -1]}
    frame = pd.DataFrame({"smiles": ["CCO", "C[C@H](N)O"], **values})
    path = tmp_path / f"out{suffix}"
    frame.to_parquet(path) if suffix == ".parquet" else ggen.write(frame, path)
    columns = {name: column.tolist() for name, column in ggen.read(path).graph_data.items()}
    assert columns == {**values, "stereo": [None, "C[C@H](N)O"]}
    assert suffix != ".csv" or ",'=1+1," in path.read_text()


def test_smi_has_one_line_for_each_molecule_whatever_its_columns(smi, tmp_path):
    assert written(smi(["OCC ethyl alcohol", "C"]), tmp_path) == ["CCO\tethyl alcohol", "C"]
    assert written(smi(["smiles,logp", "CCO,1.5"], "a.csv"), tmp_path) == ["CCO\t\tlogp=1.5"]
    with pytest.raises(GgenError, match=r"line breaks.*lossy=True"):
        ggen.write(pd.DataFrame({"smiles": ["C"], "name": ["a\nCC"]}), tmp_path / "b.smi")


def test_sdf_agrees_with_rdkits_reader_and_writer(tmp_path, smi):
    molecule = Chem.AddHs(Chem.MolFromSmiles("C[C@H](N)C(=O)[O-]"))
    molecule.SetProp("_Name", "alaninate")
    molecule.SetProp("pKa", "9.7")
    with Chem.SDWriter(str(path := tmp_path / "theirs.sdf")) as writer:
        writer.write(molecule)
    graphs = ggen.read(path)
    assert graphs.sizes.tolist() == [6] and graphs.graph_data["pKa"].tolist() == [9.7]
    ggen.write(graphs, tmp_path / "ours.sdf")
    [back] = Chem.SDMolSupplier(str(tmp_path / "ours.sdf"))
    assert Chem.MolToSmiles(back) == canonical("C[C@H](N)C(=O)[O-]")
    assert (back.GetProp("_Name"), back.GetProp("pKa")) == ("alaninate", "9.7")
    lines = path.read_text().splitlines()
    with pytest.raises(GgenError, match=f"line {len(lines) + 1}: "):
        ggen.read(smi([*lines, *lines[:7]], "cut.sdf"))


def test_a_search_pattern_is_no_molecule(tmp_path):
    (path := tmp_path / "query.mol").write_text(Chem.MolToMolBlock(Chem.MolFromSmarts("C-[N,O]")))
    with pytest.raises(GgenError, match="line 1: this is no definite molecule"):
        ggen.read(path)


def test_the_column_is_chosen_where_that_is_unclear(smi):
    path = smi(["drug_smiles,target_smiles,kind", "CCO,CCCC,a", "CN,CCCCC,b"], "pairs.csv")
    with pytest.raises(GgenError, match=r"data\.structure.: .COLUMN"):
        ggen.read(path)
    graphs = ggen.read(path, options={"structure": "target_smiles", "graph_class": "kind"})
    assert graphs.sizes.tolist() == [4, 5] and graphs.classes.texts() == ["a", "b"]


@pytest.mark.parametrize(
    ("header", "row", "columns"),
    [
        ("mol,pIC50", "{},7.5", ["pIC50"]),
        ("Drug_ID\tDrug\tY", "d\t{}\t1", ["Drug_ID", "Y"]),
        ("My screen\nName,SMILES (Canonical)", "n,{}", ["Name"]),
        (",0", "1,{}", []),
        ("", "{}", []),
        ("", "ZINC1,{}", ["column1"]),
        ("smiles,source,target", "{},ChEMBL,EGFR", ["source", "target"]),
        ("smiles,units,units", "{},nM,nM", ["units", "units3"]),
        ("smiles,id", '"{} |r|",Z1', ["id"]),
    ],
)
def test_a_column_of_smiles_is_found_under_any_name(header, row, columns, library, smi, tmp_path):
    texts = ["C", *library[:9]]
    graphs = ggen.read(smi([header, *map(row.format, texts)], "table.csv"))
    assert list(graphs.graph_data) == columns
    assert written(graphs.with_columns(), tmp_path) == list(map(canonical, texts))


def test_names_may_come_first(smi):
    graphs = ggen.read(smi(["ZINC1 CCO", "ZINC2 c1ccccc1"]))
    assert graphs.sizes.tolist() == [3, 6] and graphs.graph_data["name"].texts()[1] == "ZINC2"


def test_frames_and_parquet_are_searched_for_smiles_too(library, tmp_path):
    frame = pd.DataFrame({"compound": library, "y": 1.5})
    frame.to_parquet(path := tmp_path / "table.parquet")
    assert len(ggen.read(frame)) == len(ggen.read(path)) == len(library)
    assert len(ggen.read(frame.assign(y="EGFR"), options={"structure": "none"})) == 1
    assert len(ggen.read(pd.DataFrame({"reactant": library[:-1], "product": library[1:]}))) == 1


def test_edge_lists_stay_edge_lists(smi):
    assert len(ggen.read(smi(["C1,N2", "N2,S3", "C1,S3"], "cells.csv"))) == 1
    assert len(ggen.read(smi(["C N", "N O", "O C"], "a.txt"))) == 1
    assert len(ggen.read(smi(["source,target,smiles", "a,b,CCO", "b,c,CC"], "a.csv"))) == 1
    assert len(ggen.read(smi(["CCO ethanol", "CC(=O)O acid", "c1ccccc1 benzene"], "b.txt"))) == 3


def test_other_graphs_are_not_written_as_molecules(tmp_path):
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, "C", "node_label")
    with pytest.raises(GgenError, match="holds only molecules"):
        ggen.write([graph], tmp_path / "out.smi")
    assert not (tmp_path / "out.smi").exists()


def test_long_reading_shows_its_progress(smi, caplog, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    with caplog.at_level(logging.INFO, "ggen"):
        ggen.read(smi(["CCO"] * 40_000))
    assert "50% Reading molecules.smi" in caplog.text


@pytest.mark.parametrize("reader", [None, "smiles-table"])
def test_a_formula_is_guarded_in_a_table_and_read_back(reader, tmp_path):
    (tmp_path / "in.smi").write_text("smiles\t@note\nCCO\t=ab\nCCN\t'=cd\n")
    ggen.write(ggen.read(tmp_path / "in.smi"), path := tmp_path / "out.csv")
    assert path.read_text() == "smiles,'@note\nCCO,'=ab\nCCN,''=cd\n"
    assert ggen.read(path, format=reader).graph_data["@note"].texts() == ["=ab", "'=cd"]
