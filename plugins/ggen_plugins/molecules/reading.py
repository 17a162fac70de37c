"""Molecules from SMILES, in a file of lines or a table's column, and from SDF."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from rdkit import Chem, rdBase

from ggen.arrays import Bools
from ggen.data import Cells, Source, as_column, transposed, unguarded
from ggen.graphs import Graphs
from ggen.support import counted, listed, progress_bar, quoted
from ggen_plugins.molecules import SMILES_COLUMN, STEREO
from ggen_plugins.molecules.atoms import UNREADABLE, Mol
from ggen_plugins.molecules.parsing import parse
from ggen_plugins.molecules.structures import (
    MOST_ATOMS,
    MOST_CHARACTERS,
    has_usual_valences,
    sanitised,
    without_stereo,
)

NAME = "name"
_AT_ONCE = 20_000
_MOST_COLUMNS = 5000
_MARK = re.compile(r"[@/\\]|:\d+\]")
_EXTENSION = re.compile(r"^(\S+) \|[^|\n]*\|")
_RECORD_END = re.compile(r"(?m)^\$\$\$\$.*\n?")
_FIELD = re.compile(r"(?m)^>[^<\n]*<(.*)>.*\n((?:.*\S.*\n?)*)")


def read_table(source: Source) -> Graphs:
    return read_smiles(source, unguarded)


def read_smiles(source: Source, plain: Callable[[str], str] = str) -> Graphs:
    """A SMILES a line, then perhaps a name or further columns, and perhaps a header."""
    text = source.text
    every = _without_extensions(text.split("\n"), source)
    lines = [n for n, line in enumerate(every, 1) if line.strip(" \t,;")[:1] not in ("", "#")]
    rows = [every[number - 1].strip(" ") for number in lines]
    if not rows:
        return read_column([], {}, source, [])
    names = _header(rows[0])
    if names:
        separator = _separator(rows[0])
        del rows[0], lines[0]
    elif any(mark in text for mark in '\t ,;"'):
        separator = _separator(next((row for row in rows if re.search("[\t ,;]", row)), ""))
    else:
        return read_column(rows, {}, source, lines)
    cells = [_cells(row, separator, len(names) or 2) for row in rows]
    if not names and _has_name_first(cells[0]) and _has_name_first(cells[-1]):
        names = [NAME, "smiles"]
    columns = _columns(cells, names, source, lines)
    texts = columns.pop(next(name for name in columns if re.fullmatch(SMILES_COLUMN, name)))
    mark: Any = "," if separator == ";" else "either"
    typed = {
        plain(name): Cells([*map(plain, values)], "category" if name == NAME else None, mark)
        for name, values in columns.items()
    }
    return read_column(texts, typed, source, lines)


def _without_extensions(texts: Sequence[str], source: Source) -> Sequence[str]:
    if not (count := sum(bool(_EXTENSION.match(text)) for text in texts if "|" in text)):
        return texts
    source.lose(f"the CXSMILES extensions of {counted(count, 'molecule')}")
    return [_EXTENSION.sub(r"\1", text) for text in texts]


def _columns(
    rows: list[list[str]], names: list[str], source: Source, lines: list[int]
) -> dict[str, list[str]]:
    """Without a header: the SMILES, the name, and then cells that may be like `logp=1.5`."""
    widths = list(map(len, rows))
    if (width := max(widths, default=0)) > (len(names) or _MOST_COLUMNS):
        cause = "more cells than the header" if names else f"over {_MOST_COLUMNS:,} cells"
        raise source.error(f"this line has {cause}", lines[widths.index(width)])
    source.check_columns(width := len(names) or width, len(rows))
    found = []
    for place in range(width):
        cells = [row[place] if place < len(row) else "" for row in rows]
        if names:
            name = names[place]
        elif place < 2:
            name = ("smiles", NAME if any(cells) else "")[place]
        elif (key := re.match("[^=]+=", cells[0])) and all(c.startswith(key[0]) for c in cells):
            name, cells = key[0][:-1], [cell[key.end() :] for cell in cells]
        else:
            name = f"column_{place + 1}"
        found += [(name, cells)] * bool(name)
    if len(dict(found)) < len(found):
        raise source.error("two columns have the same name")
    return dict(found)


def _has_name_first(cells: list[str]) -> bool:
    return len(cells) == 2 and not _unsanitised(cells[0]) and bool(_rewritten(cells[1]))


def _separator(row: str) -> str:
    """A name may hold any mark but a tab, and SMILES none, so the first one separates."""
    first = re.search("[ ,;]", row)
    return "\t" if "\t" in row else first[0] if first else " "


def _cells(row: str, separator: str, most: int) -> list[str]:
    """Where spaces separate, the last of `most` cells takes the rest of the line."""
    if separator == " " or separator not in row:
        cells = [cell.strip('"') for cell in row.split(maxsplit=most - 1)]
    elif '"' in row and len(row) < csv.field_size_limit():
        cells = next(csv.reader([row], delimiter=separator))
    else:
        cells = row.split(separator)
    while cells and not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells]


def _header(row: str) -> list[str]:
    """None of the names of a SMILES column is a molecule's, but a molecule may be named so."""
    names = _cells(row, _separator(row), _MOST_COLUMNS)
    has_column = any(re.fullmatch(SMILES_COLUMN, name) for name in names)
    return names if has_column and not (names[0] and _rewritten(names[0])) else []


def read_sdf(source: Source) -> Graphs:
    """The titles become the column `name`, and each data field a column."""
    texts, records, lines, has_space = [], [], [], 0
    with progress_bar(f"Reading {source.shown.name}") as show, rdBase.BlockLogs():
        for line, block, share in _records(source.text):
            table, _, fields = block.partition("\nM  END")
            molecule = _from_block(f"{table}\nM  END\n")
            texts.append(UNREADABLE if molecule is None else Chem.MolToSmiles(molecule))
            has_space += bool(molecule and any(each.Is3D() for each in molecule.GetConformers()))
            title = block.partition("\n")[0].strip()
            record = {name: value.strip() for name, value in _FIELD.findall(fields)}
            if title and record.get(NAME) != title:
                record = {"title" if NAME in record else NAME: title, **record}
            records.append(record)
            lines.append(line)
            show(share)
    if has_space:
        source.lose(f"the 3D coordinates of {counted(has_space, 'molecule')}")
    columns = {
        name: Cells(values, "category" if name == NAME else None, "either")
        for name, values in transposed(records, source).items()
    }
    return read_column(texts, columns, source, lines)


def _records(text: str) -> Iterator[tuple[int, str, float]]:
    """Each with its first line, and the share of the text that ends with it."""
    line, done = 1, 0
    for block in _RECORD_END.split(text):
        done += len(block)
        if block.strip():
            yield line, block, done / len(text)
        line += block.count("\n") + 1


def _from_block(block: str) -> Mol:
    """Unsanitised where it is not valid, so that its fault can be named."""
    # The three lines of the header are free text, in which RDKit looks only for '3D'.
    block = block.encode("ascii", "replace").decode()
    molecule = Chem.MolFromMolBlock(block, sanitize=False)
    if molecule is None or not 0 < molecule.GetNumAtoms() <= MOST_ATOMS:
        return None
    queries = (atom.GetSmarts() for atom in molecule.GetAtoms() if atom.HasQuery())
    if molecule.HasQuery() and any("*" not in query for query in queries):
        return None  # A list of elements would pass for its first.
    return Chem.MolFromMolBlock(block) or molecule


def read_column(
    texts: Sequence[str], columns: Mapping[str, Any], source: Source, lines: Sequence[int] | None
) -> Graphs:
    """From a SMILES for each molecule, with its values in `columns` and its line in the file."""
    texts = _without_extensions(texts, source)
    parts, masks = [], []
    with progress_bar(f"Reading {source.shown.name}") as show:
        for start in range(0, len(texts) or 1, _AT_ONCE):
            if start:
                show(start / len(texts))
            graphs, valid = _checked(texts[start : start + _AT_ONCE])
            if not valid.all() and source.options.invalid == "refuse":
                index = start + int(valid.argmin())
                place = "" if lines is not None else f"in row {index + 1}, "
                raise source.error(
                    f"{place}{_fault(texts[index])}. Give -o data.invalid=skip to leave out such "
                    "molecules, or -o data.invalid=keep to keep them as invalid graphs",
                    None if lines is None else int(lines[index]),
                )
            source.findings.nodes += graphs.node_count
            source.findings.edges += graphs.edge_count
            source.check_size()
            masks.append(valid | (source.options.invalid != "skip"))
            # `replace` leaves behind the arrays that checking has cached.
            parts.append(replace(graphs) if masks[-1].all() else graphs[valid])
    if _MARK.search("".join(texts)):
        marked = [text if _MARK.search(text) else None for text in texts]
        own = {f"former_{n}" if n == STEREO else n: values for n, values in columns.items()}
        columns = {**own, STEREO: marked}
    if not (kept := np.concatenate(masks)).all():
        columns = {name: as_column(values)[kept] for name, values in columns.items()}
        numbers = np.arange(1, len(texts) + 1) if lines is None else np.asarray(lines)
        source.pass_over("the invalid molecules")
        source.note(
            f"Skipped {counted(int((~kept).sum()), 'invalid molecule')} of {len(kept):,}, in "
            f"{'rows' if lines is None else 'lines'} {listed(list(map(str, numbers[~kept])))}."
        )
    return replace(Graphs.concatenate(parts), graph_data=dict(columns))


def _checked(texts: Sequence[str]) -> tuple[Graphs, Bools]:
    """The graphs, and which are valid. RDKit has the last word on all that are not plainly so."""
    texts = [text if len(text) <= MOST_CHARACTERS else UNREADABLE for text in texts]
    graphs = parse(texts)
    plain = has_usual_valences(graphs)
    assert graphs.node_labels is not None
    plain &= graphs.totals(graphs.node_labels.codes_in(("H", "H+", "H-")) >= 0) == 0
    if plain.all():
        return graphs, plain
    for index in np.flatnonzero(~plain).tolist():
        if text := _rewritten(texts[index]):
            texts[index], plain[index] = text, True
    graphs = parse(texts)
    return graphs, plain & has_usual_valences(graphs)


def _unsanitised(text: str) -> Mol:
    """RDKit would take all after a space for a name, and may stop at a letter beyond ASCII."""
    if not (0 < len(text) <= MOST_CHARACTERS and text.isascii() and text.isprintable()):
        return None
    with rdBase.BlockLogs():
        molecule = None if " " in text else Chem.MolFromSmiles(text, sanitize=False)
    return molecule if molecule and molecule.GetNumAtoms() <= MOST_ATOMS else None


def _rewritten(text: str) -> str | None:
    """As RDKit understands it, with its double bonds placed and hydrogen atoms as counts."""
    if (molecule := sanitised(_unsanitised(text))) is None:
        return None
    try:
        return str(Chem.MolToSmiles(without_stereo(molecule), kekuleSmiles=True, canonical=False))
    except (ValueError, RuntimeError):
        return None


def _fault(text: str) -> str:
    if not text:
        return "the SMILES is missing"
    if text == UNREADABLE:
        return f"this is no definite molecule of 1 to {MOST_ATOMS:,} atoms"
    if (molecule := _unsanitised(text)) is None:
        limit = f", or is past the limit of {MOST_ATOMS:,} atoms" * (len(text) > MOST_ATOMS)
        return f"{quoted(text)} is not SMILES{limit}"
    if sanitised(molecule) is not None:
        return f"{quoted(text)} has a bond that no graph here holds, such as a dative one"
    with rdBase.BlockLogs():
        causes = [each.Message().rstrip(".") for each in Chem.DetectChemistryProblems(molecule)]
    return f"{quoted(text)} is no valid molecule" + "".join(f" ({each})" for each in causes[:1])
