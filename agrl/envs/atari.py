"""Atari games with the usual preprocessing."""

from typing import Any

import ale_py
import cv2
import gymnasium as gym
import numpy as np
from ale_py import roms
from ale_py.env import AtariEnv
from numpy.typing import NDArray

from agrl.config.settings import AtariSettings
from agrl.errors import InputError

STACK = 4

ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)  # no banner


def buttons_of(game: str, full_action_space: bool) -> list[str]:
    """Their names, for a ROM such as `ms_pacman`."""
    if game not in roms.get_all_rom_ids():
        raise InputError(f"this version of ale-py has no game {game!r}")
    return AtariEnv(game, full_action_space=full_action_space).get_action_meanings()


class Atari(gym.Wrapper[NDArray[np.uint8], int, NDArray[np.uint8], int]):
    """No-op starts, a frame skip, and either the last four screens or the console's memory.

    The screens are those of gymnasium's `AtariPreprocessing` and `FrameStackObservation`, but
    only the two frames that are pooled are fetched, and an episode's last screen is fresh.
    `env` must step one frame at a time. `info["life_lost"]` marks the step that cost a life.
    """

    seeding_is_slow = True

    def __init__(
        self, env: gym.Env[Any, Any], settings: AtariSettings, screen_size: int | None
    ) -> None:
        super().__init__(env)
        assert isinstance(env.unwrapped, AtariEnv)
        self.frame_skip = settings.frame_skip
        self.stacks_screens = screen_size is not None
        self._ale = env.unwrapped.ale
        self._has_noop = env.unwrapped.get_action_meanings()[0] == "NOOP"
        self.noop_max = settings.noop_max
        self._max_pool = settings.max_pool
        self._lives = 0
        self._raw = np.zeros((2, *self._ale.getScreenDims()), np.uint8)
        self._stack = np.zeros((STACK, screen_size or 0, screen_size or 0), np.uint8)
        if self.stacks_screens:
            self.observation_space = gym.spaces.Box(0, 255, self._stack.shape, np.uint8)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.uint8], dict[str, Any]]:
        self.env.reset(seed=seed, options=options)
        for _ in range(self.np_random.integers(1, self.noop_max + 1) if self.noop_max else 0):
            if self._wait_a_frame():
                self.env.reset(options=options)
        memory = self._ale.getRAM()
        info = {
            "lives": self._ale.lives(),
            "episode_frame_number": self._ale.getEpisodeFrameNumber(),
        }
        self._lives = info["lives"]
        if not self.stacks_screens:
            return memory, info
        self._stack = np.stack([self._screen(pooled=False)] * STACK)
        return self._stack, info

    def step(self, action: int) -> tuple[NDArray[np.uint8], float, bool, bool, dict[str, Any]]:
        total, pooled = 0.0, False
        for frames_left in reversed(range(self.frame_skip)):
            memory, reward, terminated, truncated, info = self.env.step(action)
            total += float(reward)
            if terminated or truncated:
                break
            if frames_left == 1 and self.stacks_screens and self._max_pool:
                self._ale.getScreenGrayscale(self._raw[1])
                pooled = True
        info["life_lost"] = info["lives"] < self._lives
        self._lives = info["lives"]
        if not self.stacks_screens:
            return memory, total, terminated, truncated, info
        self._stack = np.concatenate([self._stack[1:], self._screen(pooled)[np.newaxis]])
        return self._stack, total, terminated, truncated, info

    def _wait_a_frame(self) -> bool:
        """Press nothing, and say whether that ended the episode."""
        if self._has_noop:
            return any(self.env.step(0)[2:4])
        self._ale.act(ale_py.Action.NOOP)
        return self._ale.game_over()

    def _screen(self, pooled: bool) -> NDArray[Any]:
        latest, previous = self._raw
        self._ale.getScreenGrayscale(latest)
        if pooled:
            np.maximum(latest, previous, out=latest)
        return np.asarray(cv2.resize(latest, self._stack.shape[1:], interpolation=cv2.INTER_AREA))
