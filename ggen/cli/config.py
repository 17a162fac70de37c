"""`--config FILE.toml`: a command's flags and options, in a file."""

from pathlib import Path
from typing import Any

import click

from ggen.errors import GgenError, unknown
from ggen.options import read_toml

_FILE_OPTIONS = "ggen.options"


def with_file_options(options: dict[str, Any]) -> dict[str, Any]:
    """The options of the configuration file, overridden by those of the command line."""
    return {**click.get_current_context().meta.get(_FILE_OPTIONS, {}), **options}


def _apply(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path is None:
        return
    settings = read_toml(path)
    if not isinstance(settings.get("options", {}), dict):
        raise GgenError(f"In {path}, options must be a table: [options], then STAGE.KEY = VALUE.")
    flags = {
        name.removeprefix("--").replace("-", "_"): parameter
        for parameter in context.command.params
        for name in (*parameter.opts, str(parameter.name))
        if parameter.name not in ("config", "options", "help")
    }
    options: dict[str, Any] = {}
    defaults: dict[str, Any] = {}
    for key, value in (*settings.pop("options", {}).items(), *settings.items()):
        flag = flags.get(key.replace("-", "_"))
        if "." in key:
            options[key] = value
        elif isinstance(value, dict):
            # TOML forbids `model = "x"` beside a table [model], so the table can hold the name.
            if flag and "name" in value:
                defaults[str(flag.name)] = value.pop("name")
            options |= {f"{key}.{option}": setting for option, setting in value.items()}
        elif flag is None:
            raise unknown(f"key in {path}:", key, (name for name in flags if len(name) > 2))
        elif isinstance(value, list):
            defaults[str(flag.name)] = value if flag.multiple else ",".join(map(str, value))
        else:
            defaults[str(flag.name)] = [value] if flag.multiple else str(value)
    context.meta[_FILE_OPTIONS], context.default_map = options, defaults


config_flag = click.option(
    "--config",
    metavar="FILE.toml",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    is_eager=True,
    expose_value=False,
    callback=_apply,
    help="Read flags and options from a file. The command line overrides it.",
)
