import logging

import pytest

import ggen


@pytest.fixture
def read_text(tmp_path):
    """Read text or bytes as a file of the given name."""

    def read(name, content, *, format=None, directed=None, encoding=None, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return ggen.read(path, format=format, directed=directed, encoding=encoding, options=options)

    return read


@pytest.fixture
def notes(caplog):
    """What ggen has told the user is in `.text`."""
    caplog.set_level(logging.INFO, logger="ggen")
    return caplog


@pytest.fixture
def named_edges():
    """The edges of all graphs as 'a>b' if directed, or else as 'a-b' with the lesser name first."""

    def edges(graphs):
        pairs = [tuple(map(str, edge)) for graph in graphs for edge in graph.edges]
        return sorted(">".join(p) if graphs.directed else "-".join(sorted(p)) for p in pairs)

    return edges
