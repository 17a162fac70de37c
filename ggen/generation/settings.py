"""What a run was made from, for people. Settings that were left as they are stand in run.json."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from ggen._support.tables import Row, TextTable
from ggen._support.text import counted
from ggen.data.source import DataOptions
from ggen.facts import Profile
from ggen.options import Options
from ggen.registry import plugins
from ggen.specs import DatasetSpec, FormatSpec, GeneratorSpec
from ggen.store.migrations import STAGE_KINDS
from ggen.store.record import RunRecord, Stage

_ALWAYS_USED = ("batch_size", "learning_rate")
_BUDGETS = ("steps", "minutes", "default_steps", "default_minutes")


def settings_table(record: RunRecord, title: str) -> TextTable:
    """The data, the stages and the training, with the options that are not at their defaults."""
    return TextTable(title, (), list(map(Row, _settings(record))), labels=2)


def sizes_text(profile: Profile) -> str:
    """'12 nodes', or '10 to 20 nodes'."""
    least = f"{profile.min_nodes:,} to " * (profile.min_nodes < profile.max_nodes)
    return least + counted(profile.max_nodes, "node")


def stage_text(kind: str, stage: Stage) -> str:
    """Its name, and the options that are not at their defaults."""
    specs = STAGE_KINDS[kind]
    defaults = [stage.spec(specs).options()] if stage.is_installed(specs) else []
    return _named(stage.name, _changed(stage.options, defaults))


def _settings(record: RunRecord) -> Iterator[tuple[str, str]]:
    profile, data = record.profile, record.data
    readers = [*plugins().all(FormatSpec), *plugins().all(DatasetSpec)]
    reading = _changed(data.options, [DataOptions(), *(spec.options() for spec in readers)])
    reading.pop("directed", None)
    yield "data", _named(data.source, reading)
    kind = "directed graph" if profile.directed else "undirected graph"
    seen = data.graphs - len(record.split.test)
    yield "learnt from", f"{counted(seen, kind)} of {sizes_text(profile)}"
    for name, stage in record.stages.items():
        yield name, stage_text(name, stage)
    if record.columns:
        names = ", ".join(field.name for field in record.columns.schema)
        yield "columns", f"{names} (by {record.columns.model.name})"
    if record.training:
        usual = record.model.spec(GeneratorSpec).training
        changed = _changed(record.training, [usual] if usual else [])
        used = {key: record.training[key] for key in _ALWAYS_USED if key in record.training}
        used |= {key: value for key, value in changed.items() if key not in _BUDGETS}
        spent = f"{counted(record.steps, 'step')} in {record.progress.seconds:.1f} s"
        yield "training", _named(spent + ", interrupted" * (not record.progress.finished), used)
    if record.progress.best_loss is not None:
        yield "validation loss", f"{record.progress.best_loss:.2f} nats for each graph, at best"
    if required := [*record.required, *record.learnt]:
        yield "required of samples", ", ".join(required)
    yield "seed", str(record.seed)
    yield "made with", f"ggen {record.versions.get('ggen-toolkit', '')}"


def _changed(values: Mapping[str, Any], defaults: Iterable[Options]) -> dict[str, Any]:
    usual = msgspec.json.decode(msgspec.json.encode(list(defaults)))

    def is_usual(key: str, value: Any) -> bool:
        # Where the default is None, 0 turns off what the data turned out not to need.
        same = (value, None) if value == 0 and value is not False else (value,)
        return value is None or any(each[key] in same for each in usual if key in each)

    plain = msgspec.json.decode(msgspec.json.encode(values))
    return {key: value for key, value in plain.items() if not is_usual(key, value)}


def _named(name: str, options: Mapping[str, Any]) -> str:
    pairs = ", ".join(f"{key} {_brief(value)}" for key, value in options.items())
    return f"{name} ({pairs})" if pairs else name


def _brief(value: Any) -> str:
    if isinstance(value, list) and any(isinstance(each, list) for each in value):
        return str(len(value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)
