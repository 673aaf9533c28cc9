"""Numbers as a report writes them."""

from agrl.study.statistics import Estimate


def number(value: float, decimals: int = 0, sign: str = "") -> str:
    return f"{value:{sign}z,.{decimals}f}"


def with_interval(estimate: Estimate, decimals: int, sign: str = "") -> str:
    value = number(estimate.value, decimals, sign)
    if estimate.interval is None:
        return value
    low, high = (number(end, decimals, sign) for end in estimate.interval)
    return f"{value} ({low} to {high})"
