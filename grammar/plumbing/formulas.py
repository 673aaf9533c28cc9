"""Keeps a cell from being run as a formula by a spreadsheet."""

import re

from grammar.plumbing.numbers import is_number

# Apostrophes before the sign are matched too, so that guarding can always be undone. Excel takes
# the full-width signs as well.
_SIGN = r"""['" ]*+[=+@\-\uff1d\uff0b\uff20\uff0d]"""
# Where cells are separated by semicolons or tabs, a spreadsheet splits ours there, quoted or not.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_UNGUARDED = re.compile(f"{_CELL_START}(?={_SIGN})")
_GUARD = re.compile(f"{_CELL_START}'(?={_SIGN})")


def guard_formula(text: str) -> str:
    """Text that a spreadsheet would compute, behind the apostrophe that keeps it text."""
    return text if is_number(text) else _UNGUARDED.sub("'", text)


def unguard_formula(cell: str) -> str:
    return cell if "'" not in cell or is_number(cell[1:]) else _GUARD.sub("", cell)
