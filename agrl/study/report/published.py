"""Other people's numbers, for the paper's 20 games and the other nine of Atari 100k.

Random and human scores are from DeepMind's dqn_zoo. The rest are the paper's and its authors'.
"""

import csv
from collections.abc import Sequence
from importlib import resources
from statistics import median

_TEXT = resources.files(__package__).joinpath("published.csv").read_text(encoding="utf-8")
_LOWEST_SCORE = {"Pong": -21.0}

# By game, then by column. An unpublished number is absent.
PUBLISHED = {
    row["game"]: {key: float(cell) for key, cell in row.items() if cell and key != "game"}
    for row in csv.DictReader(_TEXT.splitlines())
}


def paper_scores(game: str, agent: str) -> dict[str, float]:
    """The base agent's score and then the action-grammar agent's, by label; or nothing."""
    row = PUBLISHED.get(game, {})
    if agent not in ("sac", "ddqn") or agent not in row:
        return {}
    name = agent.upper()
    return {f"Paper's {name}": row[agent], f"Paper's AG-{name}": row[f"ag_{agent}"]}


def human_normalised(game: str, score: float) -> float:
    row = PUBLISHED[game]
    return (score - row["random"]) / (row["human"] - row["random"])


def improvement(game: str, score: float, base: float) -> float | None:
    """The gain as a fraction of the base, both counted from Pong's floor as in Appendix D."""
    margin = base - _LOWEST_SCORE.get(game, 0.0)
    return (score - base) / margin if margin > 0 else None


def paper_medians(games: Sequence[str], agents: Sequence[str]) -> dict[str, float]:
    """The median human-normalised score of each of the paper's agents that played every game."""
    medians = {}
    for agent in agents:
        scores = {game: paper_scores(game, agent) for game in games}
        for label in scores[games[0]] if all(scores.values()) else ():
            medians[label] = median(human_normalised(game, scores[game][label]) for game in games)
    return medians
