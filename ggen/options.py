"""Options are declared once, as a typed struct; help, parsing and validation derive from it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_origin

import msgspec

from ggen.errors import GgenError, unknown


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Base of every options struct. Each field needs a default; `Meta` adds help and bounds."""


OptionsT = TypeVar("OptionsT", bound=Options)


class OptionHelp(NamedTuple):
    """What help shows of one option."""

    name: str
    default: object
    description: str


def describe_options(kind: type[Options]) -> Iterator[OptionHelp]:
    """Each option of the struct, in its order."""
    for field in msgspec.structs.fields(kind):
        extras = get_args(field.type)[1:] if get_origin(field.type) is Annotated else ()
        texts = (extra.description for extra in extras if isinstance(extra, msgspec.Meta))
        yield OptionHelp(field.name, field.default, " ".join(filter(None, texts)))


def parse_options(defaults: OptionsT, values: Mapping[str, Any], stage: str) -> OptionsT:
    """Lay `values` over `defaults`. Text, as typed on a command line, becomes the field's type."""
    types = {field.name: field.type for field in msgspec.structs.fields(defaults)}
    changes = {}
    for typed_key, value in values.items():
        key = typed_key.replace("-", "_")
        if key not in types:
            raise unknown("option", f"{stage}.{typed_key}", (f"{stage}.{name}" for name in types))
        # NumPy scalars, as a parameter sweep yields them, count as plain numbers.
        plain = value.item() if hasattr(value, "item") else value
        try:
            changes[key] = msgspec.convert(plain, types[key], strict=False)
        except msgspec.ValidationError as error:
            description = {o.name: o.description for o in describe_options(type(defaults))}[key]
            raise GgenError(
                f"Bad value '{value}' for {stage}.{key}: {error}. {description}".strip()
            ) from None
    return msgspec.structs.replace(defaults, **changes)


def by_stage(options: Mapping[str, Any], stages: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    """Group `{"model.hidden": 8}` or `{"model": {"hidden": 8}}` by stage."""
    grouped: dict[str, dict[str, Any]] = {stage: {} for stage in stages}
    for name, value in options.items():
        stage, _, key = name.partition(".")
        if not key and not isinstance(value, Mapping):
            raise GgenError(
                f"The option '{name}' has no stage. Write STAGE.{name}, "
                f"where STAGE is one of {', '.join(stages)}."
            )
        if stage not in grouped:
            raise unknown("stage", stage, stages)
        grouped[stage].update({key: value} if key else value)
    return grouped


def read_toml(path: Path) -> dict[str, Any]:
    """The settings of a file, which may begin with a byte-order mark."""
    try:
        settings: dict[str, Any] = msgspec.toml.decode(path.read_text("utf-8-sig"))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise GgenError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    return settings
