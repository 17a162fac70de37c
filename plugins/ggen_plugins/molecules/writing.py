"""Molecules to SMILES, to a table with a SMILES column, and to SDF.

Every graph gets its line or record. One that is no valid molecule is written as it is.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator

import numpy as np
from rdkit import Chem, rdBase

from ggen.data import Target, guarded
from ggen.graphs import Graphs
from ggen.support import counted, warn
from ggen_plugins.molecules import STEREO
from ggen_plugins.molecules.atoms import UNREADABLE, Mol
from ggen_plugins.molecules.reading import NAME
from ggen_plugins.molecules.spelling import spelt
from ggen_plugins.molecules.structures import MOST_ATOMS, is_buildable, molecules

_UNFIT_CELL = re.compile(r'[\t\n\r"]|^\s|\s$')


def write_smiles(batches: Iterable[Graphs], target: Target) -> None:
    """Other programs would count a header as a molecule, so each value names its own column."""

    def cell(text: str) -> str:
        if _UNFIT_CELL.search(text):
            target.lose("quotes, tabs, line breaks or outer spaces in values")
            return " ".join(text.replace('"', "").split())
        return text

    def lines() -> Iterator[str]:
        for batch, columns in _with_columns(batches, target):
            cells = [columns.pop(NAME, [""] * len(batch))] if columns else []
            for name, texts in columns.items():
                if "=" in name:
                    target.lose("an equals sign in the name of a column")
                cells.append([f"{name.replace('=', '_')}={text}" for text in texts])
            is_quick = target.is_stream and ".can" not in map(str.lower, target.path.suffixes)
            smiles = _as_drawn(batch) if is_quick else _canonical(batch)
            for row in zip(smiles, *(map(cell, texts) for texts in cells), strict=True):
                yield "\t".join(row).rstrip("\t") + "\n"

    target.write_text(lines())


def write_table(batches: Iterable[Graphs], target: Target) -> None:
    def parts() -> Iterator[str]:
        separator = "\t" if ".tsv" in map(str.lower, target.path.suffixes) else ","
        has_header = False
        for batch, columns in _with_columns(target.with_same_labels(batches), target):
            writer = csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n")
            if not has_header:
                has_header = writer.writerow(["smiles", *map(guarded, columns)])
            cells = (map(guarded, texts) for texts in columns.values())
            writer.writerows(zip(_canonical(batch), *cells, strict=True))
            yield text.getvalue()
        if not has_header:
            yield "smiles\n"

    target.write_text(parts())


def write_sdf(batches: Iterable[Graphs], target: Target) -> None:
    def records() -> Iterator[str]:
        for batch, columns in _with_columns(batches, target):
            for index, (molecule, is_sanitised) in enumerate(molecules(batch)):
                values = {name: texts[index] for name, texts in columns.items()}
                yield _record(molecule or Chem.Mol(), is_sanitised, values, target)

    target.write_text(records())


def _record(molecule: Mol, is_sanitised: bool, values: dict[str, str], target: Target) -> str:
    title = values.pop(NAME) if "\n" not in values.get(NAME, "\n") else ""
    with rdBase.BlockLogs():
        block = Chem.MolToMolBlock(molecule, kekulize=is_sanitised)
    parts = [_within_record(title, target), block[block.index("\n") :]]
    for name, value in values.items():
        if value:
            key = _within_record(name.replace("\n", "\n\n"), target)
            parts.append(f">  <{key}>\n{_within_record(value, target)}\n\n")
    return "".join(parts) + "$$$$\n"


def _within_record(text: str, target: Target) -> str:
    """A blank line would end a field, and `$$$$` the record."""
    if not re.search(r"\n\s*\n|\r|(?m:^\$\$\$\$)", text):
        return text
    target.lose("blank lines and $$$$ within a value")
    return " ".join(text.replace("$$$$", "").split())


def _canonical(graphs: Graphs) -> list[str]:
    return [UNREADABLE if each is None else Chem.MolToSmiles(each) for each, _ in molecules(graphs)]


def _as_drawn(graphs: Graphs) -> list[str]:
    """Canonical SMILES would take nearly as long as a model needs to draw the molecules."""
    texts = np.array(spelt(graphs), object)
    marks = graphs.graph_data.get(STEREO)
    others = np.flatnonzero((texts == "") | (marks.present if marks else False))
    texts[others] = _canonical(graphs.take(others))
    return list(texts)


def _with_columns(
    batches: Iterable[Graphs], target: Target
) -> Iterator[tuple[Graphs, dict[str, list[str]]]]:
    """Each batch with the texts of its graph columns."""
    unreadable = 0
    for batch in batches:
        if batch.sizes.max() > MOST_ATOMS:
            raise target.error(f"a molecule is past the limit of {MOST_ATOMS:,} atoms")
        unreadable += int(np.count_nonzero(~is_buildable(batch)))
        columns = {
            f"former_{name}" if name.lower() == "smiles" else name: column.texts()
            for name, column in batch.columns("graph").items()
            if name != STEREO
        }
        yield batch, columns
    if unreadable:
        warn(f"{target.path}: {counted(unreadable, 'graph')} could not be spelt as molecules.")
