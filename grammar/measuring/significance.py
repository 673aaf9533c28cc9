"""Tests of whether groups differ in the share of their members that have something."""

import math
from collections.abc import Sequence

import numpy as np

from grammar._core.bodies import Floats, Int64s

# Tables that are equally likely can differ by this much, in logs, through rounding.
_ROUNDING = 1e-7
# The usual least count, in any cell, at which the chi-squared distribution is trusted.
_MIN_EXPECTED = 5


def p_values(having: Int64s, sizes: Int64s) -> Floats:
    """A test for each row of `having`, shape (tests, groups). `sizes` has shape (groups,)."""
    if len(sizes) < 2:
        return np.ones(len(having))
    return _fisher(having, sizes) if len(sizes) == 2 else _chi_squared(having, sizes)


def is_rough(totals: Int64s, sizes: Sequence[int]) -> bool:
    """Whether any p-value may be far too low. `totals` has the sum of each row of `having`."""
    fewest_expected = np.minimum(totals, sum(sizes) - totals) * min(sizes) / sum(sizes)
    return len(sizes) > 2 and bool((fewest_expected < _MIN_EXPECTED).any())


def holm(p: Floats) -> Floats:
    """Adjust p-values, so that a threshold bounds the chance of any false finding among them."""
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def _fisher(having: Int64s, sizes: Int64s) -> Floats:
    """Fisher's exact test, two-sided. Rows with the same total share one distribution."""
    p = np.empty(len(having))
    totals = having.sum(axis=1)
    order = np.argsort(totals)
    distinct, firsts = np.unique(totals[order], return_index=True)
    for total, rows in zip(distinct.tolist(), np.split(order, firsts)[1:], strict=True):
        fewest, most = max(0, total - sizes[1]), min(total, sizes[0])
        # The hypergeometric distribution, from the ratio of each term to the one before.
        k = np.arange(fewest, most, dtype=np.float64)
        ratios = (sizes[0] - k) * (total - k) / ((k + 1) * (sizes[1] - total + k + 1))
        logs = np.append(0, np.cumsum(np.log(ratios)))
        ascending = np.sort(logs)
        tails = np.cumsum(np.exp(ascending - ascending[-1]))
        n_as_unlikely = np.searchsorted(ascending, logs[having[rows, 0] - fewest] + _ROUNDING)
        p[rows] = tails[n_as_unlikely - 1] / tails[-1]
    return p


def _chi_squared(having: Int64s, sizes: Int64s) -> Floats:
    """Pearson's test. Where all members or none have the thing, no group differs."""
    share = having.sum(axis=1) / sizes.sum()
    squares = np.zeros(len(having))
    for column, size in zip(having.T, sizes, strict=True):
        squares += (column - share * size) ** 2 / size
    p = np.ones(len(having))
    differs = squares > 0
    statistic = squares[differs] / (share * (1 - share))[differs]
    p[differs] = _chi_squared_tail(statistic, len(sizes) - 1)
    return p


def _chi_squared_tail(statistic: Floats, degrees: int) -> Floats:
    """For whole degrees of freedom, the upper incomplete gamma function is a finite sum."""
    half = statistic / 2
    tail = np.zeros(len(half))
    if degrees % 2:
        tail += np.fromiter(map(math.erfc, np.sqrt(half).tolist()), float, len(half))
    log_half = np.log(half)
    for power in np.arange(degrees % 2 / 2, degrees / 2):
        tail += np.exp(power * log_half - half - math.lgamma(power + 1))
    return tail
