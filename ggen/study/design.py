"""What a study asks for: its file, read and crossed into tables of combinations.

Settings come in layers: the top of the file, a table, an item of `data` and one of `models`.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import msgspec
from msgspec import Meta

from ggen.errors import GgenError, unknown
from ggen.options import read_toml
from ggen.plan import Wishes
from ggen.registry import plugins
from ggen.specs import CheckSpec, ProtocolSpec
from ggen.specs.metrics import METRIC_KINDS
from ggen.study.run import divide_options

Count = Annotated[int, Meta(ge=1)]
Layer: TypeAlias = dict[str, Any]
"""Settings by their singular name, and options by `STAGE.KEY`. A list is to be crossed."""

NEW_COUNTS = ("new", "distinct")
"""Columns `new.CHECK` and `distinct.CHECK` count samples that pass and have no training twin."""
BUILT_IN = Path(__file__).with_name("builtin")
_QUICK = {"seed": 0, "steps": 200, "count": 128}
"""For a study without a [quick] table."""
MOST_COMBINATIONS = 20_000
_OF_DATA = ("data.", "split.", "protocol", "where")
_OF_SEQUENCES = ("orderer", "codec")
_OF_TRAINING = ("model.", "training.", "steps", "minutes", "batch_size", "device", "temperature")
_ALIASES = {
    **{f"{name}s": name for name in ("model", "orderer", "codec", "seed", "table")},
    **{"dataset": "data", "datasets": "data", "metric": "metrics", "option": "options"},
}


class RunSettings(msgspec.Struct, frozen=True):
    """One combination, as `ggen run` would take it."""

    data: str
    model: str | None = None
    orderer: str | None = None
    codec: str | None = None
    seed: Annotated[int, Meta(ge=0)] = 0
    steps: Count | None = None
    minutes: Annotated[float, Meta(gt=0)] | None = None
    batch_size: Count | None = None
    device: str | None = None
    directed: bool | None = None
    format: str | None = None
    encoding: str | None = None
    count: Count = 256
    require: str = "none"
    temperature: float = 1.0
    where: str | tuple[str, ...] = ()
    protocol: str | None = None
    metrics: tuple[str, ...] = ()
    options: dict[str, Any] = {}


_SETTINGS = tuple(RunSettings.__struct_fields__)


class TableColumn(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    value: str
    name: str = ""
    below: str = ""
    """Show by which share `value` is less than this one."""


@dataclass(frozen=True)
class Combination:
    data: str
    """The name under which tables show the data set."""
    variant: str
    """The model's name in tables, with whatever else tells it from its neighbours."""
    settings: RunSettings


@dataclass(frozen=True)
class TableDesign:
    title: str
    caption: str
    columns: Sequence[TableColumn]
    figures: bool
    combinations: Sequence[Combination]


@dataclass(frozen=True)
class Design:
    title: str
    caption: str
    threads: int
    tables: Sequence[TableDesign]


class _Heading(msgspec.Struct, frozen=True):
    title: str = ""
    caption: str = ""
    columns: list[str | TableColumn] = []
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
        raise GgenError(f"{path}: {error.with_flags}") from None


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
    shared = _layer(content, *_Heading.__struct_fields__, "table", "quick", "name")
    if "name" in shared:
        shared.setdefault("title", shared.pop("name"))
    heading = _converted(shared, _Heading)
    tables = [
        _layer(each, "title", "caption", "columns", "figures", "quick")
        for each in _as_list(shared.pop("table", {"title": "Results"}), "table")
    ]
    if quick and not _mentions_quick(content):
        shared["quick"] = _QUICK | {"seed": _as_list(shared.get("seed", 0), "seeds")[0]}
    designs = []
    for number, own in enumerate(tables, 1):
        table = _converted({**shared, "title": f"Table {number}", "caption": "", **own}, _Heading)
        columns = [TableColumn(c) if isinstance(c, str) else c for c in table.columns]
        _check_columns(columns)
        combinations = _combinations([shared, own], folder, quick)
        designs.append(
            TableDesign(table.title, table.caption, columns, table.figures, combinations)
        )
    title = (heading.title or name) + " (quick pass)" * quick
    return Design(title, heading.caption, heading.threads, designs)


def _mentions_quick(value: Any) -> bool:
    if isinstance(value, Mapping):
        return "quick" in value or _mentions_quick(list(value.values()))
    return isinstance(value, list) and any(map(_mentions_quick, value))


def _check_columns(columns: Sequence[TableColumn]) -> None:
    for value in filter(None, (each for c in columns for each in (c.value, c.below))):
        kind, _, name = value.partition(".")
        if kind in NEW_COUNTS:
            plugins().find(CheckSpec, name)
        elif kind not in ("orderer", "codec", "model", "training", "data") or not name:
            plugins().find(METRIC_KINDS, value)


def _combinations(outer: list[Layer], folder: Path, quick: bool) -> list[Combination]:
    merged = _merged(outer, quick)
    if "data" not in merged:
        raise GgenError('There is no data. Add a line such as data = ["community-small"].')
    found: dict[tuple[str, str, int], Combination] = {}
    for data in (_entry(each, "data") for each in _as_list(merged["data"], "data")):
        models = _merged([*outer, data], quick).get("model", {})
        for model in (_entry(each, "model") for each in _as_list(models, "models")):
            for each in _crossed(outer, data, model, folder, quick):
                if found.setdefault((each.data, each.variant, each.settings.seed), each) != each:
                    raise GgenError(
                        f"Two different rows are called '{each.variant}' on '{each.data}'. "
                        'Tell them apart with name = "...".'
                    )
                _refuse_too_many(len(found))
    return list(found.values())


def _entry(value: Any, key: str) -> Layer:
    """An item of `data` or `models`: a name alone, or a table with settings of its own."""
    entry = _layer(value if isinstance(value, Mapping) else {key: value}, "name", "quick")
    if key not in entry and "name" in entry:
        entry[key] = entry["name"]
    if key == "data" and key not in entry:
        raise GgenError('An entry of data has no source. Write { data = "NAME OR PATH", ... }.')
    if key == "model" and "data" in entry:
        raise GgenError("An entry of models cannot choose its data. Give it a [[table]].")
    _converted({each: entry[each] for each in (key, "name") if each in entry}, dict[str, str])
    return entry


def _crossed(
    outer: list[Layer], data: Layer, model: Layer, folder: Path, quick: bool
) -> Iterator[Combination]:
    values = _merged([*outer, data, model], quick)
    values |= {"data": _source(data["data"], folder), "model": model.get("model")}
    if spec := Wishes.named(values["model"], None, None).generator:
        # What the study sets for other kinds of generator must not rule this one out.
        foreign = _OF_SEQUENCES * (not spec.sequential) + _OF_TRAINING * (spec.training is None)
        own = {*model, *spec.controls, *(f"model.{key}" for key in spec.options.__struct_fields__)}
        values = {k: v for k, v in values.items() if k in own or not k.startswith(foreign)}
    metrics = values.pop("metrics", ())
    lists = {key: _as_list(value, key) for key, value in values.items()}
    _refuse_too_many(prod(map(len, lists.values())))
    # An entry without a name of its own is known by what it sets.
    telling = [
        key
        for key in lists
        if key not in ("data", "model", "seed")
        and (len(lists[key]) > 1 or (key in model and "name" not in model))
    ]
    for chosen in (dict(zip(lists, each, strict=True)) for each in product(*lists.values())):
        options = {key: value for key, value in chosen.items() if "." in key}
        named = [metrics] if isinstance(metrics, str) else metrics
        settings = _converted({**chosen, "options": options, "metrics": named}, RunSettings)
        _check_names(settings)
        # Rows under one floor must share their test graphs and their metrics.
        of_data = [key for key in telling if key.startswith(_OF_DATA)]
        of_model = [key for key in telling if key not in of_data]
        yield Combination(
            _titled(data.get("name") or data["data"], of_data, chosen),
            _titled(model.get("name") or settings.model or "default", of_model, chosen),
            settings,
        )


def _titled(name: str, keys: Sequence[str], chosen: Layer) -> str:
    words = (str(chosen[k]) if k in ("orderer", "codec") else f"{k}={chosen[k]}" for k in keys)
    return f"{name} ({', '.join(words)})" if keys else name


def _source(text: str, folder: Path) -> str:
    """A path counts from the study file's folder, if it exists there."""
    return str(folder / text) if text and (folder / text).exists() else text


def _check_names(settings: RunSettings) -> None:
    """A misspelt name is refused at once, rather than listed as one more that cannot work."""
    Wishes.named(settings.model, settings.orderer, settings.codec)
    if settings.protocol:
        plugins().find(ProtocolSpec, settings.protocol)
    for name in settings.metrics:
        plugins().find(METRIC_KINDS, name.removeprefix("+"))


def _refuse_too_many(count: int) -> None:
    if count > MOST_COMBINATIONS:
        raise GgenError(f"A table has over {MOST_COMBINATIONS:,} combinations. Shorten its lists.")


def _layer(content: Any, *further: str) -> Layer:
    if not isinstance(content, Mapping):
        raise GgenError(f"Expected a table of settings, but found {content!r}.")
    layer: Layer = {}
    for typed, value in content.items():
        key = _ALIASES.get(typed, typed.replace("-", "_"))
        if key not in (*_SETTINGS, *further):
            raise unknown("key", typed, (*_SETTINGS, *further, "models", "orderers", "seeds"))
        if key in layer:
            raise GgenError(f"'{key}' is set twice, once as '{typed}'. Keep one.")
        layer[key] = value
    stages, metrics = divide_options(_converted(layer.pop("options", {}), dict[str, Any]))
    for stage, values in (stages | metrics).items():
        layer |= {f"{stage}.{key.replace('-', '_')}": value for key, value in values.items()}
    return layer


def _merged(layers: Sequence[Layer], quick: bool) -> Layer:
    """Later layers win, and every [quick] wins over every plain one."""
    hurried = [_layer(layer["quick"]) for layer in layers if quick and "quick" in layer]
    merged: Layer = {}
    for layer in (*layers, *hurried):
        # A budget in steps replaces one in minutes, and the reverse.
        if {"steps", "minutes"} & layer.keys():
            merged = {key: v for key, v in merged.items() if key not in ("steps", "minutes")}
        merged |= {key: v for key, v in layer.items() if key in _SETTINGS or "." in key}
    return merged


def _as_list(value: Any, key: str) -> list[Any]:
    values = list(value) if isinstance(value, list | tuple | range) else [value]
    if not values:
        raise GgenError(f"The list '{key}' is empty. Fill it, or leave it out.")
    return values


def _converted(value: Any, kind: Any) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise GgenError(f"{str(error).replace('`$.', '`')}.") from None
