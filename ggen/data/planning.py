"""Settles what is to be read, and with which options, before anything is."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ggen.data.locating import Located, find_dataset, find_files
from ggen.data.options import DataOptions
from ggen.data.source import Source
from ggen.errors import unknown
from ggen.options import Options, parse_options
from ggen.registry import plugins
from ggen.specs import DatasetSpec, FormatSpec, Spec


class ReadingPlan(NamedTuple):
    source: Source
    options: dict[str, Options]
    """For the data set, or for each format, by its name."""
    dataset: DatasetSpec[Any] | None
    files: list[Located]


def plan_reading(
    value: object, format: str | None, encoding: str | None, typed: Mapping[str, Any]
) -> ReadingPlan:
    given = {key.replace("-", "_"): setting for key, setting in typed.items()}
    general = _parse(DataOptions, given)
    source = Source(Path("Python input"), general, encoding)
    dataset, files = None, []
    if isinstance(value, DatasetSpec):
        source.path, dataset = Path(value.name), value
    elif isinstance(value, str | os.PathLike):
        source.path = Path(value).expanduser()
        if isinstance(value, str) and (found := find_dataset(value, source)):
            dataset, implied = found
            given |= implied
        else:
            files = find_files(source, plugins().find(FormatSpec, format) if format else None)
    specs: list[Spec[Any]] = [dataset] if dataset else [located.spec for located in files]
    specs = list({spec.name: spec for spec in specs}.values())
    _check_keys(given, specs, source)
    return ReadingPlan(source, {s.name: _parse(s.options, given) for s in specs}, dataset, files)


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


def resolved_options(
    source: object, *, format: str | None = None, options: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Every option that applies to this source, with defaults filled in, as plain values."""
    plan = plan_reading(source, format, None, options or {})
    structs = (plan.source.options, *plan.options.values())
    return {key: value for struct in structs for key, value in msgspec.to_builtins(struct).items()}
