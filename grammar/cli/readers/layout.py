"""Works out a table's separator, and which row is its header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from grammar.cli.readers.names import folded

_SEPARATORS = ",;\t|"
# Stands in for the separator of a table with one column, whose cells may hold any of the others.
_NO_SEPARATOR = "\x1f"
_ROWS_SAMPLED = 200
_MAX_CELL = 2**31 - 1


class Row(NamedTuple):
    line: int
    cells: list[str]
    n_lines: int

    @property
    def n_filled(self) -> int:
        return len(self.cells) - self.cells.count("")


class Layout(NamedTuple):
    separator: str
    header: Row


def rows(
    text: str, separator: str, first_line: int, *, strict: bool = True, quoted: bool = True
) -> Iterator[Row]:
    """The rows from a line on, with their cells trimmed."""
    csv.field_size_limit(_MAX_CELL)
    lines = islice(io.StringIO(text), first_line - 1, None)
    reader = csv.reader(
        lines,
        delimiter=separator,
        skipinitialspace=True,
        strict=strict,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    line = first_line
    try:
        for cells in reader:
            next_line = first_line + reader.line_num
            yield Row(line, [cell.strip() for cell in cells], next_line - line)
            line = next_line
    except csv.Error:
        raise ValueError(
            f"the row at line {line} has a stray or unclosed quote; "
            "put the cell in quotes, and double each quote inside it"
        ) from None


def find_layout(text: str, column: str) -> Layout:
    """The layout whose header has `column` or, if none has, the likeliest."""
    declared = re.match('"?sep=([^\n" ])"?\n', text, re.IGNORECASE)  # Excel's hint
    separators = declared[1] if declared else _NO_SEPARATOR + _SEPARATORS
    samples = {mark: _sample(text, mark, 2 if declared else 1) for mark in separators}
    named = [
        Layout(separator, header)
        for separator, sample in samples.items()
        if (header := _named_header(sample, column))
    ]
    if named:
        return max(named, key=lambda found: _plausibility(found.header, samples[found.separator]))
    separator = max(samples, key=lambda separator: _regularity(samples[separator]))
    if not samples[separator]:
        raise ValueError("the table is empty; it needs a header row that names its columns")
    return Layout(separator, _first_full_row(samples[separator]))


def has_bare_quotes(text: str, layout: Layout) -> bool:
    """Whether quotes are plain characters, as in most tab-separated files that programs write."""
    separator, header = layout
    if separator != "\t" or '"' not in text:
        return False
    lines = rows(text, separator, header.line, quoted=False)
    if any(row.n_filled and len(row.cells) != len(header.cells) for row in lines):
        return False
    try:
        return any(row.n_lines > 1 for row in rows(text, separator, header.line))
    except ValueError:
        return True


def _sample(text: str, separator: str, first_line: int) -> list[Row]:
    # Not strict: the separator may be the wrong one, and a title may hold quotes.
    filled = (row for row in rows(text, separator, first_line, strict=False) if row.n_filled)
    return list(islice(filled, _ROWS_SAMPLED))


def _named_header(sample: list[Row], column: str) -> Row | None:
    """The best row with that name, unless the name is really one of the table's values."""
    wanted = folded(column)
    holders = (row for row in sample if wanted and wanted in map(folded, row.cells))
    headers = [row for row in holders if not _is_data(row, sample)]
    return max(headers, key=lambda row: _merit(row, sample), default=None)


def _merit(header: Row, sample: list[Row]) -> tuple[bool, int]:
    """A title may hold the name too, but is seldom as wide as the rows, or as full."""
    return len(header.cells) == _regularity(sample)[1], header.n_filled


def _plausibility(header: Row, sample: list[Row]) -> tuple[bool, bool, int]:
    """A separator that splits both the header and the rows beats a title read as one column."""
    return header.n_filled > 1 and _regularity(sample)[1] > 1, *_merit(header, sample)


def _is_data(row: Row, sample: list[Row]) -> bool:
    """Whether a row carries on a table, and holds a number or a value that its column repeats."""
    index = sample.index(row)
    above = sample[index - 1]
    is_padded_title = above.cells[0] and above.n_filled == 1 < row.n_filled
    if index == 0 or len(above.cells) != len(row.cells) or is_padded_title:
        return False
    pairs = (zip(row.cells, other.cells, strict=False) for other in sample if other is not row)
    is_repeated = any(cell and cell == peer for cell, peer in chain.from_iterable(pairs))
    return is_repeated or any(map(str.isdecimal, row.cells))


def _regularity(sample: list[Row]) -> tuple[float, int]:
    """The share of rows that have the usual number of cells, and that number."""
    if not sample:
        return -1, 0
    width, count = Counter(len(row.cells) for row in sample).most_common(1)[0]
    return (count / len(sample) if width > 1 else 0), width


def _first_full_row(sample: list[Row]) -> Row:
    width = _regularity(sample)[1]
    # A title fills one cell, even where a spreadsheet has padded it with separators.
    full = (
        row for row in sample if 0 <= width - len(row.cells) <= 1 and row.n_filled >= min(width, 2)
    )
    return next(full, sample[0])
