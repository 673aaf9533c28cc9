"""An environment as the agent sees it, which can be brought back to any step."""

import zlib
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from agrl.envs.atari import LIFE_LOST, Atari
from agrl.envs.controls import Controls
from agrl.envs.observations import Encoder
from agrl.errors import RunError

_RESET = -1
_MAX_REWARD = float(np.finfo(np.float32).max)
# Seeding reloads an Atari cartridge, which costs as much as hundreds of steps. So Atari
# episodes share a seed until the tape that leads from it to the present is this long.
_TAPE_LENGTH = 5_000


class Outcome(NamedTuple):
    reward: float
    terminal: bool  # nothing to bootstrap from: the episode has ended, or a life is lost


class Game:
    """Plays primitives by index and holds the current state.

    Environments cannot be copied reliably, so a snapshot is a seed and a tape of all that has been
    played since, with a checksum that tells whether playing it again led to the same place.
    """

    def __init__(self, env: gym.Env[Any, Any], encoder: Encoder, rng: np.random.Generator) -> None:
        self.env = env
        self.state: NDArray[Any] = np.zeros(encoder.state_shape, encoder.dtype)
        self.over = True
        self.terminated = False  # over by the rules of the game, and not by a time limit
        self.score = 0.0
        self.length = 0
        self._encoder = encoder
        self._actions = Controls.of(env).actions
        self._rng = rng
        self._seed = 0
        self._tape: list[int] = []
        self._checksum = 0

    def reset(self) -> None:
        if not (isinstance(self.env, Atari) and 0 < len(self._tape) < _TAPE_LENGTH):
            self._seed, self._tape, self._checksum = int(self._rng.integers(2**31)), [], 0
        self._reset()

    def step(self, primitive: int) -> Outcome:
        observation, reward, terminated, truncated, info = self.env.step(self._actions[primitive])
        reward = float(reward)
        if not abs(reward) <= _MAX_REWARD:
            raise RunError(
                f"the environment gave the reward {reward}; rewards must be finite as float32"
            )
        self.over, self.terminated = bool(terminated or truncated), bool(terminated)
        self.score += reward
        self.length += 1
        self._observe(primitive, observation)
        return Outcome(reward, bool(terminated or info.get(LIFE_LOST)))

    def snapshot(self) -> dict[str, Any]:
        return {
            "rng": self._rng.bit_generator.state,
            "seed": self._seed,
            "tape": np.array(self._tape, np.int32),
            "checksum": self._checksum,
        }

    def restore(self, snapshot: dict[str, Any]) -> bool:
        """Play the tape again. If that leads elsewhere, end the episode and return False."""
        self._rng.bit_generator.state = snapshot["rng"]
        self._seed, self._tape, self._checksum = snapshot["seed"], [], 0
        tape = snapshot["tape"].tolist()
        try:
            self._play(tape)
        except Exception as error:  # an environment may raise anything
            raise RunError(
                f"the environment failed as its recent steps were played again "
                f"({type(error).__name__}: {error}). The checkpoint is kept; mend that and resume"
            ) from error
        if self._checksum == snapshot["checksum"]:
            return True
        self.over, self._tape = True, []
        return False

    def _play(self, tape: list[int]) -> None:
        for entry in tape:
            if entry == _RESET:
                self._reset()
            elif self.over:
                break
            else:
                self.step(entry)

    def _reset(self) -> None:
        observation, _ = self.env.reset(seed=None if self._tape else self._seed)
        self.over, self.terminated, self.score, self.length = False, False, 0.0, 0
        self._observe(_RESET, observation)

    def _observe(self, entry: int, observation: Any) -> None:
        self.state = self._encoder.state(observation)
        self._tape.append(entry)
        self._checksum = zlib.crc32(self.state.data, self._checksum)
        self._checksum = zlib.crc32(f"{self.score} {self.over}".encode(), self._checksum)
