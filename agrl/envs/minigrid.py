"""MiniGrid and BabyAI, with their observations left as they are."""

import io
from contextlib import redirect_stdout
from typing import Any

import gymnasium as gym
from minigrid.core.actions import Actions
from minigrid.core.constants import COLOR_TO_IDX, OBJECT_TO_IDX, STATE_TO_IDX
from minigrid.wrappers import RGBImgObsWrapper, RGBImgPartialObsWrapper

from agrl.envs.inspection import as_reward, layers

_DRAWERS = (RGBImgObsWrapper, RGBImgPartialObsWrapper, gym.wrappers.AddRenderObservation)


class MiniGrid(gym.Wrapper[Any, Any, Any, Any]):
    """Adds the actions' names, `info["is_success"]`, and what the numbers in the view mean."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        own_spaces: Any = env.unwrapped.observation_space
        sizes = (len(OBJECT_TO_IDX), len(COLOR_TO_IDX), len(STATE_TO_IDX))
        self.category_grid = (own_spaces["image"], sizes)
        self.bytes_are_categories = not any(isinstance(each, _DRAWERS) for each in layers(env))
        # Wrappers may shape rewards, so success is judged where the reward is first given.
        self._succeeded, self._own_step = False, env.unwrapped.step
        env.unwrapped.step = self._judged_step  # type: ignore[method-assign]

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
        return observation, reward, terminated, truncated, {"is_success": self._succeeded} | info

    def _judged_step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self._own_step(action)
        self._succeeded = terminated and as_reward(reward) > 0
        return observation, reward, terminated, truncated, info
