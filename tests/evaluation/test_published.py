"""Agreement with the values of the published code."""

import json

import networkx as nx
import pytest

import ggen


@pytest.mark.parametrize("index", range(9))
def test_golden_pairs(shared_data, index):
    pair = json.loads((shared_data / "golden" / "mmd.json").read_text())["pairs"][index]
    pair["gran"]["spectral"] = pair["spectral_clipped"]
    reference, other = (ggen.read(shared_data / pair[side]) for side in ("reference", "other"))
    for protocol in ("graphrnn", "gran"):
        result = ggen.evaluate(reference, other, protocol=protocol)
        found = {name: s.value for name, s in result.metrics.items() if s.measure == "mmd2"}
        assert found == pytest.approx(pair[protocol], rel=0, abs=1e-9)


def test_wavelet_agrees_with_spectre():
    """The figure is that of `spectral_filter_stats` in KarolisMart/SPECTRE, with PyGSP 0.6.1."""
    ladders = [nx.ladder_graph(n) for n in range(3, 12)] + [nx.empty_graph(3)]
    others = [nx.wheel_graph(n) for n in range(5, 12)] + [nx.lollipop_graph(5, 7)]
    result = ggen.evaluate(ladders, others, protocol="gran", metrics=["wavelet"])
    # SPECTRE divides each histogram by its sum plus 1e-6.
    assert result["wavelet"].value == pytest.approx(0.2513840669, abs=1e-7)
