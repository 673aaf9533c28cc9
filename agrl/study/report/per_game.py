"""One game at a time: final results, gains over the base arm, learning curves, and macros used."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, median, stdev

from agrl.study.report.arms import Arm, controlled, games_of, runs_of
from agrl.study.report.loading import Run
from agrl.study.report.measures import measures_within, rates_in
from agrl.study.report.published import PUBLISHED, improvement, paper_scores
from agrl.study.summaries import Curve, Move, Summary
from agrl.study.text import with_interval

Cells = dict[str, dict[str, str]]  # by label, then by game
Curves = dict[str, dict[int, list[float]]]  # the seeds' values by label, then by step

_MACROS_SHOWN = 3


@dataclass(frozen=True)
class Panel:
    """What is drawn for one game."""

    game: str
    quantity: str
    seeds: dict[str, list[float]]  # by label
    curves: dict[str, Curves]  # by title


@dataclass(frozen=True)
class Gains:
    """An arm's gains over its base as fractions, by game."""

    arm: str
    label: str
    by_game: dict[str, float]


@dataclass(frozen=True)
class AgentResults:
    """The arms of one learning algorithm."""

    agent: str
    tables: dict[str, Cells]  # by quantity
    differences: dict[str, Cells]  # by quantity
    panels: list[Panel]
    gains: list[Gains]

    @property
    def gain_cells(self) -> Cells:
        cells = {}
        for gains in self.gains:
            cells[gains.label] = {game: f"{gain:+,.0%}" for game, gain in gains.by_game.items()}
            if (count := len(gains.by_game)) > 1:
                cells[gains.label]["Median"] = f"{median(gains.by_game.values()):+,.0%} ({count})"
        return cells


def by_agent(arms: list[Arm]) -> list[AgentResults]:
    grouped = defaultdict(list)
    for arm in arms:
        grouped[arm.id.agent].append(arm)
    return [
        AgentResults(
            agent,
            _tables(own),
            _differences(own, arms),
            [_panel(own, game) for game in games_of(own)],
            _gains(own),
        )
        for agent, own in grouped.items()
    ]


def _tables(arms: list[Arm]) -> dict[str, Cells]:
    tables: dict[str, Cells] = {}
    for game in games_of(arms):
        for measure in measures_within(runs_of(arms, [game])):
            cells = tables.setdefault(measure.quantity, {arm.label: {} for arm in arms})
            for arm in _players(arms, game):
                cells[arm.label][game] = _summary(measure.sample(arm, [game])[0], measure.decimals)
        for label, score in paper_scores(game, arms[0].id.agent).items():
            tables["score"].setdefault(label, {})[game] = f"{score:,.1f}"
    return tables


def _differences(own: list[Arm], arms: list[Arm]) -> dict[str, Cells]:
    tables: dict[str, Cells] = {}
    for game in games_of(own):
        players = _players(arms, game)
        for measure in measures_within(runs_of(players, [game])):
            for arm, other in _pairs(_players(own, game), players[0]):
                cells = tables.setdefault(measure.quantity, {})
                column = cells.setdefault(f"{arm.label} minus {other.label}", {})
                gap = measure.difference(arm, other, players, [game])
                column[game] = with_interval(gap, measure.decimals, "+")
    return tables


def _pairs(own: list[Arm], first_of_all: Arm) -> list[tuple[Arm, Arm]]:
    """Grammar arms face their controls, and the rest their agent's first arm, or the report's."""
    pairs = controlled(own)
    for arm in own:
        other = first_of_all if arm is own[0] else own[0]
        if arm is not other and arm not in dict(pairs) and (other, arm) not in pairs:
            pairs.append((arm, other))
    return pairs


def _summary(seeds: Sequence[float], decimals: int) -> str:
    spread = f" ± {stdev(seeds):,.{decimals}f}" if len(seeds) > 1 else ""
    return f"{fmean(seeds):,.{decimals}f}{spread} ({len(seeds)})"


def _players(arms: list[Arm], game: str) -> list[Arm]:
    return [arm for arm in arms if game in arm.runs]


def _panel(arms: list[Arm], game: str) -> Panel:
    arms = _players(arms, game)
    key, quantity = next(iter(rates_in(runs_of(arms, [game])).items()), ("score", "score"))
    seeds = {arm.label: arm.values(game, key) for arm in arms}
    if key == "score":
        published = paper_scores(game, arms[0].id.agent)
        seeds |= {label: [score] for label, score in published.items()}
        curves = {"Score in evaluations": _curves(arms, game, lambda each: each.evaluations)}
    else:
        curves = {"Success rate in evaluations": _curves(arms, game, lambda each: each.successes)}
    curves["Score in training, with exploration"] = _curves(arms, game, lambda each: each.training)
    return Panel(game, quantity, seeds, {title: each for title, each in curves.items() if each})


def _curves(arms: list[Arm], game: str, curve_of: Callable[[Summary], Curve]) -> Curves:
    curves: Curves = {}
    for arm in arms:
        for run in arm.runs[game]:
            for step, value in curve_of(run.summary):
                curves.setdefault(arm.label, {}).setdefault(step, []).append(value)
    return curves


def _gains(arms: list[Arm]) -> list[Gains]:
    # Where an episode succeeds or fails, the base is often near zero and a ratio says little.
    games = [game for game in games_of(arms) if not rates_in(runs_of(arms, [game]))]
    found = []
    for arm in arms:
        if base := _base_of(arm, arms):
            shared = [game for game in games if game in arm.runs and game in base.runs]
            alike = arm.id.variant == base.id.variant
            label = arm.label if alike else f"{arm.label} over {base.label}"
            means = {game: (base.mean(game), arm.mean(game)) for game in shared}
            found.append(Gains(arm.label, label, _improvements(means)))
    found = [gains for gains in found if gains.by_game]
    return found + _paper_gains(games, arms[0].id.agent) if found else []


def _base_of(arm: Arm, arms: list[Arm]) -> Arm | None:
    """Of the controls without macros, the one that shares most of the arm's settings."""
    if arm.id.macros == "none":
        return None
    bases = [each for each in arms if each.id.macros == "none" and each.is_control_of(arm)]
    return max(bases, key=lambda base: len(base.id.variant), default=None)


def _paper_gains(games: list[str], agent: str) -> list[Gains]:
    means, label = {}, ""
    for game in games:
        if published := paper_scores(game, agent):
            (_, base), (label, score) = published.items()
            means[game] = base, score
    return [Gains(label, label, _improvements(means))] if means else []


def _improvements(means: dict[str, tuple[float, float]]) -> dict[str, float]:
    gains = {game: improvement(game, score, base) for game, (base, score) in means.items()}
    return {game: gain for game, gain in gains.items() if gain is not None}


@dataclass(frozen=True)
class BestSeed:
    label: str
    run: Run

    @property
    def lengths(self) -> tuple[float, float] | None:
        """The mean steps of a move, attempted and executed."""
        return _lengths(self.run.numbers)

    @property
    def paper_lengths(self) -> tuple[float, float] | None:
        if (self.run.id.agent, self.run.id.macros) != ("sac", "grammar"):
            return None
        return _lengths(PUBLISHED.get(self.run.id.env, {}))

    @property
    def most_used(self) -> list[Move]:
        used = [move for move in self.run.summary.moves if move.length > 1]
        return sorted(used, key=lambda move: -move.chosen)[:_MACROS_SHOWN]


def best_seeds(arms: list[Arm]) -> list[BestSeed]:
    return [
        BestSeed(arm.label, max(arm.runs[game], key=lambda run: run.score))
        for game in games_of(arms)
        for arm in arms
        if arm.id.macros != "none" and game in arm.runs
    ]


def _lengths(numbers: dict[str, float]) -> tuple[float, float] | None:
    attempted, executed = numbers.get("attempted_move_length"), numbers.get("executed_move_length")
    return (attempted, executed) if attempted and executed else None
