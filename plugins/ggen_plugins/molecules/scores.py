"""Scores of the valid molecules among the samples, against those of the reference.

Each floor is what training molecules score, as many of them as there are valid samples, since
all of these figures depend on that number.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from math import sqrt
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Any, Literal, TypeVar
from zipfile import BadZipFile

import numpy as np
import rdkit
from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator, rdMolDescriptors

from ggen.arrays import Floats
from ggen.evaluation import MOST_JUDGED, Finding, LeftOut, Score, Trial
from ggen.graphs import Graphs, once_for_each_batch
from ggen.support import cache_folder, counted, stream
from ggen_plugins.molecules import STEREO
from ggen_plugins.molecules.atoms import Mol
from ggen_plugins.molecules.structures import is_molecule, molecules

if TYPE_CHECKING:
    from ggen_plugins.molecules.chemnet import Moments

Measured = TypeVar("Measured")

_REFERENCE_FOR_EACH_SAMPLE = 50
"""A finite set adds to the FCD in inverse proportion to its size, so more would change little."""
_CHEMNET_Z = 4
"""Above the usual bound, since the law of the distance is only approximate."""
_FEWEST_CACHED = 5000
_LEAST_SCAFFOLD_RINGS = 2


class _Set:
    """Valid molecules, with whatever has been measured on them."""

    def __init__(self, graphs: Graphs) -> None:
        self.graphs = graphs
        self._known: dict[object, Any] = {}

    @cached_property
    def molecules(self) -> list[Mol]:
        return [molecule for molecule, valid in molecules(self.graphs) if valid]

    def measured(self, measure: Callable[["_Set"], Measured]) -> Measured:
        if measure not in self._known:
            self._known[measure] = measure(self)
        return self._known[measure]  # type: ignore[no-any-return]


@once_for_each_batch
def _sets_of(_: Graphs) -> dict[tuple[int, int], _Set]:
    return {}


def _valid(graphs: Graphs, most: int, seed: int) -> _Set:
    """At most so many at random, and the same ones at every call."""
    valid = np.flatnonzero(is_molecule(graphs))
    sets, key = _sets_of(graphs), (min(most, len(valid)), seed)
    if key not in sets:
        chosen = np.sort(stream(seed, "molecules").permutation(valid)[:most])
        sets[key] = _Set(graphs.take(chosen))
    return sets[key]


def _score(
    trial: Trial,
    measure: Callable[[_Set], Measured],
    compare: Callable[[Measured, Measured], float],
    kind: Literal["distance", "mmd2", "score"],
    meaning: str = "",
    most: tuple[int, int] | None = None,
    test: Callable[[Measured, Measured, Score], Finding | None] | None = None,
) -> Score:
    """`most` bounds the samples and the reference; by default, as the evaluation bounds any set."""
    most = most or (trial.most_graphs, trial.most_graphs)
    samples = _valid(trial.generated, most[0], trial.seed)
    real = _valid(trial.reference, most[1], trial.seed)
    counts = {"generated": len(samples.graphs), "reference": len(real.graphs)}
    for role, count in counts.items():
        if count < 2:
            raise LeftOut(f"the {role} graphs hold {counted(count, 'valid molecule')}")
    target, floor = real.measured(measure), None
    value = compare(samples.measured(measure), target)
    if trial.train is not None:
        seen = _valid(trial.train, len(samples.graphs), trial.seed)
        with suppress(LeftOut):
            floor = compare(seen.measured(measure), target) if len(seen.graphs) > 1 else None
    settings: dict[str, Any] = {"molecules": counts, **({"meaning": meaning} if meaning else {})}
    score = Score(value, None, floor, settings, kind)
    return replace(score, finding=test and test(target, samples.measured(measure), score))


def fcd(trial: Trial) -> Score:
    from ggen_plugins.molecules.chemnet import frechet_distance

    count = len(trial.generated)
    most = count, max(trial.most_graphs, _REFERENCE_FOR_EACH_SAMPLE * count)
    meaning = (
        "fcd and nspdk are distances between the valid molecules and the reference. Both fall as "
        "the number of samples grows, so each floor is taken on as many training molecules."
    )
    return _score(trial, _moments, frechet_distance, "distance", meaning, most, _other_chemistry)


def _other_chemistry(real: "Moments", samples: "Moments", score: Score) -> Finding | None:
    """Whether the means of ChemNet's activations lie further apart than chance would put them."""
    counts = np.array(list(score.settings["molecules"].values()))
    spread = np.average([samples.covariance, real.covariance], axis=0, weights=counts - 1)
    usual = np.trace(spread) * (1 / np.minimum(counts, MOST_JUDGED)).sum()
    # By chance the squared distance is about `usual` times a mean of so many squared normals.
    freedom = np.trace(spread) ** 2 / max(np.square(spread).sum(), 1e-12)
    bound = (1 + _CHEMNET_Z * sqrt(2 / 9 / max(freedom, 1))) ** 3  # Wilson and Hilferty's.
    if counts.min() < 10 or np.square(real.mean - samples.mean).sum() <= usual * bound + 1e-9:
        return None
    floor = "" if score.floor is None else f", and as many real ones {score.floor:.2f}"
    return Finding(
        "ChemNet, which predicts what molecules do in the body, sees other chemistry: "
        f"the samples score an FCD of {score.value:.2f}{floor}.",
        0.1,
    )


def _moments(valid: _Set) -> "Moments":
    """Those of a large set take minutes, so they are kept in the user's cache folder."""
    from ggen_plugins.molecules.chemnet import Moments, moments_of

    path = _cache_path(valid.graphs) if len(valid.graphs) >= _FEWEST_CACHED else None
    if path:
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), np.load(path) as kept:
            return Moments(kept["mean"], kept["covariance"])
    moments = moments_of([Chem.MolToSmiles(each) for each, _ in molecules(valid.graphs)])
    if path:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with NamedTemporaryFile(dir=path.parent, delete=False) as file:
                np.savez(file, **moments._asdict())
            Path(file.name).replace(path)
    return moments


def _cache_path(graphs: Graphs) -> Path:
    """RDKit's version counts, since its canonical SMILES change from time to time."""
    digest = sha256(rdkit.__version__.encode())
    for array in (graphs.node_ptr, graphs.indptr, graphs.indices):
        digest.update(array.tobytes())
    for column in filter(None, (graphs.node_labels, graphs.edge_labels)):
        digest.update(repr(column.vocabulary).encode() + column.codes.tobytes())
    if marks := graphs.graph_data.get(STEREO):
        digest.update(repr(marks.texts()).encode())
    return cache_folder() / "chemnet" / f"{digest.hexdigest()[:32]}.npz"


def nspdk(trial: Trial) -> Score:
    def distance(first: Floats, second: Floats) -> float:
        return float(np.square(first - second).sum())

    most = len(trial.generated), max(trial.most_graphs, 5 * len(trial.generated))
    return _score(trial, _mean_features, distance, "mmd2", most=most)


def _mean_features(valid: _Set) -> Floats:
    from ggen_plugins.molecules.nspdk import mean_features

    return mean_features(molecule for molecule, _ in molecules(valid.graphs))


def snn(trial: Trial) -> Score:
    def similarity(samples: Sequence[Any], real: Sequence[Any]) -> float:
        nearest = (max(DataStructs.BulkTanimotoSimilarity(each, real)) for each in samples)
        return sum(nearest) / len(samples)

    meaning = "snn and scaffolds are similarities to the reference, from 0 to 1."
    return _score(trial, _fingerprints, similarity, "score", meaning)


def _fingerprints(valid: _Set) -> Sequence[Any]:
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=1024)
    return [generator.GetFingerprint(molecule) for molecule in valid.molecules]


def scaffolds(trial: Trial) -> Score:
    def cosine(first: Counter[str], second: Counter[str]) -> float:
        if not second:
            raise LeftOut("no reference molecule has a scaffold of two or more rings")
        lengths = [sum(count**2 for count in each.values()) for each in (first, second)]
        shared = sum(count * second[scaffold] for scaffold, count in first.items())
        return shared / sqrt(lengths[0] * lengths[1]) if shared else 0.0

    return _score(trial, _scaffold_counts, cosine, "score")


def _scaffold_counts(valid: _Set) -> Counter[str]:
    from rdkit.Chem.Scaffolds.MurckoScaffold import GetScaffoldForMol

    ringed = (m for m in valid.molecules if m.GetRingInfo().NumRings() >= _LEAST_SCAFFOLD_RINGS)
    return Counter(Chem.MolToSmiles(GetScaffoldForMol(molecule)) for molecule in ringed)


def _distribution(name: str, value: Callable[[Mol], float]) -> Callable[[Trial], Score]:
    def measure(valid: _Set) -> Floats:
        return np.array([value(molecule) for molecule in valid.molecules])

    def score(trial: Trial) -> Score:
        from scipy.stats import wasserstein_distance

        meaning = "weight, logp and qed are Wasserstein distances, each in its property's unit."

        def distance(first: Floats, second: Floats) -> float:
            return float(wasserstein_distance(first, second))

        def test(real: Floats, samples: Floats, _: Score) -> Finding | None:
            return Finding.between(name, real, samples)

        return _score(trial, measure, distance, "distance", meaning, test=test)

    return score


def _drug_likeness(molecule: Mol) -> float:
    from rdkit.Chem import QED

    with rdkit.rdBase.BlockLogs():
        return float(QED.qed(molecule))


weight = _distribution("molecular weight", rdMolDescriptors._CalcMolWt)
logp = _distribution("logP", lambda molecule: rdMolDescriptors.CalcCrippenDescriptors(molecule)[0])
qed = _distribution("drug-likeness (QED)", _drug_likeness)
