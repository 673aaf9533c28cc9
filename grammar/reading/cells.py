"""A table's cells as people type them: names, numbers, and text that could run as a formula."""

import math
import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

# Apostrophes before the sign are matched too, so that guarding can always be undone. Excel takes
# the full-width signs as well.
_SIGN = r"""['" ]*+[=+@\-\uff1d\uff0b\uff20\uff0d]"""
# Where cells are separated by semicolons or tabs, a spreadsheet splits ours there, quoted or not.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_UNGUARDED = re.compile(f"{_CELL_START}(?={_SIGN})")
_GUARD = re.compile(f"{_CELL_START}'(?={_SIGN})")


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """A name without its letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}(?:[\s'\u2019{other}][0-9]{{3}})+"
    return re.compile(rf"([+-]?)({whole})(?:[{mark}]([0-9]*))?([eE][+-]?[0-9]{{1,4}})?")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_NOT_A_DIGIT = re.compile("[^0-9]")


def read_number(text: str, mark: str) -> Decimal | None:
    """The number if `mark` is the decimal mark, or None if the text is then no number."""
    match = _PATTERNS[mark].fullmatch(text.replace("\N{MINUS SIGN}", "-"))
    if match is None or not (match[2] or match[3]):
        return None
    sign, digits, fraction, exponent = match.groups("")
    value = Decimal(f"{sign}{_NOT_A_DIGIT.sub('', digits)}.{fraction}{exponent}")
    return value if math.isfinite(value) else None


def is_number(text: str) -> bool:
    return any(read_number(text, mark) is not None for mark in _PATTERNS)


def guard_formula(text: str) -> str:
    """Text that a spreadsheet would compute, behind the apostrophe that keeps it text."""
    return text if is_number(text) else _UNGUARDED.sub("'", text)


def unguard_formula(cell: str) -> str:
    return cell if "'" not in cell or is_number(cell[1:]) else _GUARD.sub("", cell)
