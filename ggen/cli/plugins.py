"""Commands that show and check the installed plugins."""

from collections import Counter
from typing import Any

import click

from ggen._support.notes import note
from ggen.cli import flags
from ggen.errors import unknown
from ggen.facts import meaning
from ggen.options import Options, describe_options
from ggen.registry import HOOKS, Entry, plugins
from ggen.specs import DatasetSpec, FormatSpec, GeneratorSpec, ProtocolSpec

_KINDS = [hook.removeprefix("ggen_").removesuffix("s").replace("_model", "s") for hook in HOOKS]
_OPTION_STAGES = {"baseline": "model", "dataset": "data", "format": "data"}


@click.command("list-plugins", epilog=flags.examples("ggen list-plugins --kind format"))
@click.option("--kind", help=f"Only one kind: {', '.join(_KINDS)}.")
@flags.as_json
@flags.general
def list_plugins(kind: str | None, as_json: bool) -> None:
    """List the installed plugins."""
    rows = _rows()
    kinds = list(dict.fromkeys(_KINDS + [row["kind"] for row in rows]))
    if kind is not None and kind not in kinds:
        raise unknown("kind", kind, kinds)
    rows = [row for row in rows if kind in (None, row["kind"])]
    rows.sort(key=lambda row: (kinds.index(row["kind"]), row["name"]))
    if as_json:
        flags.print_json(rows)
        return
    width = max((len(row["name"]) for row in rows), default=0)
    for row in rows:
        problem = "" if row["status"] == "ok" else f" [{row['provider']}: {row['status']}]"
        click.echo(f"{row['kind']:<9} {row['name']:<{width}}  {row['summary']}{problem}")


@click.command(epilog=flags.examples("ggen describe frontier", "ggen describe csv"))
@click.argument("name")
@flags.general
def describe(name: str) -> None:
    """Show the options, needs and source of a plugin."""
    entries = plugins().entries
    matches = [entry for entry in entries if entry.spec.name == name]
    if not matches:
        raise unknown("plugin", name, (entry.spec.name for entry in entries))
    click.echo("\n\n".join("\n".join(_description(entry)) for entry in matches))


@click.command("check-plugin")
@click.argument("distribution")
@click.option("--downloads", is_flag=True, help="Also check data sets that need the network.")
@flags.general
def check_plugin(distribution: str, downloads: bool) -> None:
    """Run the contract tests on an installed distribution or a .py file."""
    from ggen.testing import cases

    found, failed = cases(distribution, downloads=downloads), 0
    for case in found:
        try:
            case.run()
        except Exception as error:
            failed += 1
            click.echo(f"FAILED {case}: {type(error).__name__}: {error}")
        else:
            note(f"ok     {case}")
    click.echo(f"{len(found) - failed} passed, {failed} failed")
    raise click.exceptions.Exit(bool(failed))


def _rows() -> list[dict[str, Any]]:
    registry = plugins()
    uses = Counter((type(e.spec), e.spec.name) for e in registry.entries if not e.is_built_in)

    def status(entry: Entry) -> str:
        others = uses[type(entry.spec), entry.spec.name]
        if entry.is_built_in:
            return "replaced" if others else "ok"
        return "name clash" if others > 1 else "ok"

    working = [
        {
            "kind": entry.spec.kind,
            "name": entry.spec.name,
            "summary": entry.spec.summary,
            "provider": entry.provider,
            "status": entry.spec.lacking or status(entry),
        }
        for entry in registry.entries
    ]
    broken = [
        {
            "kind": "broken",
            "name": failure.name,
            "summary": "Failed to load.",
            "provider": failure.provider,
            "status": failure.error,
        }
        for failure in registry.broken
    ]
    return working + broken


def _description(entry: Entry) -> list[str]:
    spec = entry.spec
    lines = [
        f"{spec.name} ({spec.kind}): {spec.summary}",
        f"  source: {entry.module}, from {entry.provider}",
        f"  needs:  {'; '.join(map(meaning, spec.needs)) or 'nothing'}",
    ]
    if spec.lacking:
        lines.append(f"  status: {spec.lacking}")
    if spec.gives:
        lines.append(f"  gives:  {', '.join(spec.gives)}")
    stage = spec.name if spec.kind == "metric" else _OPTION_STAGES.get(spec.kind, spec.kind)
    options = _option_lines(stage, spec.options())
    if isinstance(spec, GeneratorSpec) and spec.training:
        options += _option_lines("training", spec.training)
    if isinstance(spec, ProtocolSpec):
        return [
            *lines,
            "  metrics:",
            *(f"    {r.metric} {dict(r.options) or ''}" for r in spec.rows),
        ]
    if isinstance(spec, DatasetSpec | FormatSpec):
        from ggen.data import DataOptions

        options += _option_lines("data", DataOptions())
    return [*lines, "  options:" if options else "  options: none", *options]


def _option_lines(stage: str, defaults: Options) -> list[str]:
    lines = []
    for option in describe_options(type(defaults)):
        default = getattr(defaults, option.name)
        setting = f"{stage}.{option.name}" + ("" if default is None else f"={default}")
        lines.append(f"    {setting:<32} {option.description}")
    return lines
