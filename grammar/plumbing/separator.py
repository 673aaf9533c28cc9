"""Which character separates a table's cells."""

import io
import re
import unicodedata
from functools import lru_cache
from itertools import islice

# Stands in for the separator of a table with one column, whose cells may hold any of the others.
NO_SEPARATOR = "\x1f"
_SEPARATORS = ",;\t|"
_LINES_SEARCHED = 1000
_LINES_SAMPLED = 50
_CHARACTERS_SAMPLED = 50_000
# clevercsv would weigh these as quotes and escapes, which they are not here. It refuses a NUL.
_AS_LETTERS = str.maketrans("'~\\\0", "xxxx")
_HINT = re.compile(r'"?sep=([^\r\n" ])"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """A name without its letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_separator(text: str, column: str) -> tuple[str, str]:
    """The separator of the table that has this column, and the text with Excel's hint blanked."""
    if hint := _HINT.match(text):
        return hint[1], "\n" + text[hint.end() :]
    import clevercsv  # it takes longer to import than most files take to read

    lines = list(islice(filter(str.strip, io.StringIO(text, newline=None)), _LINES_SEARCHED))
    # Titles are no part of the table, and only what sets the name off can be the separator.
    headers = [line for line in lines if any(_has_cell(line, s, column) for s in _SEPARATORS)]
    start = lines.index(headers[0]) if headers else 0
    sample = "".join(lines[start : start + _LINES_SAMPLED])[:_CHARACTERS_SAMPLED]
    possible = [
        s
        for s in _SEPARATORS
        if any(line.count(s) > column.count(s) and _has_cell(line, s, column) for line in headers)
    ]
    dialect = clevercsv.Detector().detect(
        sample.translate(_AS_LETTERS), possible if headers else _SEPARATORS
    )
    if dialect is None:
        raise ValueError(
            "it is unclear what separates the cells; say so in a first line such as sep=,"
        )
    return dialect.delimiter or NO_SEPARATOR, text


def _has_cell(line: str, separator: str, name: str) -> bool:
    wanted, cells = (map(folded, text.replace('"', "").split(separator)) for text in (name, line))
    return bool(name) and set(wanted).issubset(cells)
