"""Reading one graph from each format: ggen against the fastest peer that reads it too.

    pip install igraph pandas openpyxl
    python benchmarks/formats.py [FORMAT ...] [--edges 1000000]

Every reader ends with a graph in memory, so pandas hands its table to igraph. Times are the least
CPU time of three readings on one thread, without imports.
"""

import argparse
import gzip
import logging
import os
import shutil
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

os.environ["OMP_NUM_THREADS"] = "1"

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse
from harness import timed
from results import record

import ggen

EXCEL_ROWS = 2**20 - 1


class Case(NamedTuple):
    name: str
    file: str
    write: Callable[[Path], object]
    peer: str = ""
    read: Callable[[Path], Any] | None = None


def random_edges(count: int) -> pd.DataFrame:
    """Distinct edges, the lesser end first, among a tenth as many nodes."""
    rng = np.random.default_rng(0)
    ends = np.sort(rng.integers(max(count // 10, 100), size=(2 * count, 2)), axis=1)
    table = pd.DataFrame(ends[ends[:, 0] < ends[:, 1]], columns=["source", "target"])
    return table.drop_duplicates()[:count].reset_index(drop=True)


def from_table(table: pd.DataFrame) -> igraph.Graph:
    if not pd.api.types.is_integer_dtype(table.iloc[:, 0]):
        codes, _ = pd.factorize(pd.concat([table.iloc[:, 0], table.iloc[:, 1]]))
        table = table.assign(**dict(zip(table.columns, codes.reshape(2, -1), strict=False)))
    return igraph.Graph.DataFrame(table, directed=False)


def from_matrix(matrix: Any) -> igraph.Graph:
    upper = scipy.sparse.triu(matrix).tocoo()
    return igraph.Graph(matrix.shape[0], np.column_stack([upper.row, upper.col]))


def cases(edges: pd.DataFrame) -> Iterator[Case]:
    size, count = int(edges.max().max()) + 1, len(edges)
    graph = igraph.Graph(size, edges.to_numpy())
    weighted = edges.assign(weight=np.random.default_rng(1).integers(1, 1000, count) / 8)
    named = "n" + edges.astype(str)
    half = scipy.sparse.coo_array((np.ones(count), (edges.source, edges.target)), (size, size))
    matrix = (half + half.T).tocsr()

    def lines(start: str, table: pd.DataFrame) -> Callable[[Path], object]:
        return lambda path: path.write_text(
            start + table.to_csv(sep=" ", header=False, index=False)
        )

    def tagged(tag: str, table: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([pd.Series(tag, table.index), table], axis=1)

    def spaced(path: Path) -> igraph.Graph:
        return from_table(pd.read_csv(path, sep=" ", header=None, comment="%"))

    def write_ogb(path: Path) -> None:
        path.mkdir()
        edges.to_csv(path / "edge.csv.gz", header=False, index=False)
        for item, number in (("node", size), ("edge", count)):
            (path / f"num-{item}-list.csv.gz").write_bytes(gzip.compress(b"%d\n" % number))

    def write_zip(path: Path) -> None:
        (folder := path.with_suffix("")).mkdir()
        edges.to_csv(folder / "edges.csv", index=False)
        shutil.make_archive(str(folder), "zip", folder)

    def write_named_pajek(path: Path) -> None:
        copy = graph.copy()
        copy.vs["name"], copy.es["weight"] = [f"node {i}" for i in range(size)], weighted.weight
        copy.write_pajek(str(path))

    def csv(path: Path) -> igraph.Graph:
        return from_table(pd.read_csv(path))

    def pajek(path: Path) -> igraph.Graph:
        return igraph.Graph.Read_Pajek(str(path))

    both = "pandas, igraph"
    yield Case(
        "edges",
        "g.edges",
        lines("", edges),
        "igraph",
        lambda p: igraph.Graph.Read_Edgelist(str(p), False),
    )
    yield Case(
        "edges, names",
        "n.edges",
        lines("", named),
        "igraph",
        lambda p: igraph.Graph.Read_Ncol(str(p), directed=False),
    )
    yield Case(
        "edges, dicts",
        "d.edges",
        lambda p: nx.write_edgelist(nx.from_pandas_edgelist(weighted, edge_attr=True), p),
        "networkx",
        nx.read_edgelist,
    )
    yield Case("csv, weights", "g.csv", lambda p: weighted.to_csv(p, index=False), both, csv)
    yield Case("pajek", "g.net", lambda p: graph.write_pajek(str(p)), "igraph", pajek)
    yield Case("pajek, names", "n.net", write_named_pajek, "igraph", pajek)
    yield Case(
        "dimacs",
        "g.max",
        lambda p: graph.write_dimacs(str(p), 0, 1, [2] * count),
        "igraph",
        lambda p: igraph.Graph.Read_DIMACS(str(p), True),
    )
    yield Case(
        "lgl",
        "g.lgl",
        lambda p: graph.write_lgl(str(p), None, None),
        "igraph",
        lambda p: igraph.Graph.Read_Lgl(str(p), directed=False),
    )
    yield Case(
        "konect",
        "out.g",
        lines(f"% sym unweighted\n% {count} {size} {size}\n", edges + 1),
        both,
        spaced,
    )
    yield Case(
        "sif",
        "g.sif",
        lines("", named.assign(kind="pp")[["source", "kind", "target"]]),
        both,
        lambda p: from_table(pd.read_csv(p, sep=" ", names=[*"ukv"])[[*"uvk"]]),
    )
    yield Case(
        "ogb",
        "raw",
        write_ogb,
        both,
        lambda p: from_table(pd.read_csv(p / "edge.csv.gz", header=None)),
    )
    yield Case(
        "mtx",
        "g.mtx",
        lambda p: scipy.io.mmwrite(p, matrix, field="pattern", symmetry="symmetric"),
        "scipy, igraph",
        lambda p: from_matrix(scipy.io.mmread(p)),
    )
    yield Case(
        "parquet", "g.parquet", weighted.to_parquet, both, lambda p: from_table(pd.read_parquet(p))
    )
    yield Case(
        "excel",
        "g.xlsx",
        lambda p: edges[:EXCEL_ROWS].to_excel(p, index=False),
        both,
        lambda p: from_table(pd.read_excel(p, engine="calamine")),
    )
    yield Case(
        "mat",
        "g.mat",
        lambda p: scipy.io.savemat(p, {"A": matrix}),
        "scipy, igraph",
        lambda p: from_matrix(scipy.io.loadmat(p)["A"]),
    )
    yield Case(
        "npz",
        "g.npz",
        lambda p: scipy.sparse.save_npz(p, matrix),
        "scipy, igraph",
        lambda p: from_matrix(scipy.sparse.load_npz(p)),
    )
    yield Case("zip", "z.zip", write_zip, both, csv)
    for packing in ("bz2", "xz"):
        yield Case(packing, f"g.csv.{packing}", lambda p: edges.to_csv(p, index=False), both, csv)
    yield Case("metis", "g.metis", lambda p: ggen.write(matrix, p))
    nodes = "".join(f"v {node} a\n" for node in range(size))
    yield Case("gspan", "g.gspan", lines(f"t # 0\n{nodes}", tagged("e", edges.assign(label="b"))))


def seconds(read: Callable[[Path], Any], path: Path, edges: int) -> float:
    times: list[float] = []
    while len(times) < 3 and sum(times) < 5:
        graph, _, cpu_seconds = timed(read, path)
        times.append(cpu_seconds)
        count = next(
            getattr(graph, n) for n in ("edge_count", "ecount", "size") if hasattr(graph, n)
        )
        assert (count() if callable(count) else count) == edges
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*")
    parser.add_argument("--edges", type=int, default=1_000_000)
    arguments = parser.parse_args()
    logging.disable()
    warnings.simplefilter("ignore")
    edges = random_edges(arguments.edges)
    for case in cases(edges):
        if arguments.formats and case.name.partition(",")[0] not in arguments.formats:
            continue
        count = min(len(edges), EXCEL_ROWS) if case.name == "excel" else len(edges)
        with TemporaryDirectory() as folder:
            case.write(path := Path(folder, case.file))
            ours = seconds(ggen.read, path, count)
            theirs = case.read and seconds(case.read, path, count)
        row = {"edges": count, "seconds": ours}
        if theirs:
            row |= {"peer": case.peer, "peer_seconds": theirs, "ratio": theirs / ours}
        record("formats", {"format": case.name}, row)


if __name__ == "__main__":
    main()
