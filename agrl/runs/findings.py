"""What a run keeps and says of its macros: each round's episodes and grammar, and a page."""

import logging
from collections.abc import Sequence
from pathlib import Path

from agrl.agent.agent import Agent
from agrl.agent.rounds import ScoredEpisode
from agrl.agent.trainer import Round
from agrl.envs.actions import Actions
from agrl.formats import write_atomically
from agrl.macros.file import MacroFile
from agrl.macros.recordings import Recording
from agrl.runs.folder import RunFolder
from agrl.runs.metrics import Event

log = logging.getLogger("agrl")


def write_macros(folder: RunFolder, env: str, agent: Agent) -> None:
    actions = agent.actions
    MacroFile(agent.action_set.macros, env, actions.frame_skip, actions.names).write(folder.macros)


def write_episodes(path: Path, episodes: Sequence[ScoredEpisode], actions: Actions) -> None:
    Recording(
        episodes=[episode.actions for episode in episodes],
        returns=[episode.score for episode in episodes],
        frame_skip=actions.frame_skip,
        buttons=actions.names,
        first_action=actions.first,
    ).write(path)


def write_round(folder: RunFolder, held: Round, agent: Agent) -> None:
    actions, path = agent.actions, folder.episodes_of_round(held.number)
    path.parent.mkdir(parents=True, exist_ok=True)
    if held.number:  # the demonstrations are in config.json
        write_episodes(path, held.episodes, actions)
    if (mined := held.proposal.grammar) is not None:
        mined.grammar.save(path.with_name("grammar.json"))
        write_atomically(folder.page, mined.page(actions.name).encode())


def report_round(held: Round, agent: Agent) -> Event:
    """Log what the round did, and return its event."""
    macros, mined = held.proposal.macros, held.best if held.proposal.grammar else []
    scores, steps = [each.score for each in mined], sum(len(each.actions) for each in mined)
    message = f"Round {held.number}, at step {held.step}, "
    if held.number == 0:
        message = "The demonstrations "
    elif mined:
        extremes = dict.fromkeys(f"{score:g}" for score in (min(scores), max(scores)))
        scored = " to ".join(extremes) if any(scores) else "nothing"
        message += (
            f"mined {len(mined)} episode{'s' * (len(mined) != 1)} of {steps:,} steps in all, "
            f"which scored {scored}, and "
        )
    added = f"added {len(macros)} macro{'s' * (len(macros) != 1)}."
    message += added if macros else "found no new macro."
    is_doubtful = not agent.action_set.macros or (mined and not any(scores))
    log.log(logging.WARNING if is_doubtful else logging.INFO, "%s", message)
    return {
        "event": "round",
        "step": held.step,
        "round": held.number,
        "greedy_scores": [episode.score for episode in held.episodes],
        "mined_scores": scores,
        "mined_steps": steps,
        "added": [agent.actions.spell(macro) for macro in macros],
        "n_macros": len(agent.action_set.macros),
    }
