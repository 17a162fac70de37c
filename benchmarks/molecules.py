"""Molecules: quality under a budget beside an LSTM on SMILES, and the speed of reading.

    python benchmarks/molecules.py qm9 moses --seeds 0 1
    python benchmarks/molecules.py lstm-tuning lstm-10 moses-5
    python benchmarks/molecules.py reading

Samples are raw, and are kept in ggen-runs/molecules. The LSTM takes the settings with the least
validation loss among the results of `lstm-tuning`.
"""

import gzip
import logging
import os
import subprocess
import sys
from itertools import product
from typing import NamedTuple

import numpy as np
from harness import CHECKS, DATA, parser_for, python, timed
from results import ROOT, record, rows

import ggen
from ggen.data import read_splits


class Case(NamedTuple):
    data: str
    samples: int
    minutes: float | None = None
    """None is the default budget."""
    molecules: int | None = None
    """A random part of the training set."""


CASES = {
    "qm9": Case("qm9", 10_000),
    "zinc250k": Case("zinc250k", 10_000),
    "zinc250k-15": Case("zinc250k", 10_000, 15),
    "moses": Case("moses", 25_000),
    "moses-5": Case("moses", 25_000, 5),
    "moses-15": Case("moses", 25_000, 15),
    "few": Case("moses", 10_000, molecules=3000),
    "lstm-10": Case("moses", 25_000, 10),
}
LSTM_GRID = list(product((192, 256, 384), (3e-3, 8e-3)))
LSTM_UNTUNED = {"hidden": 256, "rate": 5e-3}
MOSES_MOMENTS = DATA / "molecules" / "reference" / "moses-scaffold-test-chemnet.npz"
SAMPLES = ROOT / "ggen-runs" / "molecules"


def splits_of(case):
    options = {"test": "scaffolds"} if case.data == "moses" else {}
    train, _, test = read_splits(case.data, options=options)
    if case.molecules:
        train = train.take(np.random.default_rng(0).choice(len(train), case.molecules, False))
    return train, test


def scores(case, path, train, test):
    """The distances without their floors, which would double their cost."""
    samples = ggen.read(path, options={"invalid": "keep"})
    shares = ggen.evaluate(test, samples, train=train, metrics="validity,uniqueness,novelty")
    # Stored moments spare ten minutes of ChemNet on the reference.
    judge = CHECKS / "molecules.py"
    is_judged = case.data == "moses" and MOSES_MOMENTS.is_file() and judge.is_file()
    distances = ggen.evaluate(test, samples, metrics="nspdk" if is_judged else "fcd,nspdk")
    row = {name: score.value for name, score in {**shares.metrics, **distances.metrics}.items()}
    if is_judged:
        printed = subprocess.check_output([sys.executable, judge, MOSES_MOMENTS, path])
        row["fcd"] = float(printed.split()[-1])
    return row | {"data": case.data, "training_molecules": len(train), "samples": case.samples}


def ours(case, seed, path, steps):
    train, test = splits_of(case)
    budget = {"steps": steps} if steps else {"minutes": case.minutes}
    model, fit_seconds, _ = timed(ggen.fit, train, seed=seed, **budget)
    raw = {"require": "none", "seed": seed, "force": True}
    model.sample_to(path, 100, **raw)  # Compiles.
    return {
        "model": "frontier",
        "steps": model.record.steps,
        "fit_seconds": fit_seconds,
        "training_seconds": model.record.progress.seconds,
        "a_second": case.samples / timed(model.sample_to, path, case.samples, **raw).seconds,
        **scores(case, path, train, test),
    }


def training_smiles(case):
    packed = (DATA / "molecules" / case.data / "train.smi.gz").read_bytes()
    return gzip.decompress(packed).decode().split()


def lstm(case, seed, path):
    from smiles_lstm import Lstm

    tuning = rows("molecules", case="lstm-tuning")
    best = min(tuning, key=lambda row: row["validation_loss"], default=LSTM_UNTUNED)
    settings = {name: best[name] for name in LSTM_UNTUNED}
    model = Lstm(training_smiles(case), **settings, minutes=case.minutes, seed=seed)
    lines, seconds, _ = timed(lambda: "".join(f"{text}\n" for text in model.sample(case.samples)))
    path.write_text(lines)
    return {
        "model": "LSTM on SMILES" if tuning else "LSTM on SMILES, untuned",
        **settings,
        "steps": model.steps,
        "training_seconds": 60 * case.minutes,
        "a_second": case.samples / seconds,
        **scores(case, path, *splits_of(case)),
    }


def lstm_trial(hidden, rate, minutes):
    from smiles_lstm import Lstm

    model = Lstm(training_smiles(CASES["lstm-10"]), hidden, rate, minutes, seed=0)
    return {"minutes": minutes, "steps": model.steps, "validation_loss": model.validation_loss}


def reading():
    """All of MOSES in a process of its own, beside RDKit on a fiftieth."""
    from rdkit import Chem

    some = training_smiles(CASES["moses"])[::50]
    theirs = timed(lambda: all(map(Chem.MolFromSmiles, some))).seconds
    row = python("import ggen; ggen.read('moses')")
    return row | {"rdkit_microseconds_each": 1e6 * theirs / len(some)}


def main():
    parser = parser_for(__doc__, ["reading", "lstm-tuning", *CASES])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1])
    parser.add_argument("--tuning-minutes", type=float, default=3, help="for each of six trials")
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
            for hidden, rate in LSTM_GRID:
                key = {"case": name, "hidden": hidden, "rate": rate}
                record("molecules", key, lstm_trial(hidden, rate, arguments.tuning_minutes))
        else:
            for seed in arguments.seeds:
                trial = CASES[name], seed, SAMPLES / f"{name}-{seed}.smi"
                row = lstm(*trial) if name == "lstm-10" else ours(*trial, arguments.steps)
                record("molecules", {"case": name, "seed": seed}, row)


if __name__ == "__main__":
    main()
