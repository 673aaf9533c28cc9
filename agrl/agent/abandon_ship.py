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
    """Judges a regret against the mean and standard deviation of recent ones.

    Where high regrets are common, that threshold passes them all. So a step may also cost no more
    than `limit` times the usual size of the best value.
    """

    def __init__(self, z: float, window: int, warmup: int, limit: float | None = None) -> None:
        self._z, self._limit = z, limit
        self._value_size = 0.0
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

    def judge(self, values: NDArray[np.float32], primitive: int, learning: bool) -> bool:
        """Whether to leave a macro before this step, from the primitives' values."""
        best, step_regret = float(values.max()), regret(values, primitive)
        verdict = step_regret > self.threshold
        if learning:
            self.record(step_regret)
            self._value_size += (abs(best) - self._value_size) / len(self._recent)
        if self._limit is None:
            return verdict
        cost = best - float(values[primitive])
        return verdict or cost > self._limit * (self._value_size or abs(best))

    def record(self, value: float) -> None:
        leaving = self._recent[0] if len(self._recent) == self._recent.maxlen else 0.0
        self._recent.append(value)
        self._sum += value - leaving
        self._sum_of_squares += value**2 - leaving**2

    def state_dict(self) -> dict[str, Any]:
        sums = [self._sum, self._sum_of_squares]
        return {"recent": np.array(self._recent), "sums": sums, "value_size": self._value_size}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._recent = deque(state["recent"].tolist(), self._recent.maxlen)
        self._sum, self._sum_of_squares = state["sums"]
        self._value_size = state["value_size"]
