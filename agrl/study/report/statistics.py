"""Aggregates over games, after Agarwal et al. (2021), and the paper's measure of improvement."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 20_000
_LOWEST_SCORE = {"Pong": -21.0}

Array = NDArray[np.float64]
Scores = Sequence[Sequence[float]]  # for each game, a score for each seed
Statistic = Callable[[Sequence[Array]], Array]  # seeds are the last axis of each game's array


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None  # 95%; None if a game has one seed, and so no spread


def median(games: Sequence[Array]) -> Array:
    """The median over games of the mean over seeds."""
    return np.asarray(np.median([game.mean(axis=-1) for game in games], axis=0))


def interquartile_mean(games: Sequence[Array]) -> Array:
    """The mean of all runs, less the lowest and the highest quarter, each rounded down."""
    runs = np.sort(np.concatenate(games, axis=-1), axis=-1)
    cut = runs.shape[-1] // 4
    return np.asarray(runs[..., cut : runs.shape[-1] - cut].mean(axis=-1))


def estimate(statistic: Statistic, scores: Scores, minus: Scores | None = None) -> Estimate:
    """The statistic, or its difference between two agents, with a stratified bootstrap interval."""
    rng = np.random.default_rng(0)  # the same runs give the same report
    value, resampled = _bootstrap(statistic, scores, rng)
    if minus is not None:
        other, other_resampled = _bootstrap(statistic, minus, rng)
        value, resampled = value - other, resampled - other_resampled
    if min(map(len, [*scores, *(minus or ())])) < 2:
        return Estimate(value, None)
    low, high = np.percentile(resampled, [2.5, 97.5])
    return Estimate(value, (float(low), float(high)))


def _bootstrap(
    statistic: Statistic, scores: Scores, rng: np.random.Generator
) -> tuple[float, Array]:
    games = [np.array(seeds, dtype=np.float64) for seeds in scores]
    resamples = [rng.choice(game, size=(RESAMPLES, len(game))) for game in games]
    return float(statistic(games)), statistic(resamples)


def improvement(game: str, score: float, base: float) -> float | None:
    """The gain as a fraction of the base, both counted from Pong's floor as in Appendix D."""
    margin = base - _LOWEST_SCORE.get(game, 0.0)
    return (score - base) / margin if margin > 0 else None
