"""Abandon Ship: leave a macro whose next step looks unusually bad."""

import math
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray


def regret(values: NDArray[np.float32], primitive: int) -> float:
    """The paper's `d`, from the values of the primitives, (n_primitives,)."""
    return -math.expm1(float(values[primitive]) - float(values.max()))


class AbandonShip:
    """Judges a regret against the mean and standard deviation of recent ones."""

    def __init__(self, z: float, window: int, warmup: int) -> None:
        self._z = z
        self._warmup = warmup
        self._recent: deque[float] = deque(maxlen=window)
        self._sum = 0.0
        self._sum_of_squares = 0.0

    @property
    def threshold(self) -> float:
        count = len(self._recent)
        if count < self._warmup:
            return math.inf
        mean = self._sum / count
        deviation = math.sqrt(max(self._sum_of_squares / count - mean**2, 0.0))
        # The best step has a regret of 0, and must pass even if rounding makes this negative.
        return max(mean + self._z * deviation, 0.0)

    def record(self, value: float) -> None:
        leaving = self._recent[0] if len(self._recent) == self._recent.maxlen else 0.0
        self._recent.append(value)
        self._sum += value - leaving
        self._sum_of_squares += value**2 - leaving**2

    def state_dict(self) -> dict[str, Any]:
        return {"recent": np.array(self._recent), "sums": [self._sum, self._sum_of_squares]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._recent = deque(state["recent"].tolist(), self._recent.maxlen)
        self._sum, self._sum_of_squares = state["sums"]
