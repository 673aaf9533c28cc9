"""A Hanoi that crawls while the file $BRAKE exists, so that a test can catch it mid-run."""

import os
import time
from pathlib import Path

import gymnasium as gym

from agrl.envs.hanoi import Hanoi

ENV = "study.braked:Braked-v0"


class Braked(Hanoi):
    def step(self, action):
        if Path(os.environ.get("BRAKE", "")).is_file():
            time.sleep(0.02)
        return super().step(action)


def noted(note, disks):
    print(note)
    return gym.make("Braked-v0", disks=disks)


gym.register("Braked-v0", Braked, max_episode_steps=20)
