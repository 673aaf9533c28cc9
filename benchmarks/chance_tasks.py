"""Small tasks in which a good policy must react to chance, so that a macro played blind does harm.

With this folder on PYTHONPATH, each is an environment such as `chance_tasks:Tightrope`.
"""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

Step = tuple[Any, float, bool, bool, dict[str, Any]]


class Tightrope(gym.Env[Any, Any]):
    """40 steps. Each shows which of four actions is safe and pays; any other ends the episode."""

    observation_space = spaces.Discrete(4)
    action_space = spaces.Discrete(4)

    def __init__(self, pay: float = 1.0) -> None:
        self._pay = pay

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._steps, self._safe = 0, int(self.np_random.integers(4))
        return self._safe, {}

    def step(self, action: int) -> Step:
        fell = action != self._safe
        self._steps, self._safe = self._steps + 1, int(self.np_random.integers(4))
        return self._safe, 0.0 if fell else self._pay, fell or self._steps == 40, False, {}


class GustyCatch(gym.Env[Any, Any]):
    """Ten balls fall in turn through seven rows, and gusts blow them across five columns.

    The paddle goes left, stays or goes right. A catch pays 1 and a miss costs 1.
    """

    observation_space = spaces.MultiDiscrete([7, 5, 5])  # the ball's row and column, the paddle
    action_space = spaces.Discrete(3)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._balls, self._row, self._paddle = 0, 0, 2
        self._column = int(self.np_random.integers(5))
        return self._observation(), {}

    def step(self, action: int) -> Step:
        self._paddle = min(max(self._paddle + int(action) - 1, 0), 4)
        self._row, reward = self._row + 1, 0.0
        if self._row == 7:
            reward = 1.0 if self._column == self._paddle else -1.0
            self._balls, self._row = self._balls + 1, 0
            self._column = int(self.np_random.integers(5))
        else:
            gust = int(self.np_random.choice([-1, 0, 1], p=[0.25, 0.5, 0.25]))
            self._column = min(max(self._column + gust, 0), 4)
        return self._observation(), reward, False, self._balls == 10, {}

    def _observation(self) -> Any:
        return np.array([self._row, self._column, self._paddle])


class Restock(gym.Env[Any, Any]):
    """A shop orders 0 to 4 items on each of 50 days, for a shelf of 10 and a Poisson demand of 2.

    An item costs 20, sells for 50, and costs 3 for each night on the shelf. A delivery costs 15.
    """

    observation_space = spaces.Discrete(11)
    action_space = spaces.Discrete(5)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._day = self._stock = 0
        return self._stock, {}

    def step(self, action: int) -> Step:
        shelf = min(self._stock + int(action), 10)
        sold = min(shelf, int(self.np_random.poisson(2)))
        self._day, self._stock = self._day + 1, shelf - sold
        profit = 50 * sold - 20 * action - 3 * self._stock - 15 * (action > 0)
        return self._stock, float(profit), False, self._day == 50, {}


class Gamble(gym.Env[Any, Any]):
    """A fork, then four steps on. One way always pays 0.5; the other pays 1, one time in four.

    No state comes twice in an episode, so only the pay shows the chance.
    """

    observation_space = spaces.Discrete(11)
    action_space = spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._place = 0
        return 0, {}

    def step(self, action: int) -> Step:
        self._place += 2 if self._place else 1 + action
        pay = {9: 0.5, 10: float(self.np_random.random() < 0.25)}
        return self._place, pay.get(self._place, 0.0), self._place in pay, False, {}
