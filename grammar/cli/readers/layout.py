"""A table's rows, and which of them is its header."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from grammar.plumbing.folding import folded

_ROWS_SAMPLED = 200
_MAX_CELL = 2**31 - 1


class Row(NamedTuple):
    line: int
    cells: list[str]
    n_lines: int

    @property
    def n_filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def extent(self) -> int:
        """The number of cells up to the last one that is filled."""
        return max((number for number, cell in enumerate(self.cells, 1) if cell), default=0)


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


def find_header(text: str, separator: str, column: str) -> Row:
    """The row that names `column` or, if none does, the likeliest."""
    # Not strict, since a title may hold quotes.
    filled = (row for row in rows(text, separator, 1, strict=False) if row.n_filled)
    sample = list(islice(filled, _ROWS_SAMPLED))
    if not sample:
        raise ValueError("the table is empty; it needs a header row that names its columns")
    width = Counter(len(row.cells) for row in sample).most_common(1)[0][0]
    holders = (row for row in sample if column and folded(column) in map(folded, row.cells))
    if headers := [row for row in holders if not _is_data(row, sample)]:
        # A title may hold the name too, but is seldom as wide as the rows.
        return max(headers, key=lambda row: (len(row.cells) == width, row.extent))
    # A title fills one cell, even where a spreadsheet has padded it with separators.
    full = (
        row for row in sample if 0 <= width - len(row.cells) <= 1 and row.n_filled >= min(width, 2)
    )
    return next(full, sample[0])


def has_bare_quotes(text: str, separator: str, header: Row) -> bool:
    """Whether quotes are plain characters, as in most tab-separated files that programs write."""
    if separator != "\t" or '"' not in text:
        return False
    lines = rows(text, separator, header.line, quoted=False)
    if any(row.n_filled and len(row.cells) != len(header.cells) for row in lines):
        return False
    try:
        return any(row.n_lines > 1 for row in rows(text, separator, header.line))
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
