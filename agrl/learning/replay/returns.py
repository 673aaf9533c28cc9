"""What really followed each step, as a floor under its targets, and the unit of rewards."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agrl.learning.replay.steps import Indices, StepRing

_LONGEST_HORIZON = 1_000  # steps; without a discount it would have no end


class ReturnFloors:
    """The discounted return from each slot, once its episode has terminated, and -inf until then.

    In a deterministic task the best policy earns at least that much. So one success lifts the
    values along its whole path at once, without waiting for the target network.
    """

    SLOT_BYTES = 4

    def __init__(self, steps: StepRing, gamma: float) -> None:
        self._steps, self._gamma = steps, gamma
        self._floors = np.full(steps.capacity, -np.inf, np.float32)

    def note_newest_slot(self) -> None:
        steps, newest = self._steps, np.array(self._steps.written - 1)
        self._floors[newest % steps.capacity] = -np.inf
        if not steps.read("terminal", newest):
            return
        slot, value = newest, 0.0
        while slot > steps.oldest and steps.read("age", slot) > 0:
            value = float(steps.read("reward", slot)) + self._gamma * value
            slot = slot - 1
            self._floors[slot % steps.capacity] = value
            if steps.read("terminal", slot):  # an earlier life has its own returns
                break

    def at(self, slots: Indices) -> NDArray[np.float32]:
        return self._floors[slots % self._steps.capacity]

    def state_dict(self) -> dict[str, Any]:
        return {"floors": self._floors}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._floors[:] = state["floors"]


class RewardSize:
    """A unit for rewards, in which returns are of about size 1 whatever the task pays.

    A rare reward is its own unit. Frequent ones add up over the discount's horizon.
    """

    def __init__(self, gamma: float) -> None:
        self._horizon = 1 / max(1 - gamma**2, 1 / _LONGEST_HORIZON)
        self._steps, self._paid_steps, self._sum_of_squares = 0, 0, 0.0

    @property
    def unit(self) -> float:
        if not self._sum_of_squares:
            return 1.0
        within_horizon = max(1.0, self._horizon * self._paid_steps / self._steps)
        return math.sqrt(within_horizon * self._sum_of_squares / self._paid_steps)

    def note(self, reward: float) -> None:
        self._steps += 1
        self._paid_steps += reward != 0
        self._sum_of_squares += reward * reward

    def state_dict(self) -> dict[str, Any]:
        return {"sums": [self._steps, self._paid_steps, self._sum_of_squares]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._steps, self._paid_steps, self._sum_of_squares = state["sums"]
