"""How text is laid out as a table: its separator, its comments, its title and its header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ggen.data import Source, StructureColumn, structure_by_content, structure_by_name
from ggen.support import counted, quoted
from ggen_plugins.formats.tables import TableOptions, headers
from ggen_plugins.formats.tables.arrow import (
    matches,
    scalar,
    to_numpy,
)
from ggen_plugins.formats.tables.cells import (
    COMMENT,
    NUMBER,
    SPACE,
    Rows,
    Table,
    read_rows,
    split_line,
)
from ggen_plugins.formats.texts import starts_a_line

_SAMPLE_ROWS = 200
_SEARCHED_ROWS = 200_000
_TITLE_ROWS = 30
_MOST_COLUMNS = 5_000
_MARKS = ("\t", ";", ",", "|")
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": SPACE, "comma": ",", "semicolon": ";"}
_ARROWS = dict.fromkeys(("-->", "->", "→", "=>", " >> "), "Directed graph")
_ARROWS |= {" -- ": "", "::": ""}
"""Separators of several characters, each with the comment that it stands for."""
_QUOTED = re.compile(r'(?<![^\s,;|])"(?>[^"]|"")*+"')
_LINE = re.compile(r".*\n?")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,; ]*\n', re.IGNORECASE)
# Marks that are no separators: in a decimal comma or a closing comment.
_SPACED_EDGE = re.compile(rf"[^\s,;|]+ +[^\s,;|]+( +({NUMBER}|[^\s,;|]+))*( +#.*)?")
_is_number = re.compile(NUMBER).fullmatch


class FirstLines(NamedTuple):
    """What the first lines of a file show."""

    start: int
    separator: str
    comments: list[str]
    """Those above the first row, without their marks."""
    lines: list[str]


def read_head(source: Source, options: TableOptions) -> FirstLines:
    text = source.text
    start = sum(len(line[0]) for line in islice(_LINE.finditer(text), options.skip_lines))
    if start:
        source.pass_over("the lines that are skipped")
    separator = options.separator and _NAMED_SEPARATORS.get(options.separator, options.separator)
    if hint := _EXCEL_HINT.match(text, start):
        separator, start = separator or hint[1], hint.end()
    if separator is not None and (len(separator) != 1 or separator in '"\n\r'):
        cause = f"{quoted(separator)} is no separator. Give one character, or tab or space"
        raise source.error(cause)
    comments: list[str] = []
    lines: list[str] = []
    for match in _LINE.finditer(text, start):
        if re.match(COMMENT, match[0].lstrip()):
            comments += [] if lines else [match[0].strip().lstrip("#% ")]
        elif match[0].strip():
            lines.append(match[0][:10_000].rstrip("\n"))
        if len(lines) == _SAMPLE_ROWS:
            break
    if separator is None and (arrow := _arrow(lines)):
        source.text = text[:start] + text[start:].replace(arrow, "\t")
        stated = [_ARROWS[arrow]] * bool(_ARROWS[arrow])
        return FirstLines(start, "\t", stated + comments, [s.replace(arrow, "\t") for s in lines])
    return FirstLines(start, separator or guess_separator(lines), comments, lines)


def _arrow(lines: list[str]) -> str | None:
    """The mark between the ends of each edge, in a file of lines like `a -> b`."""
    if not lines or re.search(r'[\t,;|"{<]', "".join(lines)):
        return None
    for mark in _ARROWS:
        rows = [line.split(mark) for line in lines]
        if {len(row) for row in rows} != {max(len(rows[0]), 2) if mark == "::" else 2}:
            continue
        sources, targets = ({row[end].strip() for row in rows} for end in (0, 1))
        # A space may come before a weight, or between two names such as std::map and std::set.
        if not sources.isdisjoint(targets) or " " not in "".join(sources | targets):
            return mark
    return None


def guess_separator(lines: list[str]) -> str:
    if '"' in "".join(lines):
        lines = [_QUOTED.sub(lambda cell: re.sub(r"\W", "_", cell[0]), line) for line in lines]

    def evidence(mark: str) -> tuple[bool, int]:
        rows = [line.split(mark) for line in lines if mark in line]
        has_header = any(map(headers.find_ends, rows[:_TITLE_ROWS]))
        return has_header, len(rows)

    scores = {mark: evidence(mark) for mark in _MARKS}
    mark = max(_MARKS, key=scores.__getitem__)
    has_header, split_lines = scores[mark]
    spaced = [line for line in lines if mark not in line or _SPACED_EDGE.fullmatch(line.strip())]
    if mark == "\t" and spaced and len({len(line.split()) for line in lines}) == 1:
        return SPACE  # Typed with tabs here and spaces there.
    if has_header or (2 * split_lines >= len(lines) and len(spaced) < len(lines)):
        return mark
    return SPACE


def commented_header(rows: Rows, head: FirstLines) -> list[str] | None:
    """Names in a comment, as in SNAP's `# FromNodeId ToNodeId`."""
    for comment in head.comments[-_TITLE_ROWS:]:
        names = split_line(comment, head.separator if head.separator in comment else SPACE)
        is_marked = headers.find_ends(names) or headers.find_twins(names)
        if is_marked and len(names) == rows.widths.max(initial=2):
            return names
    return None


def edge_table(rows: Rows, head: FirstLines | None, options: TableOptions) -> Table:
    """`head` is None for a worksheet, which has no comments."""
    cause = f"this row is past the limit of {_MOST_COLUMNS:,} cells"
    rows.refuse(rows.widths > _MOST_COLUMNS, cause)
    sample = [rows.row(index) for index in range(min(len(rows), _SAMPLE_ROWS))]
    commented = head and options.header is None and commented_header(rows, head)
    if options.header is not False:
        named = _named_header(sample, options, bool(commented))
        if named is not None:
            return _below_header(rows, named, head)
    if commented:
        return _table(rows, commented, head)
    title = 0 if options.lone_nodes else _title_rows(sample)
    is_header = options.header
    if is_header is None and sample:
        is_header = _looks_like_header(rows[title:], sample[title:], head)
    if is_header and sample:
        return _below_header(rows, title, head)
    _note_title(rows, title)
    return _table(rows[title:], None, head)


def may_hold_structures(options: TableOptions) -> bool:
    """Whether each row may spell a graph, as with SMILES."""
    return not (options.source or options.target or options.layout)


def structure_table(
    rows: Rows, head: FirstLines | None, options: TableOptions
) -> tuple[Table, StructureColumn] | None:
    """Only narrower rows, such as a title, may stand above the header of such a table."""
    if not may_hold_structures(options):
        return None
    source, top = rows.source, [rows.row(index) for index in range(min(len(rows), _TITLE_ROWS))]
    for index, names in enumerate(top if options.header is not False else ()):
        if rows.widths[index] > rows.widths[:index].max(initial=0) or source.options.structure:
            if found := structure_by_name(names, source, ends := headers.find_ends(names)):
                table = _below_header(rows, index, head)
                return table, found._replace(place=found.place + len(table.names) - len(names))
            if ends and headers.are_clear([names[end] for end in ends]):
                return None
    sample = rows[:: len(rows) // _TITLE_ROWS + 1]
    if not (found := structure_by_content(list(map(sample.row, range(len(sample)))), source)):
        return None
    first = int((rows.widths > found.place).argmax())
    is_header = options.header
    if is_header is None:
        first = next((i for i, row in enumerate(top) if len(row) >= len(top[-1])), first)
        is_header = not found.may_spell("".join(rows.row(first)[found.place :][:1]))
    if is_header:
        return _below_header(rows, first, head, may_be_numbers=False), found
    _note_title(rows, first)
    return _table(rows[first:], [f"column{n + 1}" for n in range(rows.widths.max())], head), found


def node_table(rows: Rows, head: FirstLines | None) -> Table:
    titles = range(min(len(rows), _TITLE_ROWS))
    header = next((i for i in titles if headers.find(rows.row(i), headers.NODE) is not None), 0)
    return _below_header(rows, header, head) if len(rows) else Table.of(rows, [])


def _below_header(
    rows: Rows, header: int, head: FirstLines | None, may_be_numbers: bool = True
) -> Table:
    _note_title(rows, header)
    names, source, line = rows.row(header), rows.source, rows.lines[header]
    if head is not None and starts_a_line(source.text, "#%"):
        # '#python,ann' is a row like any other, unlike '# python, mostly'.
        mark = r"[ \t]+" if head.separator == SPACE else re.escape(head.separator)
        cell = rf'(?:"[^"\n]*"|(?>(?!{mark}).)*+)'
        is_row = (
            rf"[#%](?!\s|{mark}){cell}(?:{mark}{cell}){{{len(names) - 1}}}(?>{mark})*+(?:\n|\Z)"
        )
        rows = read_rows(source, head.separator, head.start, f"(?!{is_row})(?:{COMMENT})")
    rows = rows[int(rows.lines.searchsorted(line, "right")) :]
    if may_be_numbers and names == list(map(str, range(len(names)))):
        return _table(rows, None, head)  # pandas numbers columns that have no names.
    return _table(rows, [""] * _has_row_names(rows, names) + names, head)


def _has_row_names(rows: Rows, names: list[str]) -> bool:
    """R's write.table numbers the rows in quotes, and leaves that column out of the header."""
    if not len(rows) or (rows.widths != len(names) + 1).any():
        return False
    first = rows.columns(0)
    if not matches(first, r"\d+").all() or len(first.unique()) < len(rows):
        return False
    return not _is_number(rows.row(0)[1]) or f'\n"{first[0]}"' in rows.source.text


def _table(rows: Rows, names: list[str] | None, head: FirstLines | None) -> Table:
    """The rows as columns, once it is sure that each cell is in its own."""
    if head is not None and len(rows):
        _note_comments(rows)
        rows = _without_remarks(rows) if head.separator == SPACE else rows
    if names is None:
        _check_widths(rows)
        numbers = [str(column + 1) for column in range(rows.widths.max(initial=2))]
        return Table.of(rows, numbers, has_header=False)
    rows.refuse(
        rows.widths > len(names),
        "{row} has more cells than the header. Give each column a name, and put a node's name in "
        "quotes if it holds the separator",
    )
    return Table.of(rows, names)


def _note_title(rows: Rows, title_rows: int) -> None:
    if title_rows:
        rows.source.note(f"Passed over {counted(title_rows, 'row')} above the table.")
        rows.source.pass_over("the rows above the table")


def _note_comments(rows: Rows) -> None:
    text, first, last = rows.source.text, int(rows.lines[0]), int(rows.lines[-1])
    if last - first >= len(rows) and ("#" in text or "%" in text):
        between = np.setdiff1d(np.arange(first, last), rows.lines, assume_unique=True)
        lines = text.split("\n", int(between[-1]))
        if marked := sum(lines[line - 1].lstrip().startswith(("#", "%")) for line in between):
            rows.source.note(
                f"Passed over {counted(marked, 'line')} among the rows as comments, for starting "
                "with # or %."
            )


def _without_remarks(rows: Rows) -> Rows:
    """A row may end in `# words`; but '#ff0000' in every row is a column."""
    if rows.widths.max() < 3 or not ("#" in rows.source.text or "%" in rows.source.text):
        return rows
    later, origins = rows.one_by_one(2)
    marked = matches(later.columns(0), "[#%].*" if np.ptp(rows.widths) else "#")
    widths = rows.widths.copy()
    np.minimum.at(widths, origins[marked], (later.starts - rows.starts[origins])[marked])
    return replace(rows, widths=widths)


def _check_widths(rows: Rows) -> None:
    """Without a header, rows are equally long, except that a weight may be left out."""
    usual = rows.widths.min(initial=_MOST_COLUMNS, where=rows.widths > 1)
    if rows.widths.max(initial=0) <= usual:
        return
    longer = rows[rows.widths > usual]
    firsts, others = rows.columns(0), rows[:_SAMPLE_ROWS].one_by_one(1)[0].columns(0)
    are_lists = (
        len(firsts.unique()) == len(rows) and to_numpy(pc.is_in(others, firsts)).mean() > 0.5
    )
    thirds = longer.columns(2)
    if are_lists and to_numpy(pc.is_in(thirds, rows.columns(0, 1))).all():
        raise longer.error(
            "{row} has more cells than other rows. If each row is a node and its neighbours, give "
            "--format adjlist; if the third cell is a weight, give every row one"
        )
    seconds = rows[rows.widths > 1].columns(1)
    is_named = to_numpy(pc.is_in(firsts, rows.one_by_one(2)[0].columns(0))).any()
    is_sif = bool(
        is_named and 2 not in rows.widths and not pc.any(pc.is_in(seconds, firsts)).as_py()
    )
    longer.refuse(
        ~matches(thirds, NUMBER) | (longer.widths > 3),
        "{row} has more cells than other rows, so this is no plain edge list. Put a node's name in "
        "quotes if it holds the separator"
        + ", or if each row is a node and its neighbours give --format adjlist" * int(are_lists)
        + ", or if each is 'source relation targets' give --format sif" * is_sif,
    )


def _title_rows(sample: list[list[str]]) -> int:
    """Rows of one cell at the top, unless they are so many, or named below, that they are nodes."""
    count = next((index for index, row in enumerate(sample) if len(row) > 1), 0)
    above = {row[0] for row in sample[:count]}
    is_named = any(cell in above for row in sample[count:] for cell in row if not cell.isdecimal())
    return 0 if is_named or count > _TITLE_ROWS or any(map(_is_number, above)) else count


def _named_header(
    sample: list[list[str]], options: TableOptions, must_be_clear: bool
) -> int | None:
    """The row that holds the names that the options give, or a known pair of them."""
    asked = {headers.squeezed(n) for n in (options.source, options.target) if n and not n.isdigit()}
    rows_with = Counter(cell for row in set(map(tuple, sample)) for cell in set(row))
    for index, row in enumerate(sample[:_TITLE_ROWS]):
        if asked and asked <= set(map(headers.squeezed, row)):
            return index
        alike = [above for above in sample[:index] if len(above) == len(row)]
        ends = headers.find_ends(row) or (None if alike else _twins(row, sample[index + 1 :]))
        waits = None if asked or alike or len(row) < 2 else headers.find_dependencies(row)
        if waits is not None and all(rows_with[cell] == 1 for cell in filter(None, row)):
            return index
        if asked or not ends:
            continue
        # 'start, end' may be an edge: then other rows name its nodes, or edges come before it.
        is_unique = all(rows_with[row[end]] == 1 for end in ends)
        if not headers.are_clear([row[end] for end in ends]):
            is_header = is_unique and not alike and not must_be_clear
        elif alike:
            below = {cell for later in sample[index:] for cell in later[:2] if not cell.isdecimal()}
            is_header = is_unique and not any(below.intersection(above[:2]) for above in alike)
        else:
            is_header = is_unique or not must_be_clear
        if is_header:
            return index
    return None


def _twins(row: list[str], below: list[list[str]]) -> tuple[int, int] | None:
    """'Gene1, Gene2' is a header. 'n1, n2' and 'BRCA1, BRCA2' are edges among others like them."""
    if not below or not (ends := headers.find_twins(row)):
        return None
    if any(map(headers.describes_graphs, row)) and len(row) > 2:
        return ends
    numbered = [cell for later in below for cell in later[:2] if re.search(r"[^\W\d]\W?\d", cell)]
    word = headers.squeezed(row[ends[0]])[:-1]
    is_alike = any(headers.squeezed(cell).startswith(word) for cell in numbered)
    if is_alike or any(map(headers.find_twins, below)) or (numbered and word not in headers.KINDS):
        return None
    return ends


def _looks_like_header(rows: Rows, sample: list[list[str]], head: FirstLines | None) -> bool:
    """For a first row that names no known pair of columns. Where it is unclear, this refuses."""
    first, *below = sample
    is_numbering = first == list(map(str, range(len(first))))
    for column, name in enumerate(first):
        values = [row[column] for row in below if len(row) > column and row[column]]
        is_word = name[:1].isalpha() and name.lower() not in ("nan", "na", "inf", "none", "null")
        heads_numbers = (is_word or not name) and values and all(map(_is_number, values))
        if heads_numbers and (column > 1 or not name or not _recurs(first[:2], rows)):
            return True
        if is_numbering and values and not any(map(_is_number, values)):
            return True
    is_spaced = head is not None and head.separator == SPACE
    # pandas numbers columns that have no names, and writes every real number with a point.
    may_be_pandas = is_numbering and not is_spaced and len(below) > 2
    is_known = may_be_pandas and len(first) > 2 and all("." in row[-1] for row in below)
    if not is_known and (
        (all(map(_is_number, first[:2])) and not may_be_pandas) or _recurs(first[:2], rows)
    ):
        if is_numbering and not is_spaced:
            rows.source.note(
                f"The row {','.join(first)} is read as an edge. If it numbers the columns, as "
                "pandas does, give -o data.header=true."
            )
        return False
    uses = Counter(cell for row in below for cell in row[:2])
    stands_apart = not any(all(uses[cell] == 1 for cell in row[:2]) for row in below)
    is_known |= headers.find(first, headers.CLEAR_ENDS | headers.KINDS) is not None
    is_known |= not is_spaced and headers.find(first, headers.NO_END) is not None
    if below and len(first) > 1 and (is_known or (stands_apart and not is_spaced)):
        raise rows.error(
            "{row} may be the names of the columns or an edge. Give -o data.header=true if it "
            "names the columns, or choose among them with -o data.source=COLUMN -o "
            "data.target=COLUMN; if it is an edge, -o data.header=false"
        )
    rows.source.note("No header was recognised, so the first row is an edge; see data.header.")
    return False


def _recurs(names: Sequence[str], rows: Rows) -> bool:
    below = rows[1:_SEARCHED_ROWS].columns(0, 1)
    return any(below.index(scalar(name)).as_py() >= 0 for name in names)
