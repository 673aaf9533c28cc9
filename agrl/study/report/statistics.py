"""Aggregates over games, after Agarwal et al. (2021), and the paper's measure of improvement."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 20_000
_LOWEST_SCORE = {"Pong": -21.0}
_DECIMALS = 12  # the same runs, summed in another order, must still tie

Array = NDArray[np.float64]
Sample = Sequence[Array]  # for each game, what `resample` gives
Statistic = Callable[[Sample], Array]  # gives shape (rows,)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A statistic of the real runs, followed by its value in each resample."""

    draws: Array  # (1 + RESAMPLES,), or (1,) if a game has one seed and so no spread

    @property
    def value(self) -> float:
        return round(float(self.draws[0]), _DECIMALS)

    @property
    def interval(self) -> tuple[float, float] | None:
        """The middle 95% of the resamples."""
        if len(self.draws) == 1:
            return None
        low, high = np.percentile(self.draws[1:], [2.5, 97.5]).round(_DECIMALS)
        return float(low), float(high)

    @property
    def sign(self) -> int:
        """1 if the whole interval is above zero, -1 if it is below, and otherwise 0."""
        low, high = self.interval or (0, 0)
        return (low > 0) - (high < 0)

    def __sub__(self, other: "Estimate") -> "Estimate":
        ours, theirs = _common_rows([self.draws, other.draws])
        return Estimate(ours - theirs)


def resample(seeds: Sequence[float], rng: np.random.Generator) -> Array:
    """One game's runs as a row, above RESAMPLES rows drawn from them: shape (rows, seeds)."""
    runs = np.array([seeds], dtype=np.float64)
    if len(seeds) == 1:
        return runs
    return np.vstack([runs, rng.choice(runs[0], size=(RESAMPLES, len(seeds)))])


def estimate(statistic: Statistic, sample: Sample) -> Estimate:
    return Estimate(statistic(_common_rows(sample)))


def mean(sample: Sample) -> Array:
    """The mean over games of the mean over seeds."""
    return np.asarray(np.mean([game.mean(axis=1) for game in sample], axis=0))


def median(sample: Sample) -> Array:
    """The median over games of the mean over seeds."""
    return np.asarray(np.median([game.mean(axis=1) for game in sample], axis=0))


def interquartile_mean(sample: Sample) -> Array:
    """The mean of all runs, less the lowest and the highest quarter, each rounded down."""
    runs = np.sort(np.hstack(sample), axis=1)
    cut = runs.shape[1] // 4
    return np.asarray(runs[:, cut : runs.shape[1] - cut].mean(axis=1))


def probability_of_improvement(ours: Sample, theirs: Sample) -> Estimate:
    """The mean over games of the share of pairs of runs that ours wins. A tie counts as half."""
    chances = [_share_won(*_common_rows(pair)) for pair in zip(ours, theirs, strict=True)]
    return Estimate(np.mean(_common_rows(chances), axis=0))


def improvement(game: str, score: float, base: float) -> float | None:
    """The gain as a fraction of the base, both counted from Pong's floor as in Appendix D."""
    margin = base - _LOWEST_SCORE.get(game, 0.0)
    return (score - base) / margin if margin > 0 else None


def _share_won(ours: Array, theirs: Array) -> Array:
    # One seed at a time, since all pairs at once would take memory by the square of the seeds.
    lead = sum(np.sign(seed[:, None] - theirs).mean(axis=1) for seed in ours.T) / ours.shape[1]
    return np.asarray((1 + lead) / 2)


def _common_rows(arrays: Sequence[Array]) -> list[Array]:
    """If one array has no resamples, nothing that is worked out from it has any."""
    rows = min(map(len, arrays))
    return [array[:rows] for array in arrays]
