"""Excel's and OpenDocument's workbooks. A sheet is read as the CSV file that it would export."""

import io
from contextlib import suppress
from datetime import timedelta
from typing import Any

from grammar.reading import delimited, names
from grammar.reading.delimited import Row
from grammar.reading.events import Events
from grammar.reading.files import File, from_extra, refusing_damage
from grammar.reading.options import Reading


def read(file: File, reading: Reading) -> Events:
    """The first sheet that has the columns."""
    calamine, data = from_extra("python_calamine", "excel"), file.read()
    with refusing_damage("workbook"):
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {name: _rows(workbook.get_sheet_by_name(name)) for name in workbook.sheet_names}
    fitting = {}
    for name, rows in sheets.items():
        with suppress(ValueError):
            fitting[name] = delimited.find_header(rows, reading)
    if not fitting:  # the largest sheet says why
        largest: list[Row] = max([[], *sheets.values()], key=len)
        delimited.find_header(largest, reading)
    (name, header), *others = fitting.items()
    if others:
        file.remark(f"read the sheet {name!r}, and left out {names.listing(dict(others))}")
    return delimited.events_of_rows(file, header, sheets[name][header.row.line :], reading)


def _rows(sheet: Any) -> list[Row]:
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
