"""Arms set against each other on games that all of them played: who leads, and how surely."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from agrl.study.report.arms import Arm, controlled, games_of, runs_of
from agrl.study.report.measures import Measure, kind_of, measures_for
from agrl.study.report.published import paper_medians
from agrl.study.statistics import Estimate, probability_of_improvement


@dataclass(frozen=True)
class Ranking:
    order: list[Arm]  # the best first
    gaps: dict[Arm, Estimate]  # the first arm minus each other

    @property
    def leaders(self) -> list[Arm]:
        """The first arm, and any that tie with it."""
        return [arm for arm in self.order if arm not in self.gaps or self.gaps[arm].value == 0]

    @property
    def close(self) -> list[Arm]:
        """The arms that no interval separates from the first."""
        return [arm for arm, gap in self.gaps.items() if gap.sign <= 0]

    @property
    def untested(self) -> list[Arm]:
        """Those of them for which there is no interval at all."""
        return [arm for arm, gap in self.gaps.items() if gap.interval is None]


@dataclass(frozen=True)
class Pair:
    arm: Arm
    other: Arm
    differences: list[Estimate]  # one for each measure
    chance: Estimate  # that a run of the arm beats a run of the other
    games_ahead: int
    rests_on: list[str]  # the games without which a supported difference is not supported


@dataclass(frozen=True)
class Comparison:
    games: tuple[str, ...]
    arms: list[Arm]
    estimates: dict[Measure, dict[Arm, Estimate]]  # the first measure decides
    ranking: Ranking
    without: dict[str, Ranking]  # by the game that is left out
    pairs: list[Pair]
    published: dict[str, float]  # the paper's medians, by label

    @property
    def measures(self) -> list[Measure]:
        return list(self.estimates)

    @property
    def overturned(self) -> dict[str, Ranking]:
        """The games without which the leader is not first."""
        leaders = set(self.ranking.leaders)
        return {game: rest for game, rest in self.without.items() if set(rest.leaders) != leaders}

    @property
    def weakened(self) -> dict[str, Ranking]:
        """The games without which it is first, but the intervals no longer support that."""
        return {
            game: rest
            for game, rest in self.without.items()
            if rest.close and not self.ranking.close and game not in self.overturned
        }

    @property
    def without_macros(self) -> list[Arm]:
        """The arms that were to get macros, and had none in any of these runs."""
        games = self.games
        return [arm for arm in self.arms if arm.lacking_macros(games) == runs_of([arm], games)]

    @property
    def has_intervals(self) -> bool:
        return any(each.interval for each in self.estimates[self.measures[0]].values())


def compare(arms: list[Arm]) -> list[Comparison]:
    """A comparison for each set of games, since aggregates over different games say nothing.

    The first is the report's answer: of those that have rivals, the one with most runs.
    """
    comparisons = []
    for games, agents in _sets_of_games(arms).items():
        members = [arm for arm in arms if arm.id.agent in agents and arm.runs.keys() >= set(games)]
        comparisons.append(_comparison(games, members, measures_for(games, arms)))
    return sorted(
        comparisons, key=lambda each: (len(each.arms) == 1, -len(runs_of(each.arms, each.games)))
    )


def _sets_of_games(arms: list[Arm]) -> dict[tuple[str, ...], set[str]]:
    """Games of one kind that an arm played, or shares with a control; and for which agents."""
    played = [(arm, set(arm.runs)) for arm in arms]
    played += [(arm, arm.runs.keys() & other.runs.keys()) for arm, other in controlled(arms)]
    kinds = {game: kind_of(game, arms) for game in games_of(arms)}
    agents = defaultdict(set)
    for arm, games in played:
        for kind in sorted({kinds[game] for game in games}):
            alike = tuple(sorted(game for game in games if kinds[game] == kind))
            agents[alike].add(arm.id.agent)
    return agents


def _comparison(games: tuple[str, ...], arms: list[Arm], measures: list[Measure]) -> Comparison:
    deciding = measures[0]
    ranking = _ranking(deciding, arms, games)
    left_out = games if len(games) > 1 and len(arms) > 1 else ()
    rests = {game: [other for other in games if other != game] for game in left_out}

    def pair(arm: Arm, other: Arm) -> Pair:
        ours, theirs = deciding.sample(arm, games), deciding.sample(other, games)
        sign = deciding.difference(arm, other, arms, games).sign
        return Pair(
            arm,
            other,
            differences=[each.difference(arm, other, arms, games) for each in measures],
            chance=probability_of_improvement(ours, theirs),
            games_ahead=sum(fmean(a) > fmean(b) for a, b in zip(ours, theirs, strict=True)),
            rests_on=[
                game
                for game, rest in rests.items()
                if sign and deciding.difference(arm, other, arms, rest).sign != sign
            ],
        )

    has_median = measures[-1].name == "median human-normalised score"
    return Comparison(
        games,
        arms,
        estimates={each: each.estimates(arms, games) for each in measures},
        ranking=ranking,
        without={game: _ranking(deciding, arms, rest) for game, rest in rests.items()},
        pairs=[pair(arm, other) for arm, other in _pairs(arms, ranking.order[0])],
        published=paper_medians(games, [arm.id.agent for arm in arms]) if has_median else {},
    )


def _ranking(measure: Measure, arms: list[Arm], games: Sequence[str]) -> Ranking:
    estimates = measure.estimates(arms, games)
    first, *rest = order = sorted(arms, key=lambda arm: -estimates[arm].value)
    return Ranking(order, {arm: measure.difference(first, arm, arms, games) for arm in rest})


def _pairs(arms: list[Arm], leader: Arm) -> list[tuple[Arm, Arm]]:
    """Grammar arms and their controls. Other arms face the first grammar arm, or the leader."""
    pairs = controlled(arms)
    anchor = pairs[0][0] if pairs else leader
    paired = {anchor, *(arm for pair in pairs for arm in pair)}
    return pairs + [(anchor, arm) for arm in arms if arm not in paired]
