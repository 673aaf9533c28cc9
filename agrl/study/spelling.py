"""The numbers of a results table, whose cells show which decimal mark it uses."""

from collections.abc import Iterable, Sequence

from grammar.plumbing.numbers import read_number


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
