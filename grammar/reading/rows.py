"""A table's rows of text, from CSV or from a workbook, before any is taken for the header."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any, NamedTuple

from grammar.reading.files import File, from_extra, refusing_damage

LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|.+")
_MAX_CELL = 2**31 - 1
# What SQL clients and Markdown draw under a header.
_RULE = re.compile(r"[+:]?[-=]{2}[-=+:| ]*|(:?-:?){2,}+")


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

    @property
    def is_rule(self) -> bool:
        return bool(_RULE.fullmatch("".join(self.cells)))


def rows(
    text: str,
    separator: str,
    first_line: int = 1,
    *,
    strict: bool = True,
    quoted: bool = True,
    trim: bool = True,
) -> Iterator[Row]:
    """`first_line` is the number of the line that begins the text."""
    csv.field_size_limit(_MAX_CELL)
    reader = csv.reader(
        (line[0] for line in LINE.finditer(text)),
        delimiter=separator,
        skipinitialspace=True,
        strict=strict,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    line = first_line
    try:
        for cells in reader:
            next_line = first_line + reader.line_num
            yield Row(line, list(map(str.strip, cells)) if trim else cells, next_line - line)
            line = next_line
    except csv.Error:
        raise ValueError(
            f"the row at line {line} has a stray or unclosed quote; "
            "put the cell in quotes, and double each quote inside it"
        ) from None


def sheets(file: File) -> dict[str, list[Row]]:
    """Each sheet of a workbook, as the CSV file that it would export."""
    calamine, data = from_extra("python_calamine", "excel"), file.read()
    with refusing_damage("workbook"):
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        return {name: _rows_of(workbook.get_sheet_by_name(name)) for name in workbook.sheet_names}


def _rows_of(sheet: Any) -> list[Row]:
    rows = [list(map(_text, cells)) for cells in sheet.to_python(skip_empty_area=False)]
    # A cell that is merged down a column stands beside each of those rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for cells in rows[top + 1 : bottom + 1]:
            cells[left : left + 1] = rows[top][left : left + 1]
    return [Row(line, cells, 1) for line, cells in enumerate(rows, 1)]


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return str(cell).upper() if isinstance(cell, bool) else str(cell).strip()
