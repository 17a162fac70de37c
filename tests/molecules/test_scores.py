"""The protocol `molecules`, against RDKit, the package `fcd` and plain definitions."""

from collections import Counter, defaultdict
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from rdkit import Chem, DataStructs, rdBase
from rdkit.Chem import QED, Crippen, Descriptors, rdFingerprintGenerator
from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

import ggen
from ggen import GgenError
from ggen.data.domains import has_twin, twin_classes
from ggen.graphs import Labels
from ggen.graphs.algorithms import isomorphism_classes
from ggen_plugins.molecules import BONDS, chemnet, scores
from ggen_plugins.molecules.structures import is_molecule, structures

XYLENES = ("CC1=C(C)C=CC=C1", "CC1=CC=CC=C1C")


def test_chemnet_agrees_with_the_package_fcd(library):
    import torch
    from fcd.fcd import load_ref_model
    from fcd.utils import get_one_hot

    texts = [*library[::30], "C", "Br[Si](Cl)(I)/C=C/[Se]C", "C[C@H](N)O" * 5, "C" * 349]
    hot = np.array([get_one_hot(text, 350) / 35 for text in texts], np.float32)
    with torch.no_grad():
        expected = load_ref_model()(torch.from_numpy(hot).transpose(1, 2)).numpy()
    # Alone, each has another share of its steps taken from the padding.
    alone = np.concatenate([chemnet.activations([text]) for text in texts])
    assert np.allclose(alone, expected, atol=1e-3)
    assert np.allclose(chemnet.activations(texts[:-1]), expected[:-1], atol=1e-3)


def test_the_frechet_distance_is_the_textbooks():
    from scipy.linalg import sqrtm

    rng = np.random.default_rng(0)
    one, two = (chemnet.Moments(rng.normal(size=6), np.cov(rng.normal(size=(6, 9)))) for _ in "12")
    spread = one.covariance + two.covariance - 2 * sqrtm(one.covariance @ two.covariance).real
    expected = np.square(one.mean - two.mean).sum() + np.trace(spread)
    assert chemnet.frechet_distance(one, two) == pytest.approx(expected)


def test_moments_are_cached_by_content_and_a_damaged_cache_is_replaced(
    library, smi, tmp_path, monkeypatch
):
    monkeypatch.setattr(scores, "_FEWEST_CACHED", 8)
    seen, real = [], chemnet.moments_of
    monkeypatch.setattr(chemnet, "moments_of", lambda texts: seen.append(len(texts)) or real(texts))

    def fcd(reference):
        return ggen.evaluate(smi(reference), smi(library[-3:], "s.smi"), metrics="fcd")["fcd"].value

    first = fcd(library[:8])
    assert fcd(library[:8]) == first and seen == [8, 3, 3]
    [path] = (tmp_path / "cache" / "chemnet").iterdir()
    path.write_bytes(path.read_bytes()[:100])
    assert fcd(library[:8]) == first != fcd(library[1:9])


def nspdk_vector(text):
    """Without hashing: a neighbourhood is its sorted labels and degrees at each distance."""
    graph, molecule = nx.Graph(), Chem.MolFromSmiles(text)
    graph.add_nodes_from((a.GetIdx(), {"label": a.GetSymbol()}) for a in molecule.GetAtoms())
    atoms = list(graph)
    for bond in molecule.GetBonds():
        graph.add_node(key := f"bond {bond.GetIdx()}", label=str(int(bond.GetBondTypeAsDouble())))
        graph.add_edges_from([(key, bond.GetBeginAtomIdx()), (key, bond.GetEndAtomIdx())])
    layers = {atom: list(nx.bfs_layers(graph, atom))[:9] for atom in atoms}
    shapes = {
        atom: [sorted((graph.nodes[v]["label"], graph.degree[v]) for v in layer) for layer in own]
        for atom, own in layers.items()
    }
    counts = defaultdict(Counter)
    for root in atoms:
        for distance, layer in enumerate(layers[root][::2]):
            for other in layer:
                for radius in range(0, min(len(shapes[root]), len(shapes[other])), 2):
                    one, two = (str(shapes[each][: radius + 1]) for each in (root, other))
                    counts[radius, distance].update([(min(one, two), max(one, two)), two])
    scale = {kind: np.linalg.norm(list(own.values())) for kind, own in counts.items()}
    pairs = ((kind, item) for kind, own in counts.items() for item in own.items())
    return {(kind, key): n / scale[kind] / len(counts) ** 0.5 for kind, (key, n) in pairs}


def test_every_score_is_its_plain_definition(library, smi):
    real, made = library[0::13], library[5::17]
    result = ggen.evaluate(
        smi(real), smi([*made, "None", "CC.O"], "s.smi"), train=smi(made, "t.smi")
    )
    assert result.to_dict()["protocol"] == "molecules" and not result.left_out
    sides = [[Chem.MolFromSmiles(text) for text in side] for side in (made, real)]

    difference = Counter()
    for sign, side in ((1, made), (-1, real)):
        for text in side:
            difference.update({key: sign * v / len(side) for key, v in nspdk_vector(text).items()})
    assert result["nspdk"].value == pytest.approx(sum(v**2 for v in difference.values()), rel=0.05)

    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=1024).GetFingerprint
    similar = [
        [DataStructs.TanimotoSimilarity(morgan(a), morgan(b)) for b in sides[1]] for a in sides[0]
    ]
    assert result["snn"].value == pytest.approx(np.max(similar, axis=1).mean())

    cores = [[MurckoScaffoldSmiles(mol=each) for each in side] for side in sides]
    kinds = {c for c in cores[0] + cores[1] if Chem.MolFromSmiles(c).GetRingInfo().NumRings() > 1}
    one, two = (np.array([side.count(kind) for kind in sorted(kinds)]) for side in cores)
    cosine = one @ two / np.linalg.norm(one) / np.linalg.norm(two)
    assert 0 < result["scaffolds"].value == pytest.approx(cosine)

    for name, value in {
        "weight": Descriptors.MolWt,
        "logp": Crippen.MolLogP,
        "qed": QED.qed,
    }.items():
        one, two = (np.sort(list(map(value, side))) for side in sides)
        moved = np.abs(one.repeat(len(two)) - two.repeat(len(one))).mean()
        assert result[name].value == pytest.approx(moved)
    # The training molecules are the valid samples here.
    for name in ("fcd", "nspdk", "snn", "scaffolds", "weight", "logp", "qed"):
        assert result[name].floor == pytest.approx(result[name].value, rel=1e-4)


@pytest.mark.parametrize("options", [{}, {"data.invalid": "skip"}])
def test_invalid_lines_count_and_twins_go_by_the_molecule(options, smi):
    samples = [*XYLENES, "OCC", "C[C@H](N)O", "None", "C(C)(C)(C)(C)C", "c1cccc1", "CC.O"]
    result = ggen.evaluate(
        smi(["CCC", "CCN"]),
        smi(samples, "s.smi"),
        train=smi([XYLENES[0], "C[C@@H](N)O"], "t.smi"),
        metrics="validity,uniqueness,novelty,valid-unique-novel",
        options=options,
    )
    values = {name: score.value for name, score in result.metrics.items()}
    expected = {"validity": 4 / 8, "uniqueness": 3 / 4, "novelty": 1 / 4}
    assert values == {**expected, "valid-unique-novel": 1 / 8}


def test_the_verdict_names_invalid_lines_and_other_chemistry(library, smi):
    real, fresh = np.split(np.random.default_rng(0).permutation(library)[:60], 2)
    scorer = ggen.evaluation.Scorer(smi(real, "real.smi"))
    verdict = scorer.score(smi([*fresh, *["C(C"] * 10])).verdict
    assert verdict.reasons == ("25% are not a valid molecule; every real graph is.",)
    result = scorer.score(smi("C" * length + "O" for length in range(25, 50)))
    assert result["fcd"].differs and result["weight"].differs and not result["validity"].differs
    assert any(reason.startswith("molecular weight: ") for reason in result.verdict.reasons)


def test_samples_without_a_valid_molecule_are_scored(smi):
    result = ggen.evaluate(smi(["CCC", "CCN"]), smi(["None", "C1"], "s.smi"))
    assert result["validity"].value == 0 and {"fcd", "uniqueness"} <= set(result.left_out)


def test_twins_are_exactly_those_with_one_canonical_smiles(library, graphs_of):
    # The two octatetraenes have one skeleton, but are not aromatic, and so are two molecules.
    texts = [*library[::9], *XYLENES, "CC1=C(C)C=CC=CC=C1", "CC1=CC=CC=CC=C1C", "[13CH4]", "C"]
    molecules = [Chem.MolFromSmiles(text) for text in texts]
    texts += [t for m in molecules for t in Chem.MolToRandomSmilesVect(m, 3, randomSeed=1)]
    graphs, keys = graphs_of(*texts), [Chem.CanonSmiles(text) for text in texts]
    order = list(dict.fromkeys(keys))
    assert twin_classes(graphs).tolist() == list(map(order.index, keys))
    assert isomorphism_classes(graphs).max() >= len(order)
    for step in (2, 3, 7):
        assert has_twin(graphs, graphs[::step]).tolist() == [key in keys[::step] for key in keys]
    assert not has_twin(graphs[:3], graphs_of("C")).any()


def test_the_check_is_rdkits_verdict_on_graphs_with_random_labels(library, graphs_of):
    graphs, rng = graphs_of(*library, "CN(=O)=O"), np.random.default_rng(0)
    atoms, (sources, targets, bonds) = graphs.node_labels.texts(), graphs.edges()
    kinds = ["C", "N", "N+", "O", "O-", "S", "P", "F", "B-", "CH2", "I", "Xx"]
    atoms = [rng.choice(kinds) if rng.random() < 0.05 else atom for atom in atoms]
    orders = [rng.choice(BONDS) if rng.random() < 0.03 else bond for bond in bonds.texts()]
    changed = ggen.Graphs.from_edges(
        graphs.sizes, sources, targets, node_labels=Labels.of(atoms), edge_labels=Labels.of(orders)
    )
    with rdBase.BlockLogs():
        expected = [
            bool(m and Chem.MolFromSmiles(Chem.MolToSmiles(m))) for m in structures(changed)
        ]
    assert is_molecule(changed).tolist() == expected and 0.2 < np.mean(expected) < 0.8
    assert not is_molecule(graphs.unlabelled()).any()


def test_other_labelled_graphs_are_no_molecules(library, graphs_of):
    graphs = graphs_of(*library[:5])
    labels = graphs.edge_labels
    other = replace(
        graphs, edge_labels=Labels(labels.codes, ("1", "2", "3")[: len(labels.vocabulary)])
    )
    assert ggen.evaluate(other, other, metrics="nodes").protocol == "standard"
    for asked in ({"metrics": "fcd"}, {"protocol": "molecules"}):
        with pytest.raises(GgenError, match="needs 'molecules'"):
            ggen.evaluate(other, other, **asked)
