"""Scoring an agent on whole episodes."""

import logging
import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from agrl.agent.agent import Agent
from agrl.agent.exploration import Exploration
from agrl.agent.policy import PlayedStep, Policy
from agrl.envs.episode import Episode
from agrl.envs.inspection import Env, atari_protocol, stated_frame_limit

log = logging.getLogger("agrl")

Watcher = Callable[[Episode, PlayedStep], None]  # called after every step
Progress = Callable[[str, int, int], None]  # given the activity, how much is done, and of what

_MOST_STEPS, _LEAST_STEPS = 27_000, 1_000  # the most is Atari's half hour of play


class Protocol(NamedTuple):
    episodes: int
    epsilon: float
    max_steps: int


class Player(NamedTuple):
    policy: Policy
    episode: Episode


def step_limit(env: Env, budget: int) -> int:
    """Without a time limit a poor policy may never finish, and scoring must not dwarf training."""
    if stated_frame_limit(env) is not None:
        return _MOST_STEPS
    return min(max(budget // 10, _LEAST_STEPS), _MOST_STEPS)


def evaluate(
    agent: Agent,
    players: Sequence[Player],
    protocol: Protocol,
    watch: Watcher | None,
    progress: Progress | None,
) -> dict[str, Any]:
    """The scores of result.json, in the order in which the episodes ended."""
    usage = _Usage(agent)
    scores, successes, cut_off_at, unfinished = [], [], [], 0
    if progress is not None:
        progress("Evaluating", 0, protocol.episodes)
    for episode, played, has_ended in _play_side_by_side(agent, players, protocol):
        usage.count(played)
        if watch is not None:
            watch(episode, played)
        if not has_ended:
            continue
        scores.append(episode.score)
        successes.append(episode.success)
        unfinished += not episode.over
        if not episode.terminated:
            cut_off_at.append(episode.length)
        if progress is not None and len(scores) < protocol.episodes:
            progress("Evaluating", len(scores), protocol.episodes)

    if unfinished:
        log.warning(
            f"{unfinished} of {len(scores)} evaluation episodes were cut off at "
            f"{protocol.max_steps:,} steps, with the score so far. To allow more, train with "
            "eval_max_steps, or give the environment a time limit, as evaluate's "
            "--set env.max_episode_steps=N does for an id."
        )
    says_success = any(success is not None for success in successes)
    return {
        "score": sum(scores) / len(scores),
        "scores": scores,
        "score_std": statistics.stdev(scores) if len(scores) > 1 else None,
        **({"success_rate": successes.count(True) / len(scores)} if says_success else {}),
        "protocol": {"epsilon": protocol.epsilon, **atari_protocol(episode.env)},
        "max_frames": _max_frames(agent, episode, protocol.max_steps, cut_off_at),
        "capped_episodes": len(cut_off_at),
        **usage.summary(),
    }


def _play_side_by_side(
    agent: Agent, players: Sequence[Player], protocol: Protocol
) -> Iterator[tuple[Episode, PlayedStep, bool]]:
    """Each step, and whether it was an episode's last.

    Every episode that starts is played out. To take the first that end would favour short ones.
    """
    exploration, unstarted = Exploration(protocol.epsilon), protocol.episodes
    waiting, playing = list(players), list[Player]()
    while unstarted or playing:
        for player in waiting[:unstarted]:
            player.episode.reset()
            player.policy.end_episode()
            playing.append(player)
            unstarted -= 1
        waiting = []
        views = agent.look_at_each([player.episode.state for player in playing])
        for player, outputs in zip(playing.copy(), views, strict=True):
            policy, episode = player
            played, _ = policy.play_step(episode, exploration, outputs)
            if has_ended := episode.over or episode.length >= protocol.max_steps:
                playing.remove(player)
                waiting.append(player)
            yield episode, played, has_ended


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

    def count(self, played: PlayedStep) -> None:
        self._steps[played.move] += 1
        self._chosen[played.move] += played.offset == 0
        if played.abandoned is not None:
            self._abandoned[played.abandoned] += 1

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
