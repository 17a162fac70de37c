"""Writes the reference pages: from docstrings, from the commands' help, and from the specs."""

import inspect
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from textwrap import dedent

import click
import griffe

import ggen
from ggen.cli import main
from ggen.data import DataOptions
from ggen.generation.columns import ColumnOptions
from ggen.options import describe_options
from ggen.registry import plugins
from ggen.specs import MetricOptions, TrainingOptions
from ggen.testing import CHECKS

# Whatever else `ggen` exports is listed under "For plugins".
PYTHON_TOPICS = {
    "Learning and sampling": ["fit", "load", "Trained", "run", "study.run.Run"],
    "Reading, writing and drawing": ["read", "write", "inspect", "draw", "Graphs"],
    "Converting": ["to_numpy", "to_scipy", "to_pandas", "to_polars", "to_arrow", "to_pyg"],
    "Scoring": [
        "evaluate",
        "evaluation.Evaluation",
        "evaluation.Verdict",
        "evaluation.Score",
        "evaluation.Scorer",
    ],
    "Studies": ["bench", "study.output.Study"],
    "Errors": ["GgenError", "GgenWarning"],
}
COMMAND_ORDER = ["run", "fit", "sample", "evaluate", "inspect", "convert", "draw", "score", "bench"]
HEADINGS = {
    "orderer": "Orderers",
    "codec": "Codecs",
    "model": "Models",
    "baseline": "Baselines",
    "columns": "Models of columns",
    "metric": "Metrics",
    "protocol": "Protocols",
    "dataset": "Data sets",
    "format": "Formats",
    "domain": "Domains",
}
SHARED = {
    "model": (
        "`training.KEY`. A model has its own defaults: see `ggen describe`.",
        TrainingOptions,
    ),
    "columns": ("`columns.KEY`, whichever the model.", ColumnOptions),
    "metric": ("`METRIC.KEY`, for every MMD².", MetricOptions),
    "format": ("`data.KEY`, for every format and data set.", DataOptions),
}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(c.replace("|", "\\|") for c in line) + " |" for line in lines
    )


def code(text, language):
    return f"```{language}\n{text.strip()}\n```"


def one_line(text):
    return " ".join(text.split())


@cache
def source():
    return griffe.load(
        "ggen", search_paths=[Path(ggen.__file__).parents[1]], allow_inspection=False
    )


def documented():
    """By topic, the classes and functions of python.md."""
    exported = [name for name in dir(ggen) if callable(getattr(ggen, name)) and name[0] != "_"]
    own = [name for name in exported if getattr(ggen, name).__module__.startswith("ggen.")]
    others = sorted(set(own).difference(*PYTHON_TOPICS.values()))
    topics = PYTHON_TOPICS | {"For plugins": others}
    return {topic: [source()[name] for name in names] for topic, names in topics.items()}


def members(owner, kind):
    """The public methods or attributes of a class that have a docstring."""
    public = [each for name, each in owner.members.items() if name[0] != "_"]
    return [each for each in public if each.kind is kind and each.docstring]


def signature(item, name):
    whole = inspect.signature(resolve_name(item.canonical_path))
    parameters = [p.replace(annotation=p.empty) for p in whole.parameters.values()]
    call = f"{name}{inspect.Signature([p for p in parameters if p.name != 'self'])}"
    return code(call, "text")


def sections(item):
    return (item.docstring or griffe.Docstring("")).parse(
        "google", warnings=False, returns_multiple_items=False, returns_named_value=False
    )


def docstring(item):
    for part in sections(item):
        match part.kind.value:
            case "text":
                yield part.value
            case "parameters" | "other parameters":
                rows = [[f"`{each.name}`", one_line(each.description)] for each in part.value]
                yield table(["Parameter", "Meaning"], rows)
            case "attributes":
                pass  # They join those with docstrings of their own.
            case "returns" | "yields":
                yield f"**{part.kind.value.title()}:** {one_line(part.value[0].description)}"
            case "raises":
                for each in part.value:
                    yield f"**Raises** `{each.annotation}`: {one_line(each.description)}"
            case "admonition" if part.title == "Example":
                yield code(part.value.contents, "pycon")
            case "admonition":
                yield f"**{part.title}:** {part.value.contents}"
            case _:
                raise ValueError(f"{item.path}: no way to show the section {part.kind.value}")


def python_entry(item):
    yield f"### {item.name}"
    if item.is_function:
        yield signature(item, f"ggen.{item.name}")
    yield from docstring(item)
    if item.is_class:
        listed = [part.value for part in sections(item) if part.kind.value == "attributes"]
        texts = {each.name: each.description for part in listed for each in part}
        texts |= {each.name: each.docstring.value for each in members(item, griffe.Kind.ATTRIBUTE)}
        if rows := [[f"`{name}`", one_line(text)] for name, text in texts.items()]:
            yield table(["Attribute", "Meaning"], rows)
        for method in members(item, griffe.Kind.FUNCTION):
            yield f"#### {item.name}.{method.name}"
            yield signature(method, method.name)
            yield from docstring(method)


def python_page():
    yield "# Python"
    yield (
        "Everything that `import ggen` offers, from its docstrings. The examples also assume\n"
        "`import networkx as nx`. For a first look, see [the tutorial](tutorial.md#in-python)."
    )
    for topic, items in documented().items():
        yield f"## {topic}"
        for item in items:
            yield from python_entry(item)


def command_entry(command):
    context = click.Context(command, info_name=command.name)
    yield f"## {command.name}"
    yield code(" ".join(["ggen", command.name, *command.collect_usage_pieces(context)]), "text")
    yield inspect.cleandoc(command.help)
    if command.epilog:
        yield code(dedent(command.epilog.partition("Examples:\n")[2]), "sh")
    records = filter(None, (flag.get_help_record(context) for flag in command.params))
    yield table(["Flag", "Meaning"], [[f"`{flag}`", one_line(text)] for flag, text in records])


def commands_page():
    yield "# Commands"
    yield (
        "Every command with its flags, as `ggen COMMAND --help` shows them. DATA is a\n"
        "[file or folder](data.md), or the name of a [data set](datasets.md). The options that\n"
        "`-o` sets are listed with the [built-in plugins](reference.md)."
    )
    context = click.Context(main)
    for name in dict.fromkeys([*COMMAND_ORDER, *main.list_commands(context)]):
        yield from command_entry(main.get_command(context, name))


def option_cells(option):
    default = "" if option.default in (None, "", ()) else f"`{option.default}`"
    return [f"`{option.name}`", default, option.description]


def section(kind, specs):
    yield f"## {HEADINGS[kind]}"
    rows = [[f"`{spec.name}`", spec.summary, ", ".join(spec.needs)] for spec in specs]
    yield table(["Name", "Summary", "Needs"], rows)
    heading, shared = SHARED.get(kind, ("", None))
    users = {}
    for spec in specs:
        for option in describe_options(spec.options):
            if not shared or option.name not in shared.__struct_fields__:
                users.setdefault(tuple(option_cells(option)), []).append(f"`{spec.name}`")
    if users:
        rows = [[", ".join(names), *cells] for cells, names in users.items()]
        yield table(["Of", "Option", "Default", "Meaning"], rows)
    if shared:
        yield heading
        yield table(["Option", "Default", "Meaning"], map(option_cells, describe_options(shared)))


def plugins_page():
    specs = [entry.spec for entry in plugins().entries if entry.module.startswith("ggen_plugins")]
    yield "# Built-in plugins"
    yield (
        "Every plugin that comes with ggen, and the options that `-o` sets. *Needs* lists the\n"
        "[facts](plugins.md#specs) that must hold of the graphs. `ggen describe NAME` shows the\n"
        "same for one plugin."
    )
    for kind in HEADINGS:
        yield from section(kind, sorted((s for s in specs if s.kind == kind), key=lambda s: s.name))
    rows = [
        [f"`{c.name}`", ", ".join(f"`{kind.__name__}`" for kind in c.kinds), c.test.__doc__]
        for c in CHECKS
    ]
    yield "## Contract checks"
    yield table(["Check", "Of", "Demands"], rows)


def pages():
    makers = {"python.md": python_page, "commands.md": commands_page, "reference.md": plugins_page}
    notice = "<!-- Written by `python docs/make_reference.py`. -->"
    return {name: "\n\n".join([*make(), notice]) + "\n" for name, make in makers.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, "utf-8")
