"""The fused GRU against `nn.GRU`, one sequence at a time."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from ggen_plugins.graphrnn import fused
from ggen_plugins.graphrnn.gru import RaggedGRU


def check(inputs, hidden, layers, lengths, use_fused=True, scale=1.0):
    torch.manual_seed(0)
    gru, lengths = RaggedGRU(inputs, hidden, layers, use_fused), np.array(lengths)
    for parameter in gru.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    steps = (scale * torch.randn(lengths.sum(), inputs)).requires_grad_()
    initial = torch.randn(len(lengths), layers, hidden, requires_grad=True)
    direction = torch.randn(len(steps), hidden) / len(steps) ** 0.5
    pieces = zip(steps.split(lengths.tolist()), initial, strict=True)
    results = [
        (outputs, *torch.autograd.grad(outputs, [steps, initial, *gru.parameters()], direction))
        for outputs in (gru(steps, lengths, initial), torch.cat([gru.stack(*p)[0] for p in pieces]))
    ]
    for ours, oracle in zip(*results, strict=True):
        torch.testing.assert_close(ours, oracle, atol=1e-4, rtol=0)


@settings(max_examples=25)
@given(
    inputs=st.integers(1, 40),
    hidden=st.integers(1, 70),
    layers=st.integers(1, 3),
    lengths=st.lists(st.integers(1, 20), min_size=1, max_size=20),
    use_fused=st.booleans(),
)
def test_outputs_and_gradients_match(inputs, hidden, layers, lengths, use_fused):
    check(inputs, hidden, layers, lengths, use_fused)


@pytest.mark.parametrize("shape", [(64, 128, 4, [300, 120] * 5), (8, 16, 4, [37, 5, 1] * 40)])
def test_published_sizes_match(shape):
    check(*shape)


def test_saturated_gates_match():
    check(8, 16, 2, [30] * 3, scale=50)


def test_running_tiles_again_gives_the_same_gradients(monkeypatch):
    monkeypatch.setattr(fused, "_CACHE_BYTES", 0)
    monkeypatch.setattr(fused, "_KEPT_BYTES", 0)
    check(8, 16, 4, [37, 20, 3] * 30)


@pytest.mark.parametrize("use_fused", [True, False])
def test_stepping_matches_the_whole_sequence(use_fused):
    gru = RaggedGRU(5, 20, 3, use_fused).requires_grad_(False)
    inputs, state = torch.randn(6, 11, 5), torch.randn(11, 3, 20)
    expected, _ = gru.stack(inputs, state.transpose(0, 1).contiguous())
    step = gru.stepper()
    torch.testing.assert_close(torch.stack([step(each, state) for each in inputs]), expected)


def test_a_processor_without_wide_vectors_agrees(tmp_path):
    """The matrix product is laid out differently there."""
    portable = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    script = f"import runpy; runpy.run_path({__file__!r})['check'](8, 40, 2, [9, 3, 17] * 4)"
    assert subprocess.run([sys.executable, "-c", script], env=os.environ | portable).returncode == 0
