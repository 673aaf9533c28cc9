"""The Towers of Hanoi, as in section 4 of the paper."""

from itertools import permutations
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from agrl.errors import InputError, check_count

_RODS = 3
_MOVES = tuple(permutations(range(_RODS), 2))  # the paper's a to f, in order
_REWARD = 100.0
_SOLUTIONS_PER_EPISODE = 50
_BLUE = (40, 90, 190)


class Hanoi(gym.Env[NDArray[np.int64], Any]):
    """Move every disk from the first rod to the last, for a reward of 100.

    The observation is the rod of each disk, smallest first. An illegal move changes nothing.
    An episode is truncated after 50 times the moves of the shortest solution.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, disks: int = 3, render_mode: str | None = None) -> None:
        disks = check_count("disks", disks, least=1)
        self.observation_space = gym.spaces.MultiDiscrete([_RODS] * disks)
        self.action_space = gym.spaces.Discrete(len(_MOVES))
        self.render_mode = render_mode
        self._rods = [0] * disks
        self._max_moves = _SOLUTIONS_PER_EPISODE * (2**disks - 1)
        self._moves = 0

    def get_action_meanings(self) -> list[str]:
        return [f"{source + 1}>{target + 1}" for source, target in _MOVES]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.int64], dict[str, Any]]:
        super().reset(seed=seed)
        self._rods = [0] * len(self._rods)
        self._moves = 0
        return np.array(self._rods, np.int64), {}

    def step(self, action: int) -> tuple[NDArray[np.int64], float, bool, bool, dict[str, Any]]:
        if not 0 <= action < len(_MOVES):
            raise InputError(f"the action must be from 0 to {len(_MOVES) - 1}, not {action!r}")
        source, target = _MOVES[action]
        if self._top(source) < self._top(target):
            self._rods[self._top(source)] = target
        self._moves += 1
        solved = all(rod == _RODS - 1 for rod in self._rods)
        truncated = not solved and self._moves >= self._max_moves
        return np.array(self._rods, np.int64), _REWARD * solved, solved, truncated, {}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        disks, unit = len(self._rods), 10
        rod_width = 2 * (disks + 2) * unit
        image = np.full(((disks + 2) * unit, _RODS * rod_width, 3), 240, np.uint8)
        for rod in range(_RODS):
            centre, bottom = rod * rod_width + rod_width // 2, len(image)
            image[unit:, centre - 1 : centre + 1] = 90
            for disk in reversed(range(disks)):
                if self._rods[disk] == rod:
                    radius = (disk + 1) * unit
                    image[bottom - unit + 1 : bottom, centre - radius : centre + radius] = _BLUE
                    bottom -= unit
        return image

    def _top(self, rod: int) -> int:
        """The smallest disk on a rod. An empty rod counts as larger than any."""
        return self._rods.index(rod) if rod in self._rods else len(self._rods)
