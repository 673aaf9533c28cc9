"""Numbers with a decimal point or a decimal comma, and perhaps with separated thousands."""

import math
import re
from decimal import Decimal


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
