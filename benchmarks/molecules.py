"""Molecules: quality under a budget beside an LSTM on SMILES, and the speed of reading.

    python benchmarks/molecules.py qm9 moses --seeds 0 1
    python benchmarks/molecules.py lstm-tuning lstm-10
    python benchmarks/molecules.py reading agreement

Samples are raw, and are kept in ggen-runs/molecules. The LSTM takes the rate with the least
validation loss among the results of `lstm-tuning`.
"""

import gzip
import logging
import os
import subprocess
import sys
from functools import cache
from typing import NamedTuple

import numpy as np
from harness import CHECKS, DATA, parser_for, python, timed
from msgspec.structs import replace
from rdkit import Chem
from results import ROOT, record, rows

import ggen
from ggen.data import read_splits
from ggen.evaluation import Scorer
from ggen_plugins.molecules import chemnet
from ggen_plugins.molecules.structures import is_molecule, molecules


class Case(NamedTuple):
    data: str
    samples: int
    minutes: float | None = None
    """None is the default budget."""
    molecules: int | None = None
    """A random part of the training set."""


CASES = {
    "qm9": Case("qm9", 10_000),
    "zinc250k-15": Case("zinc250k", 10_000, 15),
    "moses": Case("moses", 25_000),
    "moses-15": Case("moses", 25_000, 15),
    "few": Case("moses", 10_000, molecules=3000),
    "lstm-10": Case("moses", 25_000, 10),
}
LSTM_WIDTH, LSTM_RATES = 256, (2e-3, 5e-3, 12e-3, 3e-2)
"""In ten minutes this width sees about 15 tokens for each weight, near the usual optimum of 20.
Short trials would favour a smaller network."""
REFERENCE = DATA / "molecules" / "reference"
MOSES_MOMENTS = REFERENCE / "moses-scaffold-test-chemnet.npz"
MOSES_TRAINING = DATA / "molecules" / "moses" / "train.smi.gz"
JUDGE = CHECKS / "molecules.py"
PEERS = {"qm9": "grum-qm9", "zinc250k": "grum-zinc250k", "moses": "digress-moses"}
SAMPLES = ROOT / "ggen-runs" / "molecules"


@cache
def splits_of(data):
    return read_splits(data, options={"test": "scaffolds"} if data == "moses" else {})


def training_set(case):
    train = splits_of(case.data).train
    if not case.molecules:
        return train
    return train.take(np.random.default_rng(0).choice(len(train), case.molecules, False))


@cache
def scorer(data, metrics):
    """Without the training set, since a distance's floor would double its cost."""
    return Scorer(splits_of(data).test, metrics=metrics)


def values(scorer, samples):
    return {name: score.value for name, score in scorer.score(samples).metrics.items()}


def read_samples(path):
    return ggen.read(path, options={"invalid": "keep"})


def judged_fcd(reference, path):
    return float(subprocess.check_output([sys.executable, JUDGE, reference, path]).split()[-1])


def scores(case, path):
    samples = read_samples(path)
    # Stored moments spare ten minutes of ChemNet on the reference.
    if case.data == "moses" and MOSES_MOMENTS.is_file() and JUDGE.is_file():
        fcd = {"fcd": judged_fcd(MOSES_MOMENTS, path)}
    else:
        fcd = values(scorer(case.data, "fcd"), samples)
    test, train = splits_of(case.data).test, training_set(case)
    return {
        **values(Scorer(test, train=train, metrics="validity,uniqueness,novelty"), samples),
        **values(scorer(case.data, "nspdk"), samples),
        **fcd,
        "data": case.data,
        "samples": case.samples,
    }


def validity_without_redraws(model, case, seed):
    """What is left if a sample whose nodes break their roles is kept too."""
    frontier = model.generator.model
    frontier.options = replace(frontier.options, keep_roles=False)
    samples = model.sample(10_000, require="none", seed=seed)
    return values(scorer(case.data, "validity"), samples)["validity"]


def ours(case, seed, path, steps):
    train = training_set(case)
    budget = {"steps": steps} if steps else {"minutes": case.minutes}
    model, fit_seconds, _ = timed(ggen.fit, train, seed=seed, **budget)
    raw = {"require": "none", "seed": seed, "force": True}
    model.sample_to(path, 100, **raw)  # Compiles.
    return {
        "model": "frontier",
        "orderer": model.record.orderer.name,
        "training_molecules": len(train),
        "steps": model.record.steps,
        "fit_seconds": fit_seconds,
        "training_seconds": model.record.progress.seconds,
        "a_second": case.samples / timed(model.sample_to, path, case.samples, **raw).seconds,
        "validity_without_redraws": validity_without_redraws(model, case, seed),
        **scores(case, path),
    }


@cache
def smiles_of(path):
    return gzip.decompress(path.read_bytes()).decode().split()


def lstm(case, seed, path):
    from smiles_lstm import Lstm

    tuning = rows("molecules", case="lstm-tuning")
    if not tuning:
        sys.exit("Run the case lstm-tuning first.")
    rate = min(tuning, key=lambda row: row["validation_loss"])["rate"]
    model = Lstm(smiles_of(MOSES_TRAINING), LSTM_WIDTH, rate, case.minutes, seed)
    lines, seconds, _ = timed(lambda: "".join(f"{text}\n" for text in model.sample(case.samples)))
    path.write_text(lines)
    return {
        "model": "LSTM on SMILES",
        "rate": rate,
        "steps": model.steps,
        "training_seconds": 60 * case.minutes,
        "a_second": case.samples / seconds,
        **scores(case, path),
    }


def lstm_trial(rate, minutes):
    from smiles_lstm import Lstm

    model = Lstm(smiles_of(MOSES_TRAINING), LSTM_WIDTH, rate, minutes, seed=0)
    return {"minutes": minutes, "steps": model.steps, "validation_loss": model.validation_loss}


def agreement(data):
    """A peer's samples, by ggen and by the independent judge. On MOSES both take stored moments."""
    path = REFERENCE / f"{PEERS[data]}.smi.gz"
    samples = read_samples(path)
    if data == "moses":
        reference, stored = MOSES_MOMENTS, np.load(MOSES_MOMENTS)
        real = chemnet.Moments(stored["mu"], stored["sigma"])
        valid = [molecule for molecule, _ in molecules(samples[is_molecule(samples)])]
        fcd = chemnet.frechet_distance(chemnet.moments_of([*map(Chem.MolToSmiles, valid)]), real)
    else:
        reference = DATA / "molecules" / data / "test.smi.gz"
        fcd = values(scorer(data, "fcd"), samples)["fcd"]
    return {"samples": len(samples), "ours": fcd, "judged": judged_fcd(reference, path)}


def reading():
    """All of MOSES in a process of its own, beside RDKit on a fiftieth."""
    some = smiles_of(MOSES_TRAINING)[::50]
    theirs = timed(lambda: all(map(Chem.MolFromSmiles, some))).seconds
    row = python("import ggen; ggen.read('moses')")
    return row | {"rdkit_microseconds_each": 1e6 * theirs / len(some)}


def main():
    parser = parser_for(__doc__, ["reading", "agreement", "lstm-tuning", *CASES])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1])
    parser.add_argument("--tuning-minutes", type=float, default=1, help="for each rate")
    parser.add_argument("--steps", type=int, help="in place of ggen's budget, to try the script")
    arguments = parser.parse_args()
    if arguments.steps and "GGEN_RESULTS_DIR" not in os.environ:
        parser.error("with --steps, set GGEN_RESULTS_DIR, so that the real results stay")
    logging.basicConfig(level="INFO", format="%(message)s")
    SAMPLES.mkdir(parents=True, exist_ok=True)
    for name in arguments.cases:
        if name == "reading":
            record("molecules", {"case": name}, reading())
        elif name == "lstm-tuning":
            for rate in LSTM_RATES:
                trial = lstm_trial(rate, arguments.tuning_minutes)
                record("molecules", {"case": name, "rate": rate}, trial)
        elif name == "agreement":
            for data in PEERS:
                record("molecules", {"case": name, "data": data}, agreement(data))
        else:
            for seed in arguments.seeds:
                trial = CASES[name], seed, SAMPLES / f"{name}-{seed}.smi"
                row = lstm(*trial) if name == "lstm-10" else ours(*trial, arguments.steps)
                record("molecules", {"case": name, "seed": seed}, row)


if __name__ == "__main__":
    main()
