"""Sets of the TUDataset collection (Morris et al., 2020)."""

import re
from pathlib import Path

from numpy.random import Generator

from ggen import GgenError
from ggen.data import load
from ggen.graphs import Graphs
from ggen_plugins.datasets.downloads import Remote, fetch, local, on_github

_COLLECTION = "https://www.chrsmrrs.com/graphkerneldatasets/"
_GRAPHRNN = on_github("JiaxuanYou/graph-generation", "3444b8ad2fd7ecb6ade45086b4c75f8e2e9f29d1")
_GRAKEL = on_github("ysig/GraKeL", "24d496d8dac448bd520ac8d83b571fbaafc0db71")
# The collection publishes no checksums, so these sets come from copies that cannot change.
_PINNED = {
    "ENZYMES": f"{_GRAPHRNN}dataset/",
    "PROTEINS_full": f"{_GRAPHRNN}dataset/",
    "MUTAG": f"{_GRAKEL}grakel/tests/data/",
}
_CHECKSUMS = {
    "ENZYMES": {
        "A": "5553c84f8f562f3e199dfd27192174f485e85c44c1357661098668937a739cbf",
        "graph_indicator": "95ba0fa47eba6f02e6b754a215dc66d5b49de3f45f57a128514301a8d7ed5f46",
        "graph_labels": "04743e08967e61e65cdacbb90f8df6ee53742b3d2e7b84675b85ebac70506856",
        "node_labels": "8263eb9b64efa231a5886343483ccfc0342f2407014763a8f738fd51c32ce770",
    },
    "MUTAG": {
        "A": "d9656ca7493f3445d737c711710bb36fd432dddd1c0ea32e1d4713c86ebd28e2",
        "edge_labels": "4669ce755075ff86c3240709345745886400908fa637a49310459b9c267b3e56",
        "graph_indicator": "7d520a4d6c7961c0cdeabe076d8fe27e795b6d373485c9a2b744987e560a2056",
        "graph_labels": "a1518ea39ba3426bd42f57396b9c4baffe68e9adc718caeeab0119c6591a5f2c",
        "node_labels": "678f429965490e84dd27713017538c995fc05d1621beac910848b600015ee863",
    },
    "PROTEINS_full": {
        "A": "4c4b33e272fc95cac6d27ed6d5d12b9a852c8610e91fff59f8f0dbdd5a20df67",
        "graph_indicator": "8d4ff1e852a5c28561e9bffb44cf9490bc552b13a3b6156dd12dc7f44e9afc4a",
        "graph_labels": "c0ef9810c440775252872318d0c8adc385588e14bc4c47a2c34aa96ee3c7cdcd",
        "node_labels": "f758e8ad3d6e3c026b50833d75f6f90735b94eb3345e4243707f495ca8afea8d",
    },
}


def by_name(_: Generator, name: str) -> Graphs:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise GgenError("Name a set of the TUDataset collection after a slash, as in tu/NCI1.")
    name = next((known for known in _PINNED if known.lower() == name.lower()), name)
    if folder := local(f"tu/{name}"):
        return _read(folder)
    if name not in _PINNED:
        return _from_archive(fetch(Remote(f"tu/{name}.zip", f"{_COLLECTION}{name}.zip", None)))
    files = {f"{name}/{name}_{part}.txt": sha256 for part, sha256 in _CHECKSUMS[name].items()}
    paths = [fetch(Remote(f"tu/{f}", _PINNED[name] + f, sha256)) for f, sha256 in files.items()]
    return _read(paths[0].parent)


def _read(folder: Path) -> Graphs:
    """Structure and labels alone, and without the notes of reading, which no user could act on."""
    return load(folder, format="tu", options={"columns": "none"}).splits.train


def of_sizes(rng: Generator, name: str, least: int, most: int) -> Graphs:
    graphs = by_name(rng, name)
    return graphs[(least <= graphs.sizes) & (graphs.sizes <= most)]


def _from_archive(path: Path) -> Graphs:
    try:
        return _read(path)
    except GgenError as error:
        raise GgenError(f"{error.with_flags} Delete it and try again.") from None
