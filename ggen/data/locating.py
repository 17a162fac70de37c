"""Finds what DATA stands for: a data set, or files with their formats and their split."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ggen._support.text import listed
from ggen.data import archives
from ggen.data.source import DataOptions, Source
from ggen.errors import GgenError, unknown
from ggen.options import Options, parse_options
from ggen.registry import plugins
from ggen.specs import DatasetSpec, FormatSpec, Spec

SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
}
RUN_RECORD, _RUN_SAMPLES = "run.json", "samples.jsonl"
_PAPERWORK = re.compile(r"(readme|licen[cs]e|changelog)\b|[.~]|__", re.IGNORECASE)
_ABOUT_NODES = re.compile(
    r"(.*[-_.])?(nodes|(label|target|feature|attribute|group)s?|communities|cmty)\.(txt|csv|tsv)"
)
_SIGNATURE_BYTES = 2000
_MOST_UNNAMED_FILES = 30
_FRAME_OPTIONS = ("source", "target", "graph")
# What would pass for an edge list, or be refused for the wrong cause, unless a plugin reads it.
_FOREIGN_SUFFIXES = {
    "RDF": ".ttl .nt .n3 .nq .rdf .owl .trig",
    "molecules": ".smi .smiles .sdf .mol .mol2 .pdb .xyz .cif",
    "another graph program's format": ".dl .vna .gw .leda .tlp .xgmml .gxl .lgf",
    "YAML or TOML": ".yaml .yml .toml",
}
_FOREIGN_SIGNATURES = {
    "a web page, as a failed download leaves": r"(?i)\s*<(!doctype html|html)",
    "XML of an unknown kind": r"\s*<(\?xml|!DOCTYPE|!--)",
    "RDF": r"\s*(@prefix|@base)\s",
    "another graph program's format": r"(?i)\s*(dl\s+n\s*=|leda\.graph|\(tlp\s)",
}


class InputFile(NamedTuple):
    """One file to read, with its format and its part of the split."""

    source: Source
    spec: FormatSpec[Any]
    split: str = "train"


class Inputs(NamedTuple):
    """What is to be read, and with which options."""

    source: Source
    options: dict[str, Options]
    """For the data set, or for each format, by its name."""
    dataset: DatasetSpec[Any] | None
    files: list[InputFile]


@contextmanager
def located(
    value: object, format: str | None, encoding: str | None, typed: Mapping[str, Any]
) -> Iterator[Inputs]:
    """The inputs, for as long as the archives among them stay unpacked."""
    given = {key.removeprefix("data.").replace("-", "_"): each for key, each in typed.items()}
    if isinstance(given.get("columns"), list | tuple):
        given["columns"] = ",".join(given["columns"]) or "none"
    source = Source(Path("Python input"), _parse(DataOptions, given), encoding)
    dataset, files = None, []
    with source.findings.cleanup:
        if isinstance(value, DatasetSpec):
            source.path, dataset = Path(value.name), value
        elif not isinstance(value, str | os.PathLike):
            source.frame_options = {key: given.pop(key) for key in _FRAME_OPTIONS if key in given}
        else:
            source.path = Path(value).expanduser()
            if isinstance(value, str) and (found := find_dataset(value, source)):
                dataset, implied = found
                given |= implied
            else:
                files = find_files(source, plugins().find(FormatSpec, format) if format else None)
        specs: list[Spec[Any]] = [dataset] if dataset else [each.spec for each in files]
        specs = list({spec.name: spec for spec in specs}.values())
        _check_keys(given, specs, source)
        yield Inputs(source, {s.name: _parse(s.options, given) for s in specs}, dataset, files)


def resolved_options(
    source: object, *, format: str | None = None, options: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Every option that applies to this source, with defaults filled in, as plain values."""
    with located(source, format, None, options or {}) as inputs:
        structs = (inputs.source.options, *inputs.options.values())
    plain = {key: value for struct in structs for key, value in msgspec.to_builtins(struct).items()}
    return plain | dict(inputs.source.frame_options)


def _parse(kind: Any, given: Mapping[str, Any]) -> Any:
    own = {key: value for key, value in given.items() if key in kind.__struct_fields__}
    return parse_options(kind(), own, "data")


def _check_keys(given: Mapping[str, Any], specs: list[Spec[Any]], source: Source) -> None:
    kinds: list[type[Options]] = [DataOptions, *(spec.options for spec in specs)]
    known = [key for kind in kinds for key in kind.__struct_fields__]
    for key in given:
        if key in known:
            continue
        # A command that reads several sources hands the same options to each.
        if not any(key in spec.options.__struct_fields__ for spec in plugins().all(FormatSpec)):
            raise unknown("option", f"data.{key}", (f"data.{name}" for name in known))
        source.note(f"The option data.{key} does not apply to this source.")


def find_dataset(text: str, source: Source) -> tuple[DatasetSpec[Any], dict[str, str]] | None:
    """The data set that `text` names, with the option that the name sets; None for a path."""
    path = Path(text).expanduser()
    specs = {spec.name: spec for spec in plugins().declared(DatasetSpec)}
    family, _, member = text.partition("/")
    parameter = specs[family].parameter if family in specs and member else None
    if path.exists() and text:
        if text not in specs:
            return None
        if not (path / RUN_RECORD).exists():
            source.note("This is read from the current folder, not the data set of that name.")
            return None
    if text in specs:
        return plugins().find(DatasetSpec, text), {}
    if parameter is not None:
        return plugins().find(DatasetSpec, family), {parameter: member}
    if path.suffix or (os.sep in text and not any(n.startswith(f"{family}/") for n in specs)):
        return None
    raise GgenError(f"There is no file or folder '{text}'. {unknown('data set', text, specs)}")


def find_files(source: Source, chosen: FormatSpec[Any] | None) -> list[InputFile]:
    """The files to read, or the folders where a format is a folder."""
    path = source.path
    if not path.exists():
        raise GgenError(f"There is no file or folder '{path}'.")
    if not path.is_dir():
        if _is_archive(source, chosen):
            return find_files(source.unpacked(), chosen)
        return [_locate_file(source, chosen)]
    if (path / RUN_RECORD).is_file() and (path / _RUN_SAMPLES).is_file():
        return find_files(source.beside(path / _RUN_SAMPLES), None)
    entries = _entries(path)
    if spec := _folder_format(entries, chosen):
        return [InputFile(source, spec)]
    return _split_folder(source, entries, chosen) or _plain_folder(source, entries, chosen)


def plain_name(path: Path) -> str:
    """The file's name as it is compared: in lower case, and without `.gz`, `.bz2` or `.xz`."""
    return (path.stem if path.suffix.lower() in archives.COMPRESSIONS else path.name).lower()


def format_by_suffix(path: Path) -> FormatSpec[Any] | None:
    """The format with the longest suffix that fits."""
    name, registry, specs = plain_name(path), plugins(), _formats()
    suffixes = (suffix for spec in specs for suffix in spec.suffixes)
    if (suffix := max(filter(name.endswith, suffixes), key=len, default=None)) is None:
        return None
    spec = next(spec for spec in specs if suffix in spec.suffixes)
    if not registry.entry(spec).is_built_in:
        built_in = (entry.spec for entry in registry.entries if entry.is_built_in)
        if any(isinstance(each, FormatSpec) and suffix in each.suffixes for each in built_in):
            registry.tell_replacement(spec, f"one for {suffix} files")
    return spec


def _formats() -> list[FormatSpec[Any]]:
    """Those of other distributions first, so that no new built-in one takes their files."""
    others = {id(entry.spec) for entry in plugins().entries if not entry.is_built_in}
    return sorted(plugins().all(FormatSpec), key=lambda spec: id(spec) not in others)


def refuse_lacking_format(path: Path) -> None:
    """Names the command to install a format that has this suffix."""
    for spec in plugins().declared(FormatSpec):
        if spec.lacking and plain_name(path).endswith(spec.suffixes):
            raise GgenError(f"{path}: the format '{spec.name}' {spec.lacking}")


def is_member(path: Path, patterns: Iterable[str]) -> bool:
    """Whether the file's `plain_name` fits one of these patterns, such as `*_A.txt`."""
    return any(fnmatchcase(plain_name(path), pattern.lower()) for pattern in patterns)


def _entries(folder: Path) -> list[Path]:
    def natural(path: Path) -> list[str]:
        return [
            part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)
        ]

    return sorted((p for p in folder.iterdir() if not _PAPERWORK.match(p.name)), key=natural)


def _folder_format(entries: list[Path], chosen: FormatSpec[Any] | None) -> FormatSpec[Any] | None:
    for spec in _formats() if chosen is None else [chosen]:
        if spec.members and any(is_member(path, spec.members[:1]) for path in entries):
            return spec
    return None


def _split_folder(
    source: Source, entries: list[Path], chosen: FormatSpec[Any] | None
) -> list[InputFile]:
    splits = {path: SPLIT_NAMES.get(plain_name(path).partition(".")[0]) for path in entries}
    if "train" not in splits.values():
        return []
    for split in ("train", "val", "test"):
        if len(rivals := [path.name for path in entries if splits[path] == split]) > 1:
            raise source.error(f"{listed(rivals)} each claim to be the {split} split. Keep one")
    if others := [path.name for path in entries if not splits[path]]:
        source.note(f"Left out, as no part of the train, val or test split: {listed(others)}.")
    return [
        each._replace(split=split)
        for path, split in splits.items()
        if split
        for each in find_files(source.beside(path), chosen)
    ]


def _plain_folder(
    source: Source, entries: list[Path], chosen: FormatSpec[Any] | None
) -> list[InputFile]:
    files = [path for path in entries if path.is_file()]
    if len(entries) == len(files) == 1 and source.shown != source.path:
        return find_files(source.beside(files[0]), chosen)
    # An archive often unpacks into a folder within a folder; PyTorch Geometric keeps `raw`.
    inner = [path for path in entries if path.name != "processed"]
    if not files and len(inner) == 1 and not inner[0].is_symlink():
        return find_files(source.beside(inner[0]), chosen)
    if (raw := source.path / "raw").is_dir() and _folder_format(_entries(raw), chosen):
        return find_files(source.beside(raw), chosen)
    if chosen is None:
        wanted = [path for path in files if format_by_suffix(path)] or _lone_graph(source, files)
    else:
        wanted = [path for path in files if plain_name(path).endswith(chosen.suffixes)] or files
    if not wanted:
        for path in files:
            refuse_lacking_format(source.beside(path).shown)
        held = f"It holds {listed([path.name for path in entries])}" if entries else "It is empty"
        raise source.error(
            f"this folder has no graph files. {held}. Name a file or a folder within it, "
            "or give --format"
        )
    if others := sorted(path.name for path in set(entries) - set(wanted)):
        source.note(f"Left out, as not graph files: {listed(others)}.")
    # SNAP and others publish a network beside tables about its nodes, which would pass for edges.
    beside = [path.name for path in wanted if _ABOUT_NODES.fullmatch(plain_name(path))]
    if len(wanted) - 1 == len(beside) > 0:
        source.lose(f"{listed(beside)}, as describing nodes (data.node_table reads such a table)")
        wanted = [path for path in wanted if path.name not in beside]
    return [_locate_file(source.beside(path), chosen) for path in wanted]


def _lone_graph(source: Source, files: list[Path]) -> list[Path]:
    """Among a few files without a telling suffix, the one whose content tells a format."""
    if len(files) > _MOST_UNNAMED_FILES:
        return []
    recognised = [path for path in files if any(by_signature(source.beside(path)))]
    return recognised if len(recognised) == 1 else []


def _locate_file(source: Source, chosen: FormatSpec[Any] | None) -> InputFile:
    if chosen is not None and chosen.members:
        raise source.error(f"the format '{chosen.name}' is a folder. Name the folder")
    if chosen is not None:
        return InputFile(source, chosen)
    general = plugins().all(FormatSpec)[0]
    if (spec := format_by_suffix(source.path)) is None:
        refuse_lacking_format(source.shown)
        spec = general
    # A pipe can be read only once, and is located twice when a run records its options.
    if spec is general and source.path.is_file():
        spec = next(by_signature(source), general)
        if spec is general:
            _refuse_foreign(source, general)
    return InputFile(source, spec)


def _is_archive(source: Source, chosen: FormatSpec[Any] | None) -> bool:
    """A workbook is a zip file too, so a format's suffix or signature comes first."""
    path = source.path
    if not path.is_file():
        return False
    if plain_name(path).endswith(archives.ARCHIVE_SUFFIXES) and not format_by_suffix(path):
        return archives.is_archive(source.data)
    if chosen or format_by_suffix(path):
        return False
    return archives.is_archive(source.data) and not any(by_signature(source))


def _refuse_foreign(source: Source, general: FormatSpec[Any]) -> None:
    suffix, start = Path(plain_name(source.path)).suffix, _start(source)
    if suffix in archives.ARCHIVE_SUFFIXES:
        raise source.error("this is no zip or tar archive, despite its name. Download it again")
    kinds = [kind for kind, pattern in _FOREIGN_SIGNATURES.items() if re.match(pattern, start)]
    kinds += [kind for kind, suffixes in _FOREIGN_SUFFIXES.items() if suffix in suffixes.split()]
    if kinds:
        raise source.error(
            f"this looks like {kinds[0]}, which no installed format reads. Export the graphs as "
            f"GraphML or as a table of edges (for a plain list of edges under this name, give "
            f"--format {general.name})"
        )


def _start(source: Source) -> str:
    # Without NULs and byte-order marks, the ASCII part of UTF-16 reads like any other.
    start = source.data[:_SIGNATURE_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")
    return start.decode("latin-1")


def by_signature(source: Source) -> Iterator[FormatSpec[Any]]:
    """The formats whose files begin as this one does."""
    start = _start(source)
    return (spec for spec in _formats() if spec.signature and re.match(spec.signature, start))
