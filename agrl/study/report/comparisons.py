"""Arms set against each other, on games that all of them played."""

import zlib
from collections import defaultdict
from dataclasses import dataclass
from itertools import permutations
from statistics import fmean

import numpy as np

from agrl.study.report.arms import Arm, games_of
from agrl.study.report.measures import Measure, kind_of, measures_for
from agrl.study.report.published import paper_medians
from agrl.study.report.statistics import (
    Array,
    Estimate,
    estimate,
    probability_of_improvement,
    resample,
)
from agrl.study.report.verdict import Ranking, Verdict, judge

Samples = dict[Arm, dict[str, Array]]  # by arm, then by game


@dataclass(frozen=True)
class Pair:
    arm: Arm
    other: Arm
    differences: list[Estimate]  # one for each measure
    chance: Estimate  # that a run of the arm beats a run of the other
    games_ahead: int


@dataclass(frozen=True)
class Comparison:
    games: tuple[str, ...]
    arms: list[Arm]
    estimates: dict[Measure, dict[Arm, Estimate]]  # the first measure decides
    verdict: Verdict
    pairs: list[Pair]
    published: dict[str, float]  # the paper's medians, by label

    @property
    def measures(self) -> list[Measure]:
        return list(self.estimates)

    @property
    def fewest_seeds(self) -> int | None:
        """The fewest seeds of a game behind any interval; None if there is no interval."""
        seeds = (min(len(arm.runs[game]) for game in self.games) for arm in self.arms)
        return min((count for count in seeds if count > 1), default=None)


def compare(arms: list[Arm]) -> list[Comparison]:
    """A comparison for each set of games, since aggregates over different games say nothing."""
    comparisons = []
    for games, agents in _sets_of_games(arms).items():
        members = [
            arm for arm in arms if arm.recipe.agent in agents and arm.runs.keys() >= set(games)
        ]
        comparisons.append(_comparison(games, members, measures_for(games, arms)))
    return sorted(comparisons, key=lambda each: (len(each.arms) == 1, -len(each.games)))


def _sets_of_games(arms: list[Arm]) -> dict[tuple[str, ...], set[str]]:
    """Games of one kind that an arm played, or shares with a control; and for which agents."""
    played = [(arm, set(arm.runs)) for arm in arms]
    played += [(arm, arm.runs.keys() & other.runs.keys()) for arm, other in _controlled(arms)]
    kinds = {game: kind_of(game, arms) for game in games_of(arms)}
    agents = defaultdict(set)
    for arm, games in played:
        for kind in sorted({kinds[game] for game in games}):
            alike = tuple(sorted(game for game in games if kinds[game] == kind))
            agents[alike].add(arm.recipe.agent)
    return agents


def _controlled(arms: list[Arm]) -> list[tuple[Arm, Arm]]:
    """Each grammar arm with each of its controls."""
    return [
        (arm, other)
        for arm, other in permutations(arms, 2)
        if arm.recipe.macros == "grammar" and other.is_control_of(arm)
    ]


def _comparison(games: tuple[str, ...], arms: list[Arm], measures: list[Measure]) -> Comparison:
    samples = {each: {arm: _sample(arm, games, each) for arm in arms} for each in measures}
    estimates = {each: _estimates(each, samples[each]) for each in measures}
    deciding = measures[0]
    ranking = Ranking(estimates[deciding])
    left_out = games if len(games) > 1 and len(arms) > 1 else ()
    without = {game: Ranking(_estimates(deciding, samples[deciding], game)) for game in left_out}

    def pair(arm: Arm, other: Arm) -> Pair:
        ours, theirs = (list(samples[deciding][each].values()) for each in (arm, other))
        return Pair(
            arm,
            other,
            differences=[by_arm[arm] - by_arm[other] for by_arm in estimates.values()],
            chance=probability_of_improvement(ours, theirs),
            games_ahead=sum(fmean(a[0]) > fmean(b[0]) for a, b in zip(ours, theirs, strict=True)),
        )

    has_median = measures[-1].name == "median human-normalised score"
    return Comparison(
        games,
        arms,
        estimates,
        verdict=judge(ranking, without),
        pairs=[pair(arm, other) for arm, other in _pairs(arms, ranking.order[0])],
        published=paper_medians(games, [arm.recipe.agent for arm in arms]) if has_median else {},
    )


def _sample(arm: Arm, games: tuple[str, ...], measure: Measure) -> dict[str, Array]:
    # A fixed stream for each arm keeps arms independent, and gives the same report every time.
    rng = np.random.default_rng(zlib.crc32(repr(arm.recipe).encode()))
    return {game: resample(list(map(measure.of, arm.runs[game])), rng) for game in games}


def _estimates(measure: Measure, samples: Samples, without: str = "") -> dict[Arm, Estimate]:
    return {
        arm: estimate(measure.statistic, [sample[game] for game in sample if game != without])
        for arm, sample in samples.items()
    }


def _pairs(arms: list[Arm], leader: Arm) -> list[tuple[Arm, Arm]]:
    """Grammar arms and their controls. Other arms face the first grammar arm, or the leader."""
    pairs = _controlled(arms)
    anchor = pairs[0][0] if pairs else leader
    paired = {anchor, *(arm for pair in pairs for arm in pair)}
    return pairs + [(anchor, arm) for arm in arms if arm not in paired]
