"""Scoring an agent on whole episodes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from agrl.config.settings import EvaluationSettings
from agrl.envs.episode import Episode
from agrl.envs.inspection import stated_frame_limit
from agrl.training.agent import Agent
from agrl.training.policy import Exploration, Policy, Turn

Watcher = Callable[[Episode, Turn], None]  # called after every step


def evaluate(
    agent: Agent,
    policy: Policy,
    episode: Episode,
    n_episodes: int,
    settings: EvaluationSettings,
    watch: Watcher,
) -> dict[str, Any]:
    """The scores of result.json."""
    exploration, usage = Exploration(settings.eval_epsilon), _Usage(agent)
    scores, successes, cut_off_at = [], [], []
    for _ in range(n_episodes):
        episode.reset()
        policy.end_move()
        while not episode.over and episode.length < settings.eval_max_steps:
            turn, _ = policy.play_step(episode, exploration)
            usage.count(turn)
            watch(episode, turn)
        scores.append(episode.score)
        successes.append(episode.success)
        if not episode.terminated:
            cut_off_at.append(episode.length)

    says_success = any(success is not None for success in successes)
    return {
        "score": sum(scores) / n_episodes,
        "scores": scores,
        **({"success_rate": successes.count(True) / n_episodes} if says_success else {}),
        "max_frames": _max_frames(agent, episode, settings.eval_max_steps, cut_off_at),
        "capped_episodes": len(cut_off_at),
        **usage.summary(),
    }


def _max_frames(
    agent: Agent, episode: Episode, max_steps: int, cut_off_at: list[int]
) -> int | None:
    """The cap on an episode, or None if the environment may have one that it does not state."""
    frame_skip, stated = agent.actions.frame_skip or 1, stated_frame_limit(episode.env)
    if stated is None and not cut_off_at:
        return None
    cap = min(filter(None, (stated, max_steps * frame_skip)))
    no_op_frames = getattr(episode.env, "noop_max", 0)
    ended_sooner = any(length * frame_skip + no_op_frames < cap for length in cut_off_at)
    return None if ended_sooner else cap


class _Usage:
    """How often each move was chosen and abandoned, and the steps played in it."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._chosen, self._abandoned, self._steps = np.zeros((3, len(agent.action_set)), np.int64)

    def count(self, turn: Turn) -> None:
        self._steps[turn.move] += 1
        self._chosen[turn.move] += turn.offset == 0
        if turn.abandoned is not None:
            self._abandoned[turn.abandoned] += 1

    def summary(self) -> dict[str, Any]:
        action_set, decisions = self._agent.action_set, self._chosen.sum()
        lengths = [len(move) for move in action_set]
        is_mixed = [len(set(move)) > 1 for move in action_set]
        return {
            "n_macros": len(action_set.macros),
            "attempted_move_length": float(self._chosen @ lengths / decisions),
            "executed_move_length": float(self._steps.sum() / decisions),
            "mixed_macro_share": float(self._steps @ is_mixed / self._steps.sum()),
            "moves": [
                {
                    "actions": list(move),
                    "name": self._agent.actions.spell(move),
                    "chosen": int(self._chosen[index]),
                    "abandoned": int(self._abandoned[index]),
                    "steps": int(self._steps[index]),
                }
                for index, move in enumerate(action_set)
            ],
        }
