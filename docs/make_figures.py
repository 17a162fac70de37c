"""Writes figures.md from the prose in figures.md.jinja and the rows in benchmarks/results."""

import json
from itertools import chain
from pathlib import Path
from statistics import fmean, median
from string import ascii_lowercase

import jinja2

DOCS = Path(__file__).parent
RESULTS = DOCS.parent / "benchmarks" / "results"
# The network statistics whose error is a difference. The others' is relative.
BOUNDED = ("largest component", "clustering", "assortativity", "modularity", "homophily")
ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(DOCS),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


class Figure(float):
    """The mean of several seeds' values, which prints with their range."""

    def __new__(cls, values):
        figure = super().__new__(cls, fmean(values))
        figure.mean, figure.least, figure.most = fmean(values), min(values), max(values)
        return figure

    def __format__(self, style):
        mean, least, most = (format(each, style) for each in (self.mean, self.least, self.most))
        return mean if least == most else f"{mean} ({least} to {most})"


def merged(values):
    if isinstance(values[0], dict):
        keys = dict.fromkeys(chain(*values))
        given = {key: [each[key] for each in values if each.get(key) is not None] for key in keys}
        return {key: merged(found) for key, found in given.items() if found}
    if isinstance(values[0], str):
        return ", ".join(dict.fromkeys(values))
    return values if isinstance(values[0], list) else Figure(values)


def cases(name, *by, **wanted):
    """The rows that have the wanted values. With `by`, those that agree in these fields are one.

    Once such a case is measured anew, its carried rows are of other code, and no longer count.
    """
    path, groups = RESULTS / f"{name}.jsonl", {}
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    for number, row in enumerate(map(json.loads, lines)):
        if all(row.get(key) == value for key, value in wanted.items()):
            groups.setdefault(tuple(map(row.get, by)) or number, []).append(row)
    found = []
    for group in groups.values():
        rows = [row for row in group if not row.get("measured", {}).get("carried")] or group
        origins = dict.fromkeys(origin(row.get("measured")) for row in rows)
        found.append({"seeds": len(rows), **merged(rows), "origins": list(origins)})
    return found


def origin(measured):
    if not measured:
        return "As published."
    cores = {None: "", 1: "1 core of "}.get(measured["cores"], f"{measured['cores']} cores of ")
    verb = "Carried over from" if measured.get("carried") else "Measured at"
    return f"{verb} commit `{measured['commit']}`, on {cores}an {measured['processor']}."


def where(found, test):
    """The cases that pass a test, such as "valid < 1". One without such a figure does not."""
    passes = ENVIRONMENT.compile_expression(test)

    def holds(case):
        try:
            return passes(**case)
        except jinja2.UndefinedError:
            return False

    return list(filter(holds, found))


def cell(pattern, case):
    try:
        return pattern.format_map(case)
    except KeyError:
        return ""


def table(found, columns):
    """`columns` maps headings to format strings. A column without any figure is left out."""
    if not found:
        return "*Not measured yet.*"
    texts = {head: [cell(pattern, case) for case in found] for head, pattern in columns.items()}
    origins = dict.fromkeys(chain(*(case["origins"] for case in found)))
    marks = {text: f"({letter})" for text, letter in zip(origins, ascii_lowercase, strict=False)}
    if len(origins) > 1:
        texts["Source"] = [" ".join(map(marks.get, case["origins"])) for case in found]
        origins = [f"{mark} {text}" for text, mark in marks.items()]
    texts = {head: column for head, column in texts.items() if any(column)}
    lines = [texts, ["---"] * len(texts), *zip(*texts.values(), strict=True)]
    body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return body + "\n\n" + "\n".join(f"*{text}*" for text in origins)


def listed(found, pattern, otherwise="none"):
    return ", ".join(pattern.format_map(case) for case in found) or otherwise


def span(found, field, style):
    """From the least to the greatest of a figure over several cases."""
    values = [float(case[field]) for case in found if field in case]
    if not values:
        return "(not measured)"
    return " to ".join(dict.fromkeys(format(end(values), style) for end in (min, max)))


def distances(found, kernel, names):
    """A case for each of these MMD² of each case, with `value`, `floor` and `name`."""
    return [
        case | case[kernel][name] | {"name": name}
        for case in found
        for name in names
        if name in case.get(kernel, ())
    ]


def network_errors(found, maker, names):
    """A case for each of these statistics of each network, with its `error` and `name`."""

    def error(case, name):
        real = case["real"][name]
        return abs(case[maker][name] - real) / (1 if name in BOUNDED else max(real, 1))

    return [
        case | {"name": name, "error": error(case, name)}
        for case in found
        for name in names
        if name in case.get(maker, ())
    ]


def figures():
    tools = (cases, where, table, listed, span, distances, network_errors, median)
    template = ENVIRONMENT.get_template("figures.md.jinja")
    return template.render({tool.__name__: tool for tool in tools})


if __name__ == "__main__":
    (DOCS / "figures.md").write_text(figures(), "utf-8")
