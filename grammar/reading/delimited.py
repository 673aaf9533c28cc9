"""Tables as people keep them, in CSV or on a sheet: which row is the header, and which are data."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from grammar._core.bodies import Int64s
from grammar.reading import tables
from grammar.reading.cells import folded
from grammar.reading.decoding import decode, without_lookalikes
from grammar.reading.events import Events
from grammar.reading.files import File
from grammar.reading.options import Reading
from grammar.reading.rows import LINE, Row, rows
from grammar.reading.separator import find_separator
from grammar.render.quoting import counted

_ROWS_SAMPLED = 200
# How SQL clients end a table.
_ROW_COUNT = re.compile(r"\(\d+ rows?( affected)?\)|\d+ rows? in set.*")


class Header(NamedTuple):
    row: Row
    indices: dict[str, int]  # of the columns in use


def read(file: File, reading: Reading) -> Events:
    text = without_lookalikes(file, decode(file, reading.encoding))
    separator, text = find_separator(text, "".join(reading.column[:1]))
    file.has_decimal_points = separator != ";"
    # Not strict, since a title may hold quotes.
    header = find_header(rows(text, separator, strict=False), reading)
    first_line = header.row.line + header.row.n_lines
    above = sum(len(line[0]) for line in islice(LINE.finditer(text), first_line - 1))
    text = text[above : len(text.rstrip("\n"))]
    body = text.encode()
    del text  # it may be gigabytes
    if (grid := _grid(body, separator, len(header.row.cells))) is not None:
        del body
        lines = np.arange(len(grid)) + first_line
        return _events(file, header, grid, np.arange(len(grid)), lines, reading)
    text = body.decode()
    if is_bare := _has_bare_quotes(text, separator, len(header.row.cells)):
        file.remark("read quotes as plain characters, since each line is a whole row")
    below = rows(text, separator, first_line, quoted=not is_bare)
    return events_of_rows(file, header, below, reading)


def find_header(all_rows: Iterable[Row], reading: Reading) -> Header:
    """The row that names the column of the tokens. If none does, the likeliest says so."""
    filled = (row for row in all_rows if row.n_filled and not row.is_rule)
    if not (sample := list(islice(filled, _ROWS_SAMPLED))):
        raise ValueError("the table is empty; it needs a header row that names its columns")
    width = Counter(len(row.cells) for row in sample).most_common(1)[0][0]
    wanted = set(map(folded, reading.column[:1]))
    holders = (row for row in sample if not wanted.isdisjoint(map(folded, row.cells)))
    if headers := [row for row in holders if not _is_data(row, sample)]:
        # A title may hold the name too, but is seldom as wide as the rows.
        header = max(headers, key=lambda row: (len(row.cells) == width, row.extent))
    else:  # a title fills one cell, even where a spreadsheet has padded it with separators
        wide = (row for row in sample if 0 <= width - len(row.cells) <= 1)
        header = next((row for row in wide if row.n_filled >= min(width, 2)), sample[0])
    try:
        return Header(header, tables.find_columns(header.cells, reading))
    except ValueError as error:
        hint = "" if reading.column else "; or read it as it is with --tokens"
        raise ValueError(f"{error} (taking line {header.line} as the header){hint}") from None


def events_of_rows(file: File, header: Header, below: Iterable[Row], reading: Reading) -> Events:
    """For rows that may be ragged, or have lines drawn between them."""
    width, extent = len(header.row.cells), header.row.extent
    n_needed = 1 + max(header.indices[name] for name in (*reading.column, *reading.by))
    kept, positions, lines, is_ruled = [], [], [], False
    for row in below:
        line, cells, n_lines = row
        if len(cells) < 2 and not any(cells):  # pandas gives it no position either
            # In a single column, an empty cell and a blank row are the same thing.
            file.tally("left out {}", "blank row" if extent > 1 else "empty cell", f"line {line}")
            continue
        lines.append(line)
        if n_lines > 1:
            file.tally("found {} with a quoted cell that spans lines", "row", f"line {line}")
        is_ruled |= len(lines) == 1 and row.is_rule
        if is_ruled and (row.is_rule or _ROW_COUNT.fullmatch("".join(cells))):
            file.tally("left out {} of the table's border", "line", f"line {line}")
        elif len(cells) > width and any(cells[width:]):
            raise ValueError(
                f"line {line} has {len(cells)} cells and the header has {width}; "
                "put quotes around a cell that holds the separator, or name every column"
            )
        elif len(cells) < n_needed and any(cells):
            file.tally(
                "left out {} that stopped short of the columns in use", "row", f"line {line}"
            )
        else:
            if len(cells) < extent:
                file.tally("found {} with fewer cells than the header", "row", f"line {line}")
            kept.append((*cells[:width], *[""] * (width - len(cells))))
            positions.append(len(lines) - 1)
    columns = [pa.array([cells[i] for cells in kept], pa.large_string()) for i in range(width)]
    grid = pa.table(columns, names=list(map(str, range(width))))
    return _events(file, header, grid, np.array(positions, np.int64), np.array(lines), reading)


def _events(
    file: File, header: Header, grid: Any, positions: Int64s, lines: Int64s, reading: Reading
) -> Events:
    """`positions` has an entry for each row of the grid, and `lines` one for each position."""
    titles, is_wide = header.row.cells, header.row.extent > 1
    if header.row.line > 1:
        file.remark(f"left out {counted(header.row.line - 1, 'line')} above the header")
    table = tables.Table(file, {}, positions, len(lines), lambda row: f"line {lines[row]}")
    first = header.indices[reading.column[0]]
    cells, is_data = tables.coded(grid.column(first)), np.ones(len(grid), np.bool_)
    unwanted = {"blank row" if is_wide else "empty cell": [""] * len(titles)}
    if is_wide:  # as in files that were joined
        unwanted["repeated header"] = list(map(folded, titles))
    for noun, texts in unwanted.items():
        found = np.flatnonzero(_equals(cells, texts[first]))
        for column, text in zip(grid.columns, texts, strict=True) if len(found) else ():
            found = found[_equals(tables.coded(column.take(found)), text)]
        table.tally("left out {}", noun, found)
        is_data[found] = False
    kept = np.flatnonzero(is_data)
    columns = {name: tables.only(grid.column(i), kept) for name, i in header.indices.items()}
    return tables.events(table._replace(columns=columns, rows=positions[kept]), reading)


def _equals(cells: tables.Coded, text: str) -> Any:
    return cells.where(lambda cell: folded(cell) == text)


def _grid(body: bytes, separator: str, width: int) -> Any:
    """The rows as text, if each is one line of `width` well-quoted cells, and otherwise None.

    Arrow is some twenty times quicker than `csv`, but takes no ragged rows, and lets a stray quote
    swallow the lines after it.
    """
    first = body[: body.find(b"\n") + 1 or None].decode()
    is_ruled = Row(0, [cell.strip() for cell in first.split(separator)], 1).is_rule
    if is_ruled or not first.strip() or b"\n\n" in body or not separator.isascii():
        return None
    if b'"' in body:
        mark = rf"\x{ord(separator):02x}"
        cell = rf'(?:"(?:[^"\n]|"")*"| *(?:[^" \n{mark}][^\n{mark}]*)?)'
        whole = pa.array([body], pa.large_binary())
        if not pc.match_substring_regex(whole, rf"^{cell}(?:[\n{mark}]{cell})*$")[0].as_py():
            return None
    titles = list(map(str, range(width)))
    try:
        return pyarrow.csv.read_csv(
            pa.py_buffer(body),
            pyarrow.csv.ReadOptions(column_names=titles, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(titles, pa.string())),
        )
    except pa.ArrowInvalid:
        return None


def _has_bare_quotes(text: str, separator: str, width: int) -> bool:
    """Whether quotes are plain characters, as in most tab-separated files that programs write."""
    if separator != "\t" or '"' not in text:
        return False
    lines = rows(text, separator, quoted=False)
    if any(row.n_filled and len(row.cells) != width for row in lines):
        return False
    try:
        return any(row.n_lines > 1 for row in rows(text, separator))
    except ValueError:
        return True


def _is_data(row: Row, sample: list[Row]) -> bool:
    """Whether a row carries on a table, and holds a number or a value that its column repeats."""
    index = sample.index(row)
    above = sample[index - 1]
    is_under_titles = all(
        earlier.extent == 1 < row.n_filled or len(earlier.cells) != len(row.cells)
        for earlier in sample[:index]
    )
    if is_under_titles or len(above.cells) != len(row.cells):
        return False
    pairs = (zip(row.cells, other.cells, strict=False) for other in sample if other is not row)
    is_repeated = any(cell and cell == peer for cell, peer in chain.from_iterable(pairs))
    return is_repeated or any(map(str.isdecimal, row.cells))
