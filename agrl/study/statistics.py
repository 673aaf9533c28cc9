"""Aggregates over environments, after Agarwal et al. (2021), with intervals that few seeds allow.

Their percentile bootstrap is far too narrow below about ten seeds. Here the jackknife measures the
variance, and Student's t allows for how roughly it does so.
"""

import math
from collections.abc import Callable, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

_UPPER_TAIL = 0.975
_DEALS = 2_000
_RARE_DEAL = 1 / 20  # three seeds that all beat three others
_ROUNDING = 1e-12  # the same runs, summed in another order, must still tie

Array = NDArray[np.float64]
Sample = Sequence[Sequence[float]]  # an arm's runs: for each environment, the value of each seed


class Weighted(NamedTuple):
    """Several selections from the same runs, which are grouped by environment."""

    values: Array  # (runs,)
    weights: Array  # (selections, runs); those of an environment sum to 1
    starts: NDArray[np.intp]  # (environments,), where the runs of each begin


Statistic = Callable[[Weighted], Array]  # gives shape (selections,)


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None = None  # at 95%; None if an environment has one seed

    @property
    def sign(self) -> int:
        """1 if the whole interval is above zero, -1 if it is below, and otherwise 0."""
        low, high = self.interval or (0, 0)
        return (low > 0) - (high < 0)

    def within(self, least: float, most: float) -> "Estimate":
        if self.interval is None:
            return self
        return Estimate(self.value, (max(self.interval[0], least), min(self.interval[1], most)))


def mean(runs: Weighted) -> Array:
    """The mean over environments of the mean over seeds."""
    return np.asarray(_means(runs).mean(axis=1))


def median(runs: Weighted) -> Array:
    """The median over environments of the mean over seeds."""
    return np.asarray(np.median(_means(runs), axis=1))


def interquartile_mean(n_runs: int) -> Statistic:
    """The mean without the lowest and highest quarter, rounded down to whole runs of `n_runs`.

    Arms that are compared must drop the same share, and weigh environments alike, or else their
    numbers of seeds would set them apart.
    """
    dropped = n_runs // 4 / n_runs

    def statistic(runs: Weighted) -> Array:
        order = np.argsort(runs.values)
        quantiles = runs.weights[:, order].cumsum(axis=1) / len(runs.starts)
        kept = np.diff(quantiles.clip(dropped, 1 - dropped), axis=1, prepend=dropped)
        return np.asarray(kept @ runs.values[order] / (1 - 2 * dropped))

    return statistic


def estimate(statistic: Statistic, sample: Sample) -> Estimate:
    value, variances = _jackknife(statistic, sample)
    return _rounded(_student(value, variances, _seeds(sample)), _tolerance(sample))


def difference(statistic: Statistic, ours: Sample, theirs: Sample) -> Estimate:
    """Ours minus theirs. For the mean on one environment, the interval is Welch's."""
    (first, ours_vary), (second, theirs_vary) = (_jackknife(statistic, s) for s in (ours, theirs))
    variances, seeds = np.hstack([ours_vary, theirs_vary]), _seeds([*ours, *theirs])
    tolerance = _tolerance([*ours, *theirs])
    gap = _rounded(_student(first - second, variances, seeds), tolerance)
    # A few seeds may agree by luck, as where each either solves a task or does not. Then they show
    # no variance, but other deals of the same runs show how little the gap means.
    if gap.interval and gap.sign:
        as_wide = gap.sign * _dealt_gaps(statistic, ours, theirs) >= abs(first - second) - tolerance
        if as_wide.mean() > _RARE_DEAL:
            return Estimate(gap.value, (min(gap.interval[0], 0.0), max(gap.interval[1], 0.0)))
    return gap


def probability_of_improvement(ours: Sample, theirs: Sample) -> Estimate:
    """The mean over environments of the share of pairs of runs that ours wins. A tie is half."""
    games = list(zip(ours, theirs, strict=True))
    chance = float(np.mean([(1 + np.sign(np.subtract.outer(a, b)).mean()) / 2 for a, b in games]))
    seeds = np.minimum(_seeds(ours), _seeds(theirs))
    if seeds.min() == 1:
        return Estimate(chance)
    # Such a share varies no more than that of as many coin tosses as the smaller arm has seeds
    # (van Dantzig's bound), so Wilson's interval for a proportion holds, whatever the scores.
    pull = float(ndtri(_UPPER_TAIL) ** 2 * np.mean(1 / seeds) / len(games))
    middle, margin = chance + pull / 2, math.sqrt(pull * chance * (1 - chance) + pull**2 / 4)
    return Estimate(chance, ((middle - margin) / (1 + pull), (middle + margin) / (1 + pull)))


def _means(runs: Weighted) -> Array:
    return np.add.reduceat(runs.weights * runs.values, runs.starts, axis=1)


def _seeds(sample: Sample) -> NDArray[np.intp]:
    return np.array(list(map(len, sample)))


def _selections(sample: Sample, chosen: NDArray[np.bool_]) -> Weighted:
    """`chosen` has shape (selections, runs)."""
    seeds = _seeds(sample)
    starts = seeds.cumsum() - seeds
    counts = np.add.reduceat(chosen, starts, axis=1, dtype=np.float64)
    return Weighted(np.concatenate(sample), chosen / counts.repeat(seeds, axis=1), starts)


def _jackknife(statistic: Statistic, sample: Sample) -> tuple[float, Array]:
    """The statistic, and the part of its variance that is due to each environment's seeds."""
    seeds = _seeds(sample)
    n_runs = seeds.sum()
    # The first selection has every run. Each other leaves one out, unless it is an only seed.
    left_out = np.eye(1 + n_runs, n_runs, k=-1, dtype=bool) & (seeds > 1).repeat(seeds)
    runs = _selections(sample, ~left_out)
    results = statistic(runs)
    centres = np.add.reduceat(results[1:], runs.starts) / seeds
    squares = np.add.reduceat((results[1:] - centres.repeat(seeds)) ** 2, runs.starts)
    return float(results[0]), squares * (seeds - 1) / seeds


def _student(value: float, variances: Array, seeds: NDArray[np.intp]) -> Estimate:
    if seeds.min() == 1:
        return Estimate(value)
    margin = 0.0
    if total := variances.sum():
        freedom = 1 / np.sum((variances / total) ** 2 / (seeds - 1))  # Satterthwaite's
        margin = float(stdtrit(freedom, _UPPER_TAIL)) * math.sqrt(total)
    return Estimate(value, (value - margin, value + margin))


def _dealt_gaps(statistic: Statistic, ours: Sample, theirs: Sample) -> Array:
    """The gap when each environment's runs are dealt afresh: in every way, or in many at random."""
    pooled = [sorted([*a, *b]) for a, b in zip(ours, theirs, strict=True)]
    hands = [(len(runs), len(seeds)) for runs, seeds in zip(pooled, ours, strict=True)]
    if math.prod(math.comb(*hand) for hand in hands) <= _DEALS:
        ways = ([np.isin(range(n), way) for way in combinations(range(n), k)] for n, k in hands)
        dealt = np.array([np.concatenate(deal) for deal in product(*ways)])
    else:
        rng = np.random.default_rng(0)  # the same runs always give the same report
        dealt = np.hstack([rng.random((_DEALS, n)).argsort(axis=1) < k for n, k in hands])
    return statistic(_selections(pooled, dealt)) - statistic(_selections(pooled, ~dealt))


def _tolerance(sample: Sample) -> float:
    return float(np.abs(np.concatenate(sample)).max()) * _ROUNDING


def _rounded(found: Estimate, tolerance: float) -> Estimate:
    def settled(number: float) -> float:
        return number if abs(number) > tolerance else 0.0

    if found.interval is None:
        return Estimate(settled(found.value))
    return Estimate(settled(found.value), (settled(found.interval[0]), settled(found.interval[1])))
