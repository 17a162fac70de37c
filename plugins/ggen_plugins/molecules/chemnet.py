"""ChemNet (Preuer et al., 2018), whose weights the package `fcd` holds, and the Fréchet distance.

The network pads every SMILES to 350 tokens and reads it backwards first. All that it computes from
the padding alone is the same for every molecule, and is computed once here.
"""

import re
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from ggen.arrays import Floats
from ggen.support import progress_bar

_SYMBOLS = "C N O H F Cl P B Br S I Si # ( ) + - 1 2 3 4 5 6 7 8 = [ ] @ c n o s X ."
_CODES = {symbol: code for code, symbol in enumerate(_SYMBOLS.split())}
_TOKEN = re.compile("Cl|Br|Si|.")
_LENGTH, _STEPS = 350, 88
"""Two convolutions of stride 2 make a step of every four tokens."""
_BATCH = 256


class Moments(NamedTuple):
    mean: Floats
    covariance: Floats


def frechet_distance(first: Moments, second: Moments) -> float:
    """Between two normal distributions. Symmetric factors keep it real for few molecules too."""
    roots = []
    for moments in (first, second):
        values, vectors = np.linalg.eigh(moments.covariance)
        roots.append(vectors * np.sqrt(values.clip(min=0)))
    overlap = np.linalg.norm(roots[0].T @ roots[1], "nuc")
    spread = np.trace(first.covariance + second.covariance) - 2 * overlap
    return max(0.0, float(np.square(first.mean - second.mean).sum() + spread))


def moments_of(smiles: Sequence[str]) -> Moments:
    """Of the activations of two or more canonical SMILES."""
    ordered, total, products = sorted(smiles, key=len), np.zeros(512), np.zeros((512, 512))
    with progress_bar(f"ChemNet on {len(smiles):,} molecules") as show:
        for start in range(0, len(ordered), _BATCH):
            values = activations(ordered[start : start + _BATCH]).astype(np.float64)
            total += values.sum(axis=0)
            products += values.T @ values
            show(start / len(ordered))
    mean = total / len(smiles)
    return Moments(mean, (products - np.outer(total, mean)) / (len(smiles) - 1))


@torch.inference_mode()
def activations(smiles: Sequence[str]) -> Floats:
    """[molecules, 512]."""
    first, second = _layers()[2:]
    steps = _convolved(smiles)
    hidden, cell, shared = _after_padding()
    state = [each[len(steps)].expand(len(smiles), -1) for each in (hidden, cell)]
    outputs = []
    for step in steps.flip(0):
        state = _advance(first, _gates(first, step), *state)
        outputs.append(state[0])
    state = [torch.zeros(len(smiles), 512)] * 2
    for step in range(_STEPS):
        gates = _gates(second, outputs.pop()) if outputs else shared[step]
        state = _advance(second, gates, *state)
    return state[0].numpy()


def _convolved(smiles: Sequence[str]) -> torch.Tensor:
    """[steps, molecules, 32], for the steps that see more than padding."""
    rows = [[_CODES.get(t, _CODES["X"]) for t in _TOKEN.findall(text)] for text in smiles]
    rows = [[*row[: _LENGTH - 1], _CODES["."]] for row in rows]
    steps = min(max(map(len, rows)) // 4 + 2, _STEPS)
    values = np.zeros((len(rows), len(_CODES), min(4 * steps + 4, _LENGTH)), np.float32)
    for hot, row in zip(values, rows, strict=True):
        hot[row, range(len(row))] = 1 / len(_CODES)
    signal = torch.from_numpy(values)
    for layer, padding in zip(_layers(), ((1, 1), (1, 2)), strict=False):
        padded = functional.pad(signal, padding)
        signal = functional.selu(functional.conv1d(padded, layer["weight"], stride=2))
    return signal.permute(2, 0, 1)[:steps]


@cache
def _after_padding() -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """By step: the first LSTM's states after reading back to there, and the second's input."""
    first, second = _layers()[2:]
    hidden, cell = torch.zeros(2, _STEPS + 1, 128)
    gates = _gates(first, torch.zeros(1, 32))  # The convolutions have no bias.
    for step in reversed(range(_STEPS)):
        hidden[step], cell[step] = _advance(first, gates, hidden[None, step + 1], cell[step + 1])
    return hidden, cell, _gates(second, hidden)


def _gates(layer: dict[str, torch.Tensor], inputs: torch.Tensor) -> torch.Tensor:
    bias = layer["bias_ih_l0"] + layer["bias_hh_l0"]
    return functional.linear(inputs, layer["weight_ih_l0"], bias)


def _advance(
    layer: dict[str, torch.Tensor], gates: torch.Tensor, hidden: torch.Tensor, cell: torch.Tensor
) -> list[torch.Tensor]:
    """One step of an LSTM, given what its input adds to the gates."""
    admit, keep, new, show = torch.addmm(gates, hidden, layer["recurrent"]).chunk(4, dim=1)
    cell = torch.addcmul(keep.sigmoid() * cell, admit.sigmoid(), new.tanh())
    return [show.sigmoid() * cell.tanh(), cell]


@cache
def _layers() -> list[dict[str, Any]]:
    """The weights of two convolutions and two LSTMs."""
    package = find_spec("fcd")
    assert package is not None and package.origin is not None
    path = Path(package.origin).with_name("ChemNet_v0.13_pretrained.pt")
    layers = [layer[0] for _, layer in torch.load(path, weights_only=True)]
    for lstm in layers[2:]:  # Nearly all the time goes into this product, which is quicker so.
        lstm["recurrent"] = lstm["weight_hh_l0"].T.contiguous()
    return layers
