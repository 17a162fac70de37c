"""The files that a study leaves: results.csv, tables.md, tables.tex, figures and report.html."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ggen._support.files import write_file
from ggen._support.tables import (
    Row,
    TextTable,
    html,
    html_output,
    html_text,
    latex,
    markdown,
    spreadsheet,
)
from ggen._support.text import counted
from ggen.report.page import Section, write_page
from ggen.study.cells import Slot
from ggen.study.design import Design
from ggen.study.tables import FIELDS, ResultTable

FILES = ("results.csv", "tables.md", "tables.tex", "report.html")
_FIGURE = re.compile(r"\d+-\d+-[a-z0-9-]*\.png")


@dataclass(frozen=True, repr=False)
class Study:
    """What `ggen.bench` returns. Printing it gives the tables in Markdown.

    Attributes:
        path: The study's folder.
        tables: The tables, as finished texts.
        rows: Those of results.csv, as dicts: one for each table, data set, model, seed and metric.
        cells: How many `ran`, were `reused`, `failed`, were `skipped` or, in a dry run, are
            `waiting`.
    """

    path: Path
    tables: Sequence[TextTable]
    rows: Sequence[dict[str, Any]]
    cells: dict[str, int]

    def __str__(self) -> str:
        return "\n\n".join(map(markdown, self.tables))

    def __repr__(self) -> str:
        return f"<Study in {self.path}: {self.summary().removesuffix('.')}>"

    def _repr_html_(self) -> str:
        sections = (
            f"<h4>{html_text(each.title)}</h4>{html(each)}<p>{html_text(' '.join(each.notes))}</p>"
            for each in self.tables
        )
        return html_output(*sections)

    def summary(self) -> str:
        """Say in one sentence what became of the cells."""
        counts = (f"{count:,} {status}" for status, count in self.cells.items())
        return f"{counted(sum(self.cells.values()), 'cell')}: {', '.join(counts)}."


def count_cells(slots: Iterable[Slot]) -> dict[str, int]:
    """A cell that several tables show counts once, by the worst that happened to it."""
    ranks = ("reused", "ran", "waiting", "failed", "skipped")
    statuses = {}
    for slot in sorted(slots, key=lambda slot: ranks.index(slot.status)):
        each = slot.combination
        statuses[slot.cell or (each.data, each.variant, each.settings.seed)] = slot.status
    counts = {status: sum(each == status for each in statuses.values()) for status in ranks}
    return {status: count for status, count in counts.items() if count or status != "waiting"}


def listing(title: str, slots: Iterable[Slot], *statuses: str) -> list[TextTable]:
    """A table of the combinations with these statuses, if there are any."""
    seeds: dict[tuple[str, ...], set[int]] = defaultdict(set)
    for slot in slots:
        if slot.status in statuses:
            each = slot.combination
            seeds[each.data, each.variant, slot.reason or slot.status].add(each.settings.seed)
    rows = [
        Row((data, variant, ", ".join(map(str, sorted(numbers))), reason))
        for (data, variant, reason), numbers in seeds.items()
    ]
    header = ("Data", "Model", "Seeds", "Status" if "waiting" in statuses else "Reason")
    return [TextTable(title, header, rows, labels=4)] if rows else []


def problems(slots: Sequence[Slot]) -> list[TextTable]:
    return listing("Failed", slots, "failed") + listing("Cannot work", slots, "skipped")


def write_study(design: Design, result_tables: Sequence[ResultTable], path: Path) -> Study:
    slots = [outcome.slot for each in result_tables for outcome in each.outcomes]
    tables = [each.table() for each in result_tables]
    rows = [row for each in result_tables for row in each.tidy_rows()]
    study = Study(path, tables + problems(slots), rows, count_cells(slots))
    write_file(path / "results.csv", spreadsheet(FIELDS, rows).encode())
    write_file(path / "tables.md", f"{study}\n".encode())
    preamble = r"% Needs \usepackage{booktabs,graphicx}."
    write_file(path / "tables.tex", "\n\n".join([preamble, *map(latex, tables), ""]).encode())
    sections = [
        Section(table, {gallery.title: gallery.exhibits() for gallery in each.galleries()})
        for table, each in zip(tables, result_tables, strict=True)
    ]
    _write_figures(sections, path / "figures")
    sections += map(Section, problems(slots))
    write_page(
        path / "report.html", design.title, f"{design.caption} {study.summary()}".strip(), sections
    )
    return study


def _write_figures(sections: Sequence[Section], folder: Path) -> None:
    figures = {
        f"{table}-{data}-{_slug(title)}-{exhibit.name}.png": exhibit.png
        for table, section in enumerate(sections, 1)
        for data, (title, exhibits) in enumerate(section.exhibits.items(), 1)
        for exhibit in exhibits
        if exhibit.png
    }
    for earlier in folder.glob("*.png"):
        if _FIGURE.fullmatch(earlier.name) and earlier.name not in figures:
            earlier.unlink()
    for name, png in figures.items():
        write_file(folder / name, png)


def _slug(title: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", title.lower()))[:60]
