"""Crosses the lists of a table into its combinations."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from ggen.errors import GgenError
from ggen.plan import Wishes
from ggen.registry import plugins
from ggen.specs import BaselineSpec, ProtocolSpec
from ggen.specs.metrics import METRIC_KINDS
from ggen.study.design import Combination, Settings
from ggen.study.layers import Layer, as_list, converted, layer_of, merged_layers

MOST_COMBINATIONS = 20_000
_MODELS_ONLY = (
    *("orderer", "codec", "model.", "training."),
    *("steps", "minutes", "batch_size", "device", "temperature"),
)


def combinations_of(outer: list[Layer], folder: Path, quick: bool) -> list[Combination]:
    merged = merged_layers(outer, quick)
    if "data" not in merged:
        raise GgenError('There is no data. Add a line such as data = ["community-small"].')
    found: dict[tuple[str, str, int], Combination] = {}
    for data in (_entry(each, "data") for each in as_list(merged["data"], "data")):
        models = merged_layers([*outer, data], quick).get("model", {})
        for model in (_entry(each, "model") for each in as_list(models, "models")):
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
    entry = layer_of(value if isinstance(value, Mapping) else {key: value}, "name", "quick")
    if key not in entry and "name" in entry:
        entry[key] = entry["name"]
    if key == "data" and key not in entry:
        raise GgenError('An entry of data has no source. Write { data = "NAME OR PATH", ... }.')
    if key == "model" and "data" in entry:
        raise GgenError("An entry of models cannot choose its data. Give it a [[table]].")
    converted({each: entry[each] for each in (key, "name") if each in entry}, dict[str, str])
    return entry


def _crossed(
    outer: list[Layer], data: Layer, model: Layer, folder: Path, quick: bool
) -> Iterator[Combination]:
    values = merged_layers([*outer, data, model], quick)
    values |= {"data": _source(data["data"], folder), "model": model.get("model")}
    if isinstance(spec := Wishes.named(values["model"], None, None).generator, BaselineSpec):
        own = {*model, *spec.controls, *(f"model.{key}" for key in spec.options.__struct_fields__)}
        values = {k: v for k, v in values.items() if k in own or not k.startswith(_MODELS_ONLY)}
    metrics = values.pop("metrics", ())
    lists = {key: as_list(value, key) for key, value in values.items()}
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
        settings = converted({**chosen, "options": options, "metrics": named}, Settings)
        _check_names(settings)
        # Rows under one floor must share their test graphs and their metrics.
        of_data = [key for key in telling if key.startswith(("data.", "split.", "protocol"))]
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


def _check_names(settings: Settings) -> None:
    """A misspelt name is refused at once, rather than listed as one more that cannot work."""
    Wishes.named(settings.model, settings.orderer, settings.codec)
    if settings.protocol:
        plugins().find(ProtocolSpec, settings.protocol)
    for name in settings.metrics:
        plugins().find(METRIC_KINDS, name.removeprefix("+"))


def _refuse_too_many(count: int) -> None:
    if count > MOST_COMBINATIONS:
        raise GgenError(f"A table has over {MOST_COMBINATIONS:,} combinations. Shorten its lists.")
