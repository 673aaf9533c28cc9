"""Other people's numbers, for the paper's 20 games."""

import csv
from importlib import resources

SOURCES = (
    "Random and human scores are the usual references, as in DeepMind's dqn_zoo. The paper's SAC "
    "scores (100,000 steps) are its Table 5, and its move lengths its Table 6. Its DDQN scores "
    "(350,000 steps, on pre-trained convolutions) are the data behind its Figure 3, from "
    "p-christ/Action-Grammar-Reinforcement-Learning. Each score is a mean over five seeds."
)

_TEXT = resources.files(__package__).joinpath("published.csv").read_text(encoding="utf-8")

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
