"""Which character separates a table's cells."""

import io
import re
from itertools import islice

from grammar.reading.cells import folded

# Stands in for the separator of a table with one column, whose cells may hold any of the others.
_NO_SEPARATOR = "\x1f"
_SEPARATORS = ",;\t|"
_LINES_SEARCHED = 1000
_CHARACTERS_SEARCHED = 1 << 20
_LINES_SAMPLED = 50
_CHARACTERS_SAMPLED = 5000
# clevercsv is shown only the table's shape. It would take apostrophes for quotes and backslashes
# for escapes, and its patterns for the types of cells can take minutes on a long one.
_CONTENT = re.compile(f'[^{_SEPARATORS}"\n]+')
_HINT = re.compile(r'"?sep=([^\r\n" ])"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)


def find_separator(text: str, column: str) -> tuple[str, str]:
    """The separator of the table that has this column, and the text with Excel's hint blanked."""
    if hint := _HINT.match(text):
        return hint[1], "\n" + text[hint.end() :]
    lines, possible = _from_the_header(text[:_CHARACTERS_SEARCHED], column)
    if len(possible) == 1 and all(possible[0] in line for line in lines[:_LINES_SAMPLED]):
        return possible[0], text
    import clevercsv  # it takes longer to import than most files take to read

    sample = _CONTENT.sub("x", "".join(lines[:_LINES_SAMPLED]))[:_CHARACTERS_SAMPLED]
    dialect = clevercsv.Detector().detect(sample, possible)
    if dialect is None:
        raise ValueError(
            "it is unclear what separates the cells; say so in a first line such as sep=,"
        )
    return dialect.delimiter or _NO_SEPARATOR, text


def _from_the_header(text: str, column: str) -> tuple[list[str], list[str]]:
    """The lines from the first that names the column, and the separators that set the name off.

    Titles are no part of the table, and a comma among its values need not be a separator.
    """
    lines = list(islice(filter(str.strip, io.StringIO(text, newline=None)), _LINES_SEARCHED))
    found = [(line, mark) for line in lines for mark in _SEPARATORS if _names(line, mark, column)]
    if not found:
        return lines, list(_SEPARATORS)
    marks = {mark for line, mark in found if line.count(mark) > column.count(mark)}
    return lines[lines.index(found[0][0]) :], sorted(marks)


def _names(line: str, mark: str, column: str) -> bool:
    wanted, cells = (map(folded, text.replace('"', "").split(mark)) for text in (column, line))
    return bool(column) and set(wanted).issubset(cells)
