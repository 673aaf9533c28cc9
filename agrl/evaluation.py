"""Scoring an agent on whole games."""

from collections.abc import Callable
from typing import Any

import numpy as np

from agrl.agent import Agent
from agrl.envs.game import Game
from agrl.envs.making import frame_limit
from agrl.player import Exploration, Player, Turn


def evaluate(
    agent: Agent,
    episodes: int,
    watch: Callable[[Game, Turn], None] = lambda game, turn: None,
    render: bool = False,
    seed: int = 0,
) -> dict[str, Any]:
    """Play in an environment and with generators of its own, so that training is not disturbed.

    `watch` is called after every step.
    """
    plan, settings = agent.plan, agent.plan.settings
    player = Player(agent, plan.generator(f"evaluation moves {seed}"), learning=False)
    exploration = Exploration(settings.eval_epsilon)
    chosen, abandoned, steps = np.zeros((3, len(agent.action_set)), np.int64)
    scores, capped = [], 0
    with plan.make_env(render) as env:
        agent.check_fits(env)
        max_frames = frame_limit(env, settings.eval_max_steps * agent.controls.frame_skip)
        game = Game(env, agent.encoder, plan.generator(f"evaluation episodes {seed}"))
        for _ in range(episodes):
            game.reset()
            player.end_move()
            while not game.over and game.length < settings.eval_max_steps:
                turn = player.next_turn(game.state, exploration)
                if game.step(turn.primitive).terminal:
                    player.end_move()
                steps[turn.move] += 1
                chosen[turn.move] += turn.offset == 0
                if turn.abandoned is not None:
                    abandoned[turn.abandoned] += 1
                watch(game, turn)
            scores.append(game.score)
            capped += not game.terminated

    lengths = [len(move) for move in agent.action_set]
    return {
        "score": sum(scores) / episodes,
        "scores": scores,
        "max_frames": max_frames,
        "capped_episodes": capped,
        "n_macros": len(agent.action_set.macros),
        "attempted_move_length": float(chosen @ lengths / chosen.sum()),
        "executed_move_length": float(steps.sum() / chosen.sum()),
        "moves": [
            {
                "actions": list(actions),
                "name": agent.controls.spell(actions),
                "chosen": int(chosen[move]),
                "abandoned": int(abandoned[move]),
                "steps": int(steps[move]),
            }
            for move, actions in enumerate(agent.action_set)
        ],
    }
