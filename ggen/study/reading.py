"""Reads a study file into a design."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from ggen.errors import GgenError, unknown
from ggen.options import read_toml
from ggen.registry import plugins
from ggen.specs import CheckSpec
from ggen.specs.metrics import METRIC_KINDS
from ggen.study.crossing import combinations_of
from ggen.study.design import NEW_COUNTS, Column, Count, Design, TableDesign
from ggen.study.layers import as_list, converted, layer_of

BUILT_IN = Path(__file__).with_name("builtin")
_QUICK = {"seed": 0, "steps": 200, "count": 128}
"""For a study without a [quick] table."""


class _Heading(msgspec.Struct, frozen=True):
    title: str = ""
    caption: str = ""
    columns: list[str | Column] = []
    figures: bool = True
    threads: Count = 1


def read_design(study: str | os.PathLike[str] | Mapping[str, Any], quick: bool = False) -> Design:
    """`study` is a built-in study's name, a TOML file, or what such a file would hold."""
    if isinstance(study, Mapping):
        return _design(study, "Study", Path(), quick)
    path = _locate(study)
    content = read_toml(path)
    try:
        return _design(content, path.stem, path.parent, quick)
    except GgenError as error:
        raise GgenError(f"{path}: {error}") from None


def _locate(study: str | os.PathLike[str]) -> Path:
    if (path := Path(study).expanduser()).is_file():
        return path
    known = {each.stem: each for each in BUILT_IN.glob("*.toml")}
    if str(study) not in known:
        raise GgenError(
            f"There is no file '{study}'. {unknown('built-in study', str(study), known)}"
        )
    return known[str(study)]


def _design(content: Mapping[str, Any], name: str, folder: Path, quick: bool) -> Design:
    shared = layer_of(content, *_Heading.__struct_fields__, "table", "quick", "name")
    if "name" in shared:
        shared.setdefault("title", shared.pop("name"))
    heading = converted(shared, _Heading)
    tables = [
        layer_of(each, "title", "caption", "columns", "figures", "quick")
        for each in as_list(shared.pop("table", {"title": "Results"}), "table")
    ]
    if quick and not _mentions_quick(content):
        shared["quick"] = _QUICK | {"seed": as_list(shared.get("seed", 0), "seeds")[0]}
    designs = []
    for number, own in enumerate(tables, 1):
        table = converted({**shared, "title": f"Table {number}", "caption": "", **own}, _Heading)
        columns = [Column(c) if isinstance(c, str) else c for c in table.columns]
        _check_columns(columns)
        combinations = combinations_of([shared, own], folder, quick)
        designs.append(
            TableDesign(table.title, table.caption, columns, table.figures, combinations)
        )
    title = (heading.title or name) + " (quick pass)" * quick
    return Design(title, heading.caption, heading.threads, designs)


def _mentions_quick(value: Any) -> bool:
    if isinstance(value, Mapping):
        return "quick" in value or _mentions_quick(list(value.values()))
    return isinstance(value, list) and any(map(_mentions_quick, value))


def _check_columns(columns: Sequence[Column]) -> None:
    for value in filter(None, (each for c in columns for each in (c.value, c.below))):
        kind, _, name = value.partition(".")
        if kind in NEW_COUNTS:
            plugins().find(CheckSpec, name)
        elif kind not in ("orderer", "codec", "model", "training", "data") or not name:
            plugins().find(METRIC_KINDS, value)
