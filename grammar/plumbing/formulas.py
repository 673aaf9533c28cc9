"""Keeps a cell from being run as a formula by a spreadsheet."""

import re

from grammar.plumbing.numbers import is_number

# Apostrophes before the sign are matched too, so that guarding can always be undone.
_FORMULA = re.compile(r"'*[=+@-]")


def guard_formula(text: str) -> str:
    """Text that a spreadsheet would compute, behind the apostrophe that keeps it text."""
    return f"'{text}" if _needs_guard(text) else text


def unguard_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_guard(cell[1:]) else cell


def _needs_guard(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not is_number(text)
