"""The section that sums up over games."""

from collections import defaultdict
from collections.abc import Iterator

from agrl.study.report import figures
from agrl.study.report.arms import Arm, control_of, games_of
from agrl.study.report.document import Block, Heading, Picture, Table
from agrl.study.report.published import PUBLISHED, human_normalised, paper_scores
from agrl.study.report.statistics import RESAMPLES, Estimate, estimate, interquartile_mean, median

_STATISTICS = {"Median": median, "Interquartile mean": interquartile_mean}
_CONTROLS = ("none", "repeat", "random")


def aggregates(arms: list[Arm], colours: figures.Palette) -> Iterator[Block]:
    yield Heading("Human-normalised scores")
    if unknown := [game for game in games_of(arms) if game not in PUBLISHED]:
        yield f"Left out, for want of a human score: {', '.join(unknown)}."
    # Aggregates over different games cannot be compared, so each set of games stands apart.
    by_games = defaultdict(list)
    for arm in arms:
        if games := tuple(sorted(arm.runs.keys() & PUBLISHED.keys())):
            by_games[games].append(arm)
    if by_games:
        yield (
            "0 is random play and 1 is a human. The median is over the games' means, and the "
            "interquartile mean is over all runs. In brackets are 95% intervals from "
            f"{RESAMPLES:,} resamples of the seeds within each game. There is none if a game has "
            "one seed, and with only a few seeds they tend to be too narrow."
        )
    for number, games in enumerate(sorted(by_games, key=len, reverse=True), 1):
        yield f"Over {', '.join(games)}:"
        yield from _summary(by_games[games], games, f"normalised-{number}.png", colours)
    yield from _differences(arms)


def _summary(
    arms: list[Arm], games: tuple[str, ...], file_name: str, colours: figures.Palette
) -> Iterator[Block]:
    estimates = {
        name: {arm.label: estimate(statistic, _normalised(arm, games)) for arm in arms}
        for name, statistic in _STATISTICS.items()
    }
    for agent in dict.fromkeys(arm.recipe.agent for arm in arms):
        published = {game: paper_scores(game, agent) for game in games}
        for label in published[games[0]] if all(published.values()) else ():
            means = [[human_normalised(game, published[game][label])] for game in games]
            estimates["Median"][label] = estimate(median, means)  # the other needs each seed
    rows = [
        [label, *(_text(column[label]) if label in column else "" for column in estimates.values())]
        for label in estimates["Median"]
    ]
    yield Table(["Agent", *estimates], rows)
    if len(games) > 1:
        yield Picture(file_name, "Human-normalised scores", figures.intervals(estimates, colours))


def _differences(arms: list[Arm]) -> Iterator[Block]:
    rows = []
    for arm in (arm for arm in arms if arm.recipe.macros == "grammar"):
        for control in filter(None, (control_of(arm, macros, arms) for macros in _CONTROLS)):
            if games := tuple(sorted(arm.runs.keys() & control.runs.keys() & PUBLISHED.keys())):
                ours, theirs = _normalised(arm, games), _normalised(control, games)
                ahead = sum(arm.mean(game) > control.mean(game) for game in games)
                gaps = (_text(estimate(each, ours, theirs), "+") for each in _STATISTICS.values())
                rows.append([arm.label, control.label, f"{ahead} of {len(games)}", *gaps])
    if rows:
        yield (
            "The grammar against each control, on the games that both played. An interval that "
            "holds 0 does not show a difference."
        )
        yield Table(["Agent", "Minus", "Games ahead", *_STATISTICS], rows, text_columns=2)


def _normalised(arm: Arm, games: tuple[str, ...]) -> list[list[float]]:
    return [[human_normalised(game, score) for score in arm.scores(game)] for game in games]


def _text(estimate: Estimate, sign: str = "") -> str:
    value = f"{estimate.value:{sign}.3f}"
    if estimate.interval is None:
        return value
    low, high = estimate.interval
    return f"{value} ({low:{sign}.3f} to {high:{sign}.3f})"
