"""The results table: a CSV file with a row for each finished run."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

import filelock

from agrl.errors import InputError
from agrl.formats import write_atomically
from agrl.study.identity import RunId
from agrl.study.report.published import PUBLISHED
from grammar.reading.cells import guard_formula, read_number, unguard_formula
from grammar.reading.encoding import decode
from grammar.reading.files import AS_BYTES, File
from grammar.reading.rows import Row as Line
from grammar.reading.rows import rows, sheets
from grammar.reading.separator import find_separator

VERSION = 2  # a row of version 1 has no preset_checksum
MAX_MEASURE = 1e100  # a report squares and draws these, and floats end near 1e308

_REQUIRED = ("version", "env", "agent", "preset", "macros", "variant", "seed", "steps", "score")
_COUNTS = ("version", "seed", "steps", "n_macros", "max_frames", "capped_episodes")
_RATES = ("success_rate", "mean_success_rate", "mixed_macro_share")
_MEASURES = ("score", "attempted_move_length", "executed_move_length", "cpu_seconds", *_RATES)
_NUMBERS = _COUNTS + _MEASURES
_NEW_HEADER = (
    *_REQUIRED,
    "n_macros",
    "attempted_move_length",
    "executed_move_length",
    "max_frames",
    "capped_episodes",
    "cpu_seconds",
    "commit",
    "preset_checksum",
)
_COLUMNS = _NEW_HEADER + _RATES  # a table gains the rates with the first row that has them
_SHORT_NAMES = {name.casefold(): name for name in (*PUBLISHED, "hanoi")}

Row = dict[str, Any]


@dataclass
class _Sheet:
    """All that the file holds. A cell is text, or a number in the columns that have them."""

    titles: list[list[str]]  # the lines above the header
    header: list[str]
    lines: list[list[Any]]

    def rows(self) -> list[Row]:
        return [
            {key: cell for key, cell in zip(self.header, line, strict=False) if key in _COLUMNS}
            for line in self.lines
        ]

    def fill(self, index: int, cells: Row) -> None:
        self.header += [key for key in cells if key not in self.header]
        old = zip_longest(self.header, self.lines[index], fillvalue="")
        self.lines[index] = [cells.get(key, cell) for key, cell in old]


def read_table(path: Path) -> list[Row]:
    """The known columns of each row. An empty cell is `""`."""
    return _read_sheet(path, to_edit=False).rows()


def recorded_runs(path: Path) -> set[RunId]:
    """Of a table that is to be added to."""
    return set(map(RunId.of, _read_sheet(path, to_edit=True).rows())) if path.exists() else set()


def add_row(path: Path, result: Mapping[str, Any], commit: str) -> None:
    """Add a run unless it is there already."""
    row = {key: value for key, value in result.items() if isinstance(value, str | int | float)}
    row |= {"version": VERSION, "commit": commit}
    with _editing(path) as sheet:
        if RunId.of(row) not in map(RunId.of, sheet.rows()):
            sheet.lines.append([])
            sheet.fill(-1, row)


def record_checksum(path: Path, result: Mapping[str, Any]) -> None:
    """Put a folder's checksum in its row, if it has one. Score and time show which that is."""
    cells = {"version": VERSION, "preset_checksum": result["preset_checksum"]}
    with _editing(path) as sheet:
        for index, row in enumerate(sheet.rows()):
            if (
                RunId.of(row).request == RunId.of(result).request
                and is_same_number(row["score"], result["score"])
                and row.get("cpu_seconds") == result["cpu_seconds"]
            ):
                sheet.fill(index, cells)
                break


def is_same_number(first: float, second: float) -> bool:
    """A spreadsheet may have rounded one."""
    return math.isclose(first, second, rel_tol=1e-3, abs_tol=0.005)


@contextmanager
def _editing(path: Path) -> Iterator[_Sheet]:
    """Other writers wait, and readers see a whole file."""
    path = path.resolve()  # replacing a link would part it from its target
    path.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(path.with_name(f".{path.name}.lock")):
        sheet = (
            _read_sheet(path, to_edit=True) if path.exists() else _Sheet([], list(_NEW_HEADER), [])
        )
        before = sheet.rows()
        yield sheet
        if sheet.rows() != before:
            body = [list(map(_as_cell, sheet.header, line)) for line in sheet.lines]
            lines = (
                _as_csv(line, len(sheet.header)) for line in (*sheet.titles, sheet.header, *body)
            )
            write_atomically(path, "".join(lines).encode())


def _as_cell(key: str, value: Any) -> Any:
    # A formula in one of the user's own columns is meant as one.
    return guard_formula(value) if key in _COLUMNS and isinstance(value, str) else value


def _as_csv(cells: list[Any], width: int) -> str:
    text = io.StringIO()
    # Only under its default line end does the writer quote a cell that holds a carriage return.
    csv.writer(text).writerow(cells + [""] * (width - len(cells)))
    return text.getvalue().removesuffix("\r\n") + "\n"


def _read_sheet(path: Path, *, to_edit: bool) -> _Sheet:
    try:
        file = File(str(path.absolute()))
    except ValueError as error:
        raise InputError(str(error).partition(f", {AS_BYTES}")[0]) from None
    try:
        if file.is_packed and to_edit:
            raise ValueError("rows can be added only to a plain CSV file; save it as one")
        if file.is_workbook:
            return _parse(max([[], *sheets(file).values()], key=_most_known), ",")
        return _parse_text(decode(file.read()))
    except UnicodeError:
        raise InputError(f"{path} is not text; save the table as CSV in UTF-8") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}".partition(f", {AS_BYTES}")[0]) from None


def _parse_text(text: str) -> _Sheet:
    if not text.strip():
        return _Sheet([], list(_NEW_HEADER), [])
    # Another kind of file should hear that it has no columns, not that its quotes are wrong.
    unquoted = text.replace('"', "").splitlines()
    if all(_count_known(re.split("[,;\t|]", line)) <= 1 for line in unquoted):
        return _parse([], ",")
    delimiter, text = find_separator(text, "macros")
    return _parse(rows(text, delimiter, trim=False), delimiter)


def _most_known(sheet: list[Line]) -> int:
    return max((_count_known(line.cells) for line in sheet), default=0)


def _parse(found: Iterable[Line], delimiter: str) -> _Sheet:
    lines = {row.line: row.cells for row in found if "".join(row.cells).strip() and not row.is_rule}
    start = max(lines, key=lambda number: _count_known(lines[number]), default=0)
    header = _check_header(lines.get(start, []))
    body = {
        number: cells
        for number, cells in lines.items()
        if number > start and list(map(_column_name, cells)) != header  # tables joined by `cat`
    }
    marks = _marks_by_column(header, list(body.values()), delimiter)
    return _Sheet(
        titles=[cells for number, cells in lines.items() if number < start],
        header=header,
        lines=[_check_line(number, cells, header, marks) for number, cells in body.items()],
    )


def _marks_by_column(header: list[str], body: list[list[str]], delimiter: str) -> dict[str, str]:
    """The decimal marks that each column of numbers may be using."""
    columns = {
        key: [cells[index].strip() for cells in body if index < len(cells)]
        for index, key in enumerate(header)
        if key in _NUMBERS
    }
    numbers = [cell for column in columns.values() for cell in column]
    if delimiter == "," and not any("," in number for number in numbers):
        return dict.fromkeys(columns, ".")
    marks = decimal_marks(numbers)
    return {
        key: measure_marks(column, marks) if key in _MEASURES else marks
        for key, column in columns.items()
    }


def _count_known(cells: list[str]) -> int:
    return len(set(_REQUIRED) & set(map(_column_name, cells)))


def _column_name(cell: str) -> str:
    name = re.sub(r"[\s-]+", "_", cell.strip().lower())
    return name if name in _COLUMNS else cell


def _check_header(cells: list[str]) -> list[str]:
    header = list(map(_column_name, cells))
    if missing := [key for key in _REQUIRED if key not in header]:
        raise InputError(
            f"there is no column {', '.join(missing)}; "
            f"a results table is a CSV file with the columns {', '.join(_REQUIRED)}"
        )
    if repeated := [key for key in _COLUMNS if header.count(key) > 1]:
        raise InputError(f"the column {repeated[0]} appears twice; rename or remove one")
    return header


def _check_line(
    number: int, cells: list[str], header: list[str], marks: dict[str, str]
) -> list[Any]:
    if "".join(cells[len(header) :]).strip():
        raise InputError(
            f"line {number} has {len(cells)} cells under {len(header)} columns; "
            "name every column, and quote a cell that holds the separator"
        )
    cells = (cells + [""] * len(header))[: len(header)]
    line = []
    for key, cell in zip(header, cells, strict=True):
        try:
            line.append(_check_cell(key, cell.strip(), marks) if key in _COLUMNS else cell)
        except ValueError as error:
            raise InputError(f"line {number}: {key} {cell!r} {error}") from None
    return line


def _check_cell(key: str, cell: str, marks: dict[str, str]) -> Any:
    if not cell and key in _REQUIRED and key != "variant":
        raise ValueError("is empty; fill it in, or remove a line that is not a run")
    if cell and key in _NUMBERS:
        return _check_number(key, cell, marks[key])
    text = unguard_formula(cell).replace("\N{NO-BREAK SPACE}", " ")
    if key == "preset_checksum" and not re.fullmatch("([A-Za-z]{8})?", text):
        raise ValueError("is not the eight letters that a sweep wrote; put them back, or empty it")
    if key in ("agent", "preset", "macros", "preset_checksum"):  # spreadsheets like to capitalise
        return text.lower()
    return _SHORT_NAMES.get(text.casefold(), text) if key == "env" else text


def _check_number(key: str, cell: str, marks: str) -> float:
    try:
        value = parse_number(cell, marks)
    except ValueError as error:
        raise ValueError(f"{error}; write it like {0.25 if key in _RATES else 1234.5}") from None
    if key in _RATES and not 0 <= value <= 1:
        raise ValueError("is not between 0 and 1; write 25% as 0.25")
    if abs(value) >= MAX_MEASURE:
        raise ValueError("is too large to be a result; correct it")
    if key in _MEASURES:
        return value
    if value < 0 or not value.is_integer():
        raise ValueError("is not a whole number of at least 0; correct it")
    if key == "version" and not 1 <= value <= VERSION:
        raise ValueError(f"is not 1 to {VERSION}, which this release reads; upgrade action-grammar")
    return int(cell) if cell.isdecimal() else int(value)  # a seed can be too long for a float


def parse_number(text: str, marks: str) -> float:
    """The number, given the decimal marks that the file may be using. ValueError says why not."""
    readings = {value for mark in marks if (value := read_number(text, mark)) is not None}
    if len(readings) > 1:
        raise ValueError("could have a decimal mark or a thousands separator")
    if not readings:
        raise ValueError("is not a number")
    return float(readings.pop())


def decimal_marks(cells: Iterable[str]) -> str:
    """The one mark that some cells need and none contradicts, or else both."""
    needed = set()
    for cell in cells:
        fitting = [mark for mark in ".," if read_number(cell, mark) is not None]
        if len(fitting) == 1:
            needed.update(fitting)
    return needed.pop() if len(needed) == 1 else ".,"


def measure_marks(column: Sequence[str], marks: str) -> str:
    """The file's marks, or both where this column of fractions may mix two conventions.

    Beside 12,5 the cell 12.375 may have been typed by someone else. Only a cell such as 1.234,5
    shows that the column separates thousands.
    """
    other = "," if marks == "." else "."
    suspects = [cell for cell in column if other in cell]
    return ".," if suspects and decimal_marks(suspects) != marks else marks
