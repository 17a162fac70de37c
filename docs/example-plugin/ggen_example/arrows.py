"""A format: one digraph on each line, as in `3: 0>1 0>2`."""

import re

import networkx as nx


def read(source):
    for number, line in enumerate(source.text.splitlines(), 1):
        if not re.fullmatch(r"\d{1,6}:( \d{1,6}>\d{1,6})*", line):
            raise source.error("expected a node count and edges, as in '3: 0>1 0>2'", line=number)
        size, *ends = map(int, re.findall(r"\d+", line))
        if max(ends, default=-1) >= size:
            raise source.error(f"node {max(ends)} does not exist", line=number)
        graph = nx.empty_graph(size, nx.DiGraph)
        graph.add_edges_from(zip(ends[::2], ends[1::2], strict=True))
        yield graph


def write(batches, target):
    target.write_text(
        f"{len(graph)}:" + "".join(f" {u}>{v}" for u, v in graph.edges) + "\n"
        for batch in batches
        for graph in batch
    )
