"""Writes demonstrations for `agrl train --demos`: the actions of BabyAI's own bot.

python docs/examples/babyai_demos.py runs/demos.json
"""

import json
import sys
from pathlib import Path

import gymnasium as gym
from minigrid.utils.baby_ai_bot import BabyAIBot


def demonstration(seed: int) -> list[int]:
    env = gym.make("BabyAI-UnlockPickup-v0")
    env.reset(seed=seed)
    bot, actions, over = BabyAIBot(env), [], False
    while not over:
        actions.append(int(bot.replan()))
        _, _, terminated, truncated, _ = env.step(actions[-1])
        over = terminated or truncated
    return actions


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps([demonstration(seed) for seed in range(100)]))
