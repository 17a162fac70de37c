"""Compressed files, archives, and files that are something else."""

import gzip
import io
import random
import shutil
import tarfile
import tempfile
import zipfile
from contextlib import suppress

import networkx as nx
import pytest

import ggen
from ggen import GgenError
from ggen.data import limits, read_splits


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return content.getvalue()


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where archives are unpacked."""
    (folder := tmp_path / "a" / "scratch").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz"])
def test_compressed_files_both_ways(suffix, tmp_path, read_text):
    ggen.write(nx.path_graph(99), path := tmp_path / f"g.gml.{suffix}")
    assert b"node" not in path.read_bytes()
    assert ggen.read(path).edge_count == read_text("download", path.read_bytes()).edge_count == 98
    with pytest.raises(GgenError, match="cut short"):
        read_text(path.name, path.read_bytes()[:-9])


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_reads_as_its_folder(kind, tmp_path, scratch, read_text):
    ggen.write([nx.path_graph(2)] * 2, tmp_path / "pack/set/train.g6")
    ggen.write(nx.path_graph(3), tmp_path / "pack/set/test", format="tu")
    path = shutil.make_archive(tmp_path / "set", kind, tmp_path / "pack")
    train, _, test = read_splits(path)
    assert (train.sizes.tolist(), test.sizes.tolist()) == ([2, 2], [3])
    assert len(read_text("download", (tmp_path / path).read_bytes())) == 3
    assert not list(scratch.iterdir())


def test_messages_name_the_file_within_the_archive(read_text):
    with pytest.raises(GgenError, match=r"g\.zip.in.bad\.jsonl, line 1"):
        read_text("g.zip", zipped({"in/bad.jsonl": "{", "__MACOSX/._bad.jsonl": ""}))
    with pytest.raises(GgenError, match="archive within an archive"):
        read_text("g.zip", zipped({"inner.zip": zipped({"g.edges": "a b"})}))


def test_names_and_links_lead_nowhere_outside(tmp_path, scratch, read_text):
    for name in ("../../out.edges", "..\\..\\out.edges", str(tmp_path / "out.edges")):
        assert read_text("g.zip", zipped({name: "a b\n"})).edge_count == 1
    (tmp_path / "private.edges").write_text("x y\n")
    with tarfile.open(tmp_path / "g.tar", "w") as tar:
        link = tarfile.TarInfo("link.edges")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "private.edges")
        tar.addfile(link)
    with pytest.raises(GgenError, match="no graph files"):
        ggen.read(tmp_path / "g.tar")
    assert not list(tmp_path.rglob("out.edges"))


def test_an_archive_has_one_limit_for_all_its_files(read_text, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION", 2**20)
    monkeypatch.setattr(limits, "MAX_MEMBERS", 5)
    text = b"A_\n" + b"\n" * 400_000
    for files in (
        {f"{number}.g6": text for number in range(3)},
        {f"{number}.g6.gz": gzip.compress(text) for number in range(3)},
        {f"{number}.g6": "A_" for number in range(6)},
    ):
        with pytest.raises(GgenError, match="past the limit"):
            read_text("g.zip", zipped(files))


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_a_damaged_archive_is_read_or_refused(kind, tmp_path, read_text):
    ggen.write(nx.path_graph(9), tmp_path / "pack/g.edges")
    whole = (tmp_path / shutil.make_archive(tmp_path / "g", kind, tmp_path / "pack")).read_bytes()
    with pytest.raises(GgenError):
        read_text(f"g.{kind}", whole[:90])
    rng = random.Random(0)
    for _ in range(100):
        content = bytearray(whole)
        content[rng.randrange(min(len(whole), 3000))] = rng.randrange(256)
        with suppress(GgenError):
            assert len(read_text(f"g.{kind}", bytes(content))) <= 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("g.txt", b"%PDF-1.4\n1 0\n", "PDF"),
        ("g.h5", b"\x89HDF\r\n\x1a\n\0", "HDF5"),
        ("g.csv", zipped({"xl/workbook.xml": ""}), "zip archive or a workbook"),
        ("g.edges", b"<!DOCTYPE html>\n<html lang>\n", "web page"),
        ("g.edges", b"version https://git-lfs.github.com/spec/v1\nsize 12\n", "Git LFS"),
        ("g.yaml", b"nodes: 3\nedges: 2\n", "YAML"),
        ("g.zip", b"Not Found", "no zip or tar"),
        ("g.gml", b"digraph { a -> b }", 'format="dot"'),
    ],
)
def test_something_else_is_refused_by_name(name, content, cause, read_text):
    with pytest.raises(GgenError, match=cause):
        read_text(name, content)
