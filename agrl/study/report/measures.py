"""What arms are judged by, which depends on the games."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agrl.study.report.arms import Arm, runs_of
from agrl.study.report.loading import Run
from agrl.study.report.published import PUBLISHED, human_normalised
from agrl.study.report.statistics import Statistic, interquartile_mean, mean, median


@dataclass(frozen=True)
class Measure:
    quantity: str  # the names are terms that the report explains
    average: str
    statistic: Statistic
    of: Callable[[Run], float]
    decimals: int = 3

    @property
    def name(self) -> str:
        return f"{self.average} {self.quantity}"


def kind_of(game: str, arms: list[Arm]) -> str:
    """Games of one kind have a common scale, and can be summed up together."""
    if _all_have("mean_success_rate", runs_of(arms, [game])):
        return "success"
    return "human" if game in PUBLISHED else "score"


def measures_for(games: Sequence[str], arms: list[Arm]) -> list[Measure]:
    """For games of one kind: the measure that decides, and then any that is shown beside it."""
    kind, runs = kind_of(games[0], arms), runs_of(arms, games)
    if kind == "success":
        return [Measure(name, "mean", mean, _getter(key)) for key, name in rates_in(runs).items()]
    if len(games) == 1:
        score = Measure("score", "mean", mean, _getter("score"), decimals_for(runs))
        human = Measure("human-normalised score", "mean", mean, _human_normalised)
        return [score, human] if kind == "human" else [score]
    quantity = "human-normalised score" if kind == "human" else "scaled score"
    of = _human_normalised if kind == "human" else _scaler(games, arms)
    return [
        Measure(quantity, "interquartile mean", interquartile_mean, of),
        Measure(quantity, "median", median, of),
    ]


def rates_in(runs: list[Run]) -> dict[str, str]:
    """The name of each success rate that all the runs have, by its key."""
    rates = {
        "mean_success_rate": "success rate over training",
        "success_rate": "final success rate",
    }
    return {key: name for key, name in rates.items() if _all_have(key, runs)}


def decimals_for(runs: list[Run]) -> int:
    """Scores of the order of 1 need more than one decimal to be told apart."""
    return 3 if all(abs(run.score) < 2 for run in runs) else 1


def _all_have(key: str, runs: list[Run]) -> bool:
    return all(key in run.numbers for run in runs)


def _getter(key: str) -> Callable[[Run], float]:
    return lambda run: run.numbers[key]


def _human_normalised(run: Run) -> float:
    return human_normalised(run.id.env, run.score)


def _scaler(games: Sequence[str], arms: list[Arm]) -> Callable[[Run], float]:
    """Without reference scores, each game's own worst and best runs stand for 0 and 1."""
    scores = {game: [run.score for run in runs_of(arms, [game])] for game in games}

    def scaled(run: Run) -> float:
        low, high = min(scores[run.id.env]), max(scores[run.id.env])
        return (run.score - low) / (high - low) if high > low else 0.5

    return scaled
