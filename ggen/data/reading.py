"""Reading graphs from any source."""

import gc
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ggen import seeds
from ggen.data.cutting import cut
from ggen.data.locating import Located, find_dataset, find_files
from ggen.data.objects import parts_of
from ggen.data.options import LABEL_OPTIONS, NONE, DataOptions
from ggen.data.settling import Piece, settle
from ggen.data.source import Source, listed, quoted
from ggen.errors import unknown
from ggen.graphs import Graphs, Splits
from ggen.notes import counted, note, warn
from ggen.options import Options, parse_options
from ggen.registry import plugins
from ggen.specs import DatasetSpec, FormatSpec, Spec


class Reading(NamedTuple):
    splits: Splits
    source: Source
    kinds: list[str]
    """The names of the formats that were read, or of the data set."""
    notes: list[str]
    removed: str
    """Words for the loops and repeated edges that were removed, if any were."""

    def tell(self) -> Splits:
        for message in self.notes:
            note(f"{self.source.path}: {message}")
        if self.removed:
            warn(f"{self.source.path}: removed {self.removed}.")
        return self.splits


def read(
    source: object,
    *,
    format: str | None = None,
    directed: bool | None = None,
    encoding: str | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Graphs:
    """All graphs of a data set's name, a file, a folder, or Python objects.

    `directed` overrules the assumption made where the source states no direction; False also
    drops a stated one. `options` are those of `-o data.KEY=VALUE`, without the prefix.
    """
    if isinstance(source, Graphs) and directed in (None, source.directed) and not options:
        return source
    return load(source, format, directed, encoding, options, seed).tell().merged()


def read_splits(
    source: object,
    *,
    format: str | None = None,
    directed: bool | None = None,
    encoding: str | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    assume_directed: bool = False,
) -> Splits:
    """Graphs to train on, as `read` finds them. Without a split of their own, all are `train`."""
    reading = load(source, format, directed, encoding, options, seed, assume_directed)
    splits, origin = reading.tell(), reading.source
    train = splits.train
    if not train.node_count:
        raise origin.error("there are no graphs to train on" + (" but empty ones" * bool(train)))
    if len(train) == 1 and origin.options.cut is None:
        if splits.val is None and splits.test is None:
            raise origin.error(_single_graph_advice(train, assume_directed))
        warn(f"{origin.path}: the training split is one graph; -o data.cut=ego cuts it into many.")
    return splits


def _single_graph_advice(graph: Graphs, is_for_dags: bool) -> str:
    advice = (
        f"this is a single graph of {counted(graph.node_count, 'node')}, and training needs many. "
        "Cut subgraphs from it with -o data.cut=ego or -o data.cut=walk. If a column tells "
        "several graphs apart, name it with -o data.graph=COLUMN. To train on the one graph as "
        "it is, give -o data.cut=whole"
    )
    if is_for_dags and graph.directed:
        from ggen.graphs.structure import describe_cycle, is_acyclic

        if not is_acyclic(graph).all():
            cycle = describe_cycle(graph)
            return (
                f"{cycle}, so it has no topological order; choose another orderer. Also, {advice}"
            )
    return advice


def resolved_options(
    source: object, *, format: str | None = None, options: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Every option that applies to this source, with defaults filled in, as plain values."""
    plan = _plan(source, format, None, options or {})
    structs = (plan.source.options, *plan.options.values())
    return {key: value for struct in structs for key, value in msgspec.to_builtins(struct).items()}


def load(
    value: object,
    format: str | None = None,
    directed: bool | None = None,
    encoding: str | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    assume_directed: bool = False,
) -> Reading:
    """Read, and return what there is to tell instead of telling it."""
    plan = _plan(value, format, encoding, options or {})
    source, kinds = plan.source, list(plan.options)
    if plan.dataset is not None:
        value = plan.dataset.build(plan.options[plan.dataset.name], seeds.stream(seed, "data"))
    with _no_cycle_collection():
        pieces = _read_files(plan) if plan.files else parts_of(value, source)
    parts, removed = settle(pieces, source, directed, assume_directed)
    parts = _labelled_as_asked(_split_as_asked(parts, source), source)
    if source.options.cut not in (None, "whole"):
        parts = {
            name: cut(graphs, source, seeds.stream(seed, f"cut {name}"))
            for name, graphs in parts.items()
        }
    if not any(parts.values()):
        source.note("There are no graphs in this.")
    kept = {name: graphs for name, graphs in parts.items() if len(graphs) or name == "train"}
    return Reading(Splits(**kept), source, kinds, list(source.findings.notes), removed)


class _Plan(NamedTuple):
    source: Source
    options: dict[str, Options]
    """For the data set, or for each format, by its name."""
    dataset: DatasetSpec[Any] | None
    files: list[Located]


def _plan(
    value: object, format: str | None, encoding: str | None, typed: Mapping[str, Any]
) -> _Plan:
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
    return _Plan(source, {s.name: _parse(s.options, given) for s in specs}, dataset, files)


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


@contextmanager
def _no_cycle_collection() -> Iterator[None]:
    """Parsers make millions of small containers and no cycles; searching them doubles the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _read_files(plan: _Plan) -> dict[str, list[Piece]]:
    pieces: dict[str, list[Piece]] = {"train": []}
    for source, spec, split in plan.files:
        parts = parts_of(spec.build(plan.options[spec.name]).read(source), source)
        if len(parts) > 1 and len(plan.files) > 1:
            raise source.error("this file has a split of its own. Read it by itself")
        for name, part in parts.items():
            pieces.setdefault(split if name == "train" else name, []).extend(part)
        source.release()
    return pieces


def _split_as_asked(parts: dict[str, Graphs], source: Source) -> dict[str, Graphs]:
    if (split := source.options.split) is None:
        return parts
    if len(parts) == 1:
        source.note("The option data.split does not apply, since this has no split of its own.")
        return parts
    if split not in parts:
        raise source.error(f"there is no {split} split, only {' and '.join(parts)}")
    return {"train": parts[split]}


def _labelled_as_asked(parts: dict[str, Graphs], source: Source) -> dict[str, Graphs]:
    for option, field in {**LABEL_OPTIONS, "node_name": "names"}.items():
        named = getattr(source.options, option)
        if named == NONE:
            dropped: dict[str, Any] = {field: None}
            parts = {name: replace(graphs, **dropped) for name, graphs in parts.items()}
        elif named is not None and option not in source.findings.used:
            present = list(source.findings.attributes.get(option, ()))
            if present or all(getattr(graphs, field) is None for graphs in parts.values()):
                raise source.error(
                    f"there is no attribute {quoted(named)} for data.{option}. "
                    f"Found: {listed(present) or 'none'}"
                )
            source.note(f"The option data.{option} does not apply to this source.")
    _mention_unused(source)
    return parts


def _mention_unused(source: Source) -> None:
    findings = source.findings
    known = set(findings.used.values())
    for option, field in LABEL_OPTIONS.items():
        present = findings.attributes.get(option, {})
        unused = [name for name in present if name not in known and name.lower() != "weight"]
        known.update(present)
        if unused and option not in findings.used and getattr(source.options, option) is None:
            hint = f"-o data.{option}=NAME reads one as {field.replace('_', ' ')}"
            source.note(f"Attributes not used: {listed(unused)}; {hint}.")
