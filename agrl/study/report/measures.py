"""What arms are judged by, which depends on the games."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agrl.study import statistics
from agrl.study.report.arms import Arm, runs_of
from agrl.study.report.loading import Run
from agrl.study.report.published import PUBLISHED, human_normalised
from agrl.study.statistics import Estimate, Sample, Statistic


@dataclass(frozen=True)
class Measure:
    quantity: str  # the names are terms that the report explains
    average: str
    of: Callable[[Run], float]
    decimals: int = 3
    bounds: tuple[float, float] = (-math.inf, math.inf)

    @property
    def name(self) -> str:
        return f"{self.average} {self.quantity}"

    def sample(self, arm: Arm, games: Sequence[str]) -> Sample:
        return [list(map(self.of, arm.runs[game])) for game in games]

    def estimates(self, arms: list[Arm], games: Sequence[str]) -> dict[Arm, Estimate]:
        statistic = self._statistic(arms, games)
        return {
            arm: statistics.estimate(statistic, self.sample(arm, games)).within(*self.bounds)
            for arm in arms
        }

    def difference(self, arm: Arm, other: Arm, among: list[Arm], games: Sequence[str]) -> Estimate:
        ours, theirs = self.sample(arm, games), self.sample(other, games)
        least, most = self.bounds
        gap = statistics.difference(self._statistic(among, games), ours, theirs)
        return gap.within(least - most, most - least)

    def _statistic(self, arms: list[Arm], games: Sequence[str]) -> Statistic:
        if self.average == "mean" or len(games) == 1:
            return statistics.mean
        if self.average == "median":
            return statistics.median
        return statistics.interquartile_mean(min(len(runs_of([arm], games)) for arm in arms))


def kind_of(game: str, arms: list[Arm]) -> str:
    """Games of one kind have a common scale, and can be summed up together."""
    if _all_have("mean_success_rate", runs_of(arms, [game])):
        return "success"
    return "human" if game in PUBLISHED else "score"


def measures_for(games: Sequence[str], arms: list[Arm]) -> list[Measure]:
    """For games of one kind: the measure that decides, and then any that is shown beside it."""
    kind, runs = kind_of(games[0], arms), runs_of(arms, games)
    if kind == "success":
        return list(map(_rate, rates_in(runs).items()))
    if len(games) == 1:
        human = Measure("human-normalised score", "mean", _human_normalised)
        return [_score(runs), human] if kind == "human" else [_score(runs)]
    averages = ("interquartile mean", "median")
    if kind == "human":
        return [Measure("human-normalised score", each, _human_normalised) for each in averages]
    return [Measure("scaled score", each, _scaler(games, arms)) for each in averages]


def measures_within(runs: list[Run]) -> list[Measure]:
    """For the runs of one game: its success rates, if all have them, and its own score."""
    return [*map(_rate, rates_in(runs).items()), _score(runs)]


def rates_in(runs: list[Run]) -> dict[str, str]:
    """The name of each success rate that all the runs have, by its key."""
    rates = {
        "mean_success_rate": "success rate over training",
        "success_rate": "final success rate",
    }
    return {key: name for key, name in rates.items() if _all_have(key, runs)}


def _rate(named: tuple[str, str]) -> Measure:
    key, name = named
    return Measure(name, "mean", lambda run: run.numbers[key], bounds=(0, 1))


def _score(runs: list[Run]) -> Measure:
    # Enough decimals to tell scores apart, on whatever scale rewards are paid.
    largest = max(abs(run.score) for run in runs) or 1
    decimals = 1 if largest >= 2 else min(12, max(3, 2 - math.floor(math.log10(largest))))
    return Measure("score", "mean", lambda run: run.score, decimals)


def _all_have(key: str, runs: list[Run]) -> bool:
    return all(key in run.numbers for run in runs)


def _human_normalised(run: Run) -> float:
    return human_normalised(run.id.env, run.score)


def _scaler(games: Sequence[str], arms: list[Arm]) -> Callable[[Run], float]:
    """Without reference scores, each game's own worst and best runs stand for 0 and 1."""
    scores = {game: [run.score for run in runs_of(arms, [game])] for game in games}

    def scaled(run: Run) -> float:
        low, high = min(scores[run.id.env]), max(scores[run.id.env])
        return (run.score - low) / (high - low) if high > low else 0.5

    return scaled
