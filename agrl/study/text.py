"""Names and numbers as a reader sees them."""

import unicodedata

from agrl.errors import printable
from agrl.study.statistics import Estimate


def escaped(char: str) -> str:
    return ascii(char)[1:-1]


def in_a_line(name: str) -> str:
    """Marks around a name in Arabic or Hebrew keep it from turning round the numbers beside it."""
    shown = printable(name)
    runs_leftward = any(unicodedata.bidirectional(char) in ("R", "AL") for char in shown)
    return f"\N{LEFT-TO-RIGHT MARK}{shown}\N{LEFT-TO-RIGHT MARK}" if runs_leftward else shown


def number(value: float, decimals: int = 0, sign: str = "") -> str:
    return f"{value:{sign}z,.{decimals}f}"


def with_interval(estimate: Estimate, decimals: int, sign: str = "") -> str:
    value = number(estimate.value, decimals, sign)
    if estimate.interval is None:
        return value
    # Whether a difference's interval holds zero must show, however its ends are rounded.
    low, high = (
        "0" if sign and not end else f"{end:{sign},.{decimals}f}" for end in estimate.interval
    )
    return f"{value} ({low} to {high})"
