"""The sections that take one game at a time: scores, improvement and learning curves."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import fmean, median, stdev

from agrl.study.identity import slug
from agrl.study.report import figures
from agrl.study.report.arms import Arm, control_of, games_of
from agrl.study.report.document import Block, Heading, Picture, Table
from agrl.study.report.loading import Curve, Run
from agrl.study.report.published import paper_scores
from agrl.study.report.statistics import improvement

_TRAINING_BINS = 20


def scores(arms: list[Arm], colours: figures.Palette) -> Iterator[Block]:
    yield Heading("Scores")
    yield (
        "The final evaluation: mean ± standard deviation over seeds, and the number of seeds in "
        "brackets. In the figure, a dot is a seed. The paper's SAC had 100,000 steps and its DDQN "
        "350,000."
    )
    for agent, own in _by_agent(arms).items():
        seeds: dict[str, dict[str, list[float]]] = {}
        cells: dict[str, dict[str, str]] = {arm.label: {} for arm in own}
        for game in games_of(own):
            seeds[game] = {arm.label: arm.scores(game) for arm in own if game in arm.runs}
            for label, values in seeds[game].items():
                spread = f" ± {stdev(values):,.1f}" if len(values) > 1 else ""
                cells[label][game] = f"{fmean(values):,.1f}{spread} ({len(values)})"
            for label, score in paper_scores(game, agent).items():
                seeds[game][label] = [score]
                cells.setdefault(label, {})[game] = f"{score:,.1f}"
        yield _by_game(cells, list(seeds))
        yield Picture(_file("scores", agent), "Scores by game", figures.scores(seeds, colours))


def improvements(arms: list[Arm], colours: figures.Palette) -> Iterator[Block]:
    yield Heading("Improvement over the base agent")
    bases = {arm: base for arm in arms if (base := _base_of(arm, arms))}
    if not bases:
        yield "This needs runs with and without macros, of the same game, agent, preset and steps."
        return
    yield (
        "The gain in mean score as a share of the base agent's, as in the paper's Figure 4. Pong "
        "counts from its lowest score, -21. A cell is blank where the base is not above zero, and "
        "the median is over the other games, whose number is in brackets."
    )
    for agent, own in _by_agent(list(bases)).items():
        gains = {_versus(arm, bases[arm]): _gains(arm, bases[arm]) for arm in own}
        colours = {**colours, **{_versus(arm, bases[arm]): colours[arm.label] for arm in own}}
        games = sorted({game for arm in own for game in arm.runs.keys() & bases[arm].runs.keys()})
        for game in games:
            if published := paper_scores(game, agent):
                (_, base_score), (label, score) = published.items()
                if (gain := improvement(game, score, base_score)) is not None:
                    gains.setdefault(label, {})[game] = gain
        cells = {
            label: {game: f"{gain:+,.0%}" for game, gain in by_game.items()}
            | {"Median": f"{median(by_game.values()):+,.0%} ({len(by_game)})" if by_game else ""}
            for label, by_game in gains.items()
        }
        yield _by_game(cells, [*games, "Median"])
        if drawn := {label: by_game for label, by_game in gains.items() if by_game}:
            png = figures.improvements(drawn, colours)
            yield Picture(_file("improvement", agent), "Improvement by game", png)


def learning_curves(arms: list[Arm], colours: figures.Palette) -> Iterator[Block]:
    yield Heading("Learning curves")
    runs = [run for arm in arms for game in arm.runs.values() for run in game]
    if missing := sum(not run.evaluations for run in runs):
        yield f"Curves need run folders, and {missing} of the {len(runs)} runs came without one."
    kinds: dict[str, tuple[str, Callable[[Run], Curve]]] = {
        "evaluation": ("Evaluations during training and at its end", lambda run: run.evaluations),
        "training": ("Training games, with exploration", _binned_episodes),
    }
    for kind, (title, curve_of) in kinds.items():
        if any(map(curve_of, runs)):
            yield f"{title}: the mean over seeds, ± one standard deviation."
        for agent, own in _by_agent(arms).items():
            if games := _curves(own, curve_of):
                yield Picture(_file(kind, agent), title, figures.curves(games, colours))


def _by_agent(arms: list[Arm]) -> dict[str, list[Arm]]:
    agents = dict.fromkeys(arm.recipe.agent for arm in arms)
    return {agent: [arm for arm in arms if arm.recipe.agent == agent] for agent in agents}


def _file(figure: str, agent: str) -> str:
    return f"{figure}-{slug(agent)}.png"


def _by_game(cells: dict[str, dict[str, str]], games: list[str]) -> Table:
    """Games go down the page, unless there are so many arms that they had better."""
    lines = [["Game", *cells]]
    lines += [[game, *(column.get(game, "") for column in cells.values())] for game in games]
    if len(cells) > max(len(games), 6):
        lines = [list(line) for line in zip(*lines, strict=True)]
        lines[0][0] = "Agent"
    return Table(lines[0], lines[1:])


def _base_of(arm: Arm, arms: list[Arm]) -> Arm | None:
    base = None if arm.recipe.macros == "none" else control_of(arm, "none", arms)
    return base if base and base.runs.keys() & arm.runs.keys() else None


def _versus(arm: Arm, base: Arm) -> str:
    """The base is named where its settings are not the arm's own."""
    return (
        arm.label if arm.recipe.variant == base.recipe.variant else f"{arm.label} over {base.label}"
    )


def _gains(arm: Arm, base: Arm) -> dict[str, float]:
    games = (game for game in arm.runs if game in base.runs)
    gains = {game: improvement(game, arm.mean(game), base.mean(game)) for game in games}
    return {game: gain for game, gain in gains.items() if gain is not None}


def _curves(
    arms: list[Arm], curve_of: Callable[[Run], Curve]
) -> dict[str, dict[str, dict[int, list[float]]]]:
    games: dict[str, dict[str, dict[int, list[float]]]] = defaultdict(dict)
    for game in games_of(arms):
        for arm in arms:
            for run in arm.runs.get(game, ()):
                for step, score in curve_of(run):
                    games[game].setdefault(arm.label, {}).setdefault(step, []).append(score)
    return games


def _binned_episodes(run: Run) -> Curve:
    """Seeds end their games at different steps, so each gives one mean for each stretch."""
    width = max(1, math.ceil(run.id.steps / _TRAINING_BINS))
    bins = defaultdict(list)
    for step, score in run.episodes:
        bins[min(math.ceil(step / width) * width, run.id.steps)].append(score)
    return [(step, fmean(scores)) for step, scores in bins.items()]
