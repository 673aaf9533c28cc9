"""Excel's and OpenDocument's workbooks."""

from contextlib import suppress

from grammar.reading import delimited, names, rows
from grammar.reading.events import Events
from grammar.reading.files import File
from grammar.reading.options import Reading
from grammar.reading.rows import Row


def read(file: File, reading: Reading) -> Events:
    """The first sheet that has the columns."""
    sheets, fitting = rows.sheets(file), {}
    for name, sheet in sheets.items():
        with suppress(ValueError):
            fitting[name] = delimited.find_header(sheet, reading)
    if not fitting:  # the largest sheet says why
        largest: list[Row] = max([[], *sheets.values()], key=len)
        delimited.find_header(largest, reading)
    (name, header), *others = fitting.items()
    if others:
        file.remark(f"read the sheet {name!r}, and left out {names.listing(dict(others))}")
    return delimited.events_of_rows(file, header, sheets[name][header.row.line :], reading)
