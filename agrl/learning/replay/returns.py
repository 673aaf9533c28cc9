"""What really followed each step, as a floor under its targets."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from agrl.learning.replay.steps import Indices, StepRing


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
