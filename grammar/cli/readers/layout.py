"""Works out a table's separator, and which row is its header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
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

    @property
    def n_filled(self) -> int:
        return len(self.cells) - self.cells.count("")


class Layout(NamedTuple):
    separator: str
    header: Row


def rows(text: str, separator: str, first_line: int = 1) -> Iterator[Row]:
    """The rows that are not blank, from a line on."""
    csv.field_size_limit(_MAX_CELL)
    lines = islice(io.StringIO(text), first_line - 1, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for cells in reader:
            trimmed = [cell.strip() for cell in cells]
            if any(trimmed):
                yield Row(line, trimmed)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"the row at line {line} has a stray or unclosed quote ({error}); "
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
        return max(named, key=lambda layout: layout.header.n_filled)
    separator = max(samples, key=lambda separator: _regularity(samples[separator]))
    if not samples[separator]:
        next(rows(text, separator), None)  # raises if a quote is to blame
        raise ValueError("the table is empty; it needs a header row that names its columns")
    return Layout(separator, _first_full_row(samples[separator]))


def _sample(text: str, separator: str, first_line: int) -> list[Row]:
    sample: list[Row] = []
    with suppress(ValueError):  # the separator may be the wrong one
        sample.extend(islice(rows(text, separator, first_line), _ROWS_SAMPLED))
    return sample


def _named_header(sample: list[Row], column: str) -> Row | None:
    """The fullest row with that name, unless the name is really one of the table's values."""
    wanted = folded(column)
    holders = [row for row in sample if wanted and wanted in map(folded, row.cells)]
    if not holders:
        return None
    header = max(holders, key=lambda row: row.n_filled)
    if header == sample[0]:
        return header
    above = sample[sample.index(header) - 1]
    continues_a_table = above.line == header.line - 1 and above.n_filled >= header.n_filled > 1
    if continues_a_table:
        # Among rows as wide as this one, the header is the first, even with some names missing.
        first = holders[0]
        return first if first == sample[0] and len(first.cells) == len(header.cells) else None
    recurs = any(row.line > header.line for row in holders)
    return None if recurs and header.n_filled == 1 else header


def _regularity(sample: list[Row]) -> tuple[float, int]:
    """The share of rows that have the usual number of cells, and that number."""
    if not sample:
        return -1, 0
    width, count = Counter(len(row.cells) for row in sample).most_common(1)[0]
    return (count / len(sample) if width > 1 else 0), width


def _first_full_row(sample: list[Row]) -> Row:
    width = _regularity(sample)[1]
    # A title fills one cell, even where a spreadsheet has padded it with separators.
    full = (row for row in sample if len(row.cells) >= width and row.n_filled >= min(width, 2))
    return next(full, sample[0])
