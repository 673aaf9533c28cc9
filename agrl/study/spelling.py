"""Text and numbers as editors and spreadsheets save them."""

import codecs
import math
import re
from collections.abc import Iterable, Sequence

_GROUPING = r"\s'\u2019"
# Apostrophes before the sign are matched too, so that guarding can always be undone.
_FORMULA = re.compile(r"'*[=+@-]")


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 with its mark, or else the Western code page of Windows."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252")


def guard_formula(text: str) -> str:
    """Text that a spreadsheet would compute, behind the apostrophe that keeps it text."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard_formula(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def parse_number(text: str, marks: str) -> float:
    """The number, given the decimal marks that the file may be using. ValueError says why not."""
    readings = {value for mark in marks if (value := _read(text, mark)) is not None}
    if len(readings) > 1:
        raise ValueError("could have a decimal mark or a thousands separator")
    if not readings:
        raise ValueError("is not a number")
    return readings.pop()


def decimal_marks(cells: Iterable[str]) -> str:
    """The one mark that some cells need and none contradicts, or else both."""
    needed = set()
    for cell in cells:
        fitting = [mark for mark in ".," if _read(cell, mark) is not None]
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


def _read(text: str, mark: str) -> float | None:
    separator = f"[{_GROUPING}{'.' if mark == ',' else ','}]"
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{3}})+"
    pattern = rf"([+-]?)({whole})(?:[{mark}]([0-9]*))?([eE][+-]?[0-9]+)?"
    match = re.fullmatch(pattern, text.replace("\N{MINUS SIGN}", "-"))
    if match is None or not (match[2] or match[3]):
        return None
    sign, digits, fraction, exponent = match.groups("")
    value = float(f"{sign}{re.sub(separator, '', digits)}.{fraction}{exponent}")
    return value if math.isfinite(value) else None
