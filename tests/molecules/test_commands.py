"""Molecules through whole commands, and the three data sets."""

import gzip
import json
from hashlib import sha1
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from rdkit import Chem

import ggen
from ggen import GgenError
from ggen.data import read_splits
from ggen_plugins.datasets import molecules as sets
from ggen_plugins.molecules.structures import is_molecule


def test_run_requires_and_scores_molecules(cli, smi, library, tmp_path):
    data = smi([*library[::3], "C[C@H](N)O"])
    arguments = ("--data", data, "--steps", 20, "--count", 12, "--out", "run")
    scores = json.loads(cli("run", *arguments, "--require", "none", "--json").stdout)
    assert scores["protocol"] == "molecules" and "er" not in scores["baselines"]
    assert "molecule" in ggen.load("run").record.required
    assert 'alt="Real and generated graphs' in (tmp_path / "run" / "report.html").read_text()

    cli("sample", "run", "--count", 40, "--require", "none", "--out", "raw.smi")
    lines = (tmp_path / "raw.smi").read_text().splitlines()
    valid = [bool(Chem.MolFromSmiles(line)) and "." not in line for line in lines]
    result = ggen.evaluate(data, "raw.smi", metrics="validity")
    assert len(lines) == 40 and result["validity"].value == np.mean(valid) < 1

    cli("sample", "run", "--count", 5, "--out", "valid.sdf")
    assert all(Chem.SDMolSupplier("valid.sdf")) and is_molecule(ggen.read("valid.sdf")).sum() == 5

    cli("sample", "run", "--count", 5, "--extend", "c1ccncc1", "--out", "grown.smi")
    grown = map(Chem.MolFromSmiles, (tmp_path / "grown.smi").read_text().split())
    assert [each.HasSubstructMatch(Chem.MolFromSmarts("[#7]1~*~*~*~*~*~1")) for each in grown] == [
        True
    ] * 5
    refusal = cli("sample", "run", "--extend", "scafold.smi", "--out", "x.smi", fails=True)
    assert "is no file, and spells no valid molecules" in refusal.output


def test_salts_in_the_data_leave_the_valences_required(smi, library):
    model = ggen.fit(smi([*library[:9], "C1CC1C(=O)[O-].[Na+]"]), steps=1)
    assert model.record.required == ["valences"]


def test_formulas_are_drawn_with_their_captions(graphs_of, tmp_path):
    graphs = graphs_of("OCC(N)C(=O)O", "CC(C)(C)(C)C", "None")
    ggen.draw(graphs, tmp_path / "a.svg")
    picture = (tmp_path / "a.svg").read_text()
    assert picture.count("<image") == 2 and "C3H7NO3" in picture and "not valid" in picture
    ggen.draw(graphs[:1], tmp_path / "a.png")
    red, green = imread(tmp_path / "a.png")[..., :2].T
    assert ((red > 0.9) & (green < 0.2)).any()  # The oxygen atoms.


def test_the_originals_are_split_as_published(tmp_path, monkeypatch):
    table = b",mol_id,SMILES1,SMILES2\n0,a,C,C\n1,b,CC,CC\n2,c,CCC,CCC\n"
    files = {
        "qm9.csv": table,
        "valid_idx_qm9.json": b'{"valid_idxs": ["000001"]}',
        "zinc250k.smiles": b"C\nC1C\nCC\nCCC\n",
        "valid_idx_zinc250k.json": b"[2]",
        "train.csv.gz": gzip.compress(b"SMILES\nC\nCC\n"),
        "test.csv.gz": gzip.compress(b"SMILES\nCCC\n"),
        "test_scaffolds.csv.gz": gzip.compress(b"SMILES\nCCCC\n"),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    monkeypatch.delenv("GGEN_DATA_DIR", raising=False)
    monkeypatch.setattr(sets, "fetch", lambda remote: tmp_path / remote.name.split("/")[-1])
    monkeypatch.setattr(sets, "_ZINC_CUT_OFF_ROW", 1)
    with pytest.raises(GgenError, match="not the published file"):
        read_splits("qm9")
    monkeypatch.setattr(sets, "_QM9_GIT_HASH", sha1(b"blob %d\0" % len(table) + table).hexdigest())

    def sizes(name, **options):
        splits = read_splits(name, options=options)
        return splits.train.sizes.tolist(), splits.test.sizes.tolist()

    assert sizes("qm9") == ([1, 3], [2])
    assert sizes("zinc250k") == sizes("moses") == ([1, 2], [3])
    assert sizes("moses", test="scaffolds") == ([1, 2], [4])


def test_qm9_is_found_in_the_data_folder(shared_data, monkeypatch):
    monkeypatch.setenv("GGEN_DATA_DIR", str(shared_data))
    train, _, test = read_splits("qm9")
    assert (len(train), len(test)) == (120_803, 13_082) and is_molecule(train).all()


def test_raw_samples_are_drawn_as_they_are(cli):
    Path("raw.smi").write_text("CCO\nC(C)(C)(C)(C)C\nC1CC\n")
    cli("draw", "raw.smi", "--out", "raw.svg")
    picture = Path("raw.svg").read_text()
    assert "(3 graphs)" in picture and "C2H6O" in picture and "not valid" in picture
