"""MiniGrid and BabyAI, with their observations left as they are."""

import io
from contextlib import redirect_stdout
from typing import Any

import gymnasium as gym
from minigrid.core.actions import Actions
from minigrid.core.constants import COLOR_TO_IDX, OBJECT_TO_IDX, STATE_TO_IDX


class MiniGrid(gym.Wrapper[Any, Any, Any, Any]):
    """Adds the actions' names, `info["is_success"]`, and what the numbers in the view mean."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        own_spaces: Any = env.unwrapped.observation_space
        sizes = (len(OBJECT_TO_IDX), len(COLOR_TO_IDX), len(STATE_TO_IDX))
        self.category_grid = (own_spaces["image"], sizes)

    def get_action_meanings(self) -> list[str]:
        if self.env.has_wrapper_attr("get_action_meanings"):
            return list(self.env.get_wrapper_attr("get_action_meanings")())
        return [action.name for action in Actions]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        with redirect_stdout(io.StringIO()):  # BabyAI prints each level that it rejects
            return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        info = {"is_success": terminated and float(reward) > 0} | info
        return observation, reward, terminated, truncated, info
