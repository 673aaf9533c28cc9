"""The running episode, as the agent sees it. It can be saved and brought back at any step."""

import random
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from gymnasium.wrappers import RecordEpisodeStatistics
from numpy.typing import NDArray

from agrl.envs.actions import Mask
from agrl.envs.inspection import Env, MaskReader, actions_of, as_reward, wrappers_of
from agrl.envs.normalisers import Normalisers
from agrl.envs.observations import Encoder
from agrl.errors import InputError, RunError, blame_environment

_RESET = -1
# Seeding reloads an Atari cartridge, which costs as much as hundreds of steps. So its episodes
# share one seed until this many steps have been played from it.
_STEPS_PER_SLOW_SEED = 5_000


class Outcome(NamedTuple):
    reward: float
    terminal: bool  # nothing to bootstrap from: the episode has ended, or a life is lost


class Episode:
    """Plays primitives, and holds the present state, mask and score.

    Environments cannot be copied reliably. So what is saved is the last seed and the history of
    play since, with a checksum that tells whether playing it again led to the same place.
    """

    def __init__(
        self, env: Env, encoder: Encoder, rng: np.random.Generator, follow_masks: bool = True
    ) -> None:
        self.env = env
        self.state: NDArray[Any] = np.zeros(encoder.state_shape, encoder.dtype)
        self.mask: Mask | None = None
        self.over = True
        self.terminated = False  # over by the environment's rules, and not by a time limit
        self.success: bool | None = None  # None where the environment does not say
        self.length = 0
        self._reward_sum = self._recorded_at_reset = 0.0
        self._paid_at: int | None = None  # the first step with a positive reward
        self._encoder = encoder
        self._actions = actions_of(env)
        self._read_mask = MaskReader(env) if follow_masks else lambda info, observation: None
        self._recorders = wrappers_of(env, RecordEpisodeStatistics)
        self._normalisers = Normalisers(env)
        self._rng = rng
        self._history: list[int] = []
        self._start_history(seed=0)

    @property
    def score(self) -> float:
        """The return so far. The innermost recorder sees rewards before wrappers scale them."""
        return self._recorded() - self._recorded_at_reset if self._recorders else self._reward_sum

    @property
    def succeeded(self) -> bool:
        """Where the environment does not say, a success ends with its only positive reward."""
        if self.success is not None:
            return self.over and self.success
        return self.terminated and self._paid_at == self.length

    def reset(self) -> None:
        seeding_is_slow = getattr(self.env, "seeding_is_slow", False)
        if not (seeding_is_slow and 0 < len(self._history) < _STEPS_PER_SLOW_SEED):
            self._start_history(int(self._rng.integers(2**31)))
        self._reset()

    def step(self, primitive: int) -> Outcome:
        self.length += 1
        try:
            action = self._actions.for_env(primitive)
            observation, reward, terminated, truncated, info = self.env.step(action)
        except Exception as error:
            blame_environment(error, self._place)
            raise
        try:
            reward = as_reward(reward)
        except InputError as error:
            raise InputError(f"{self._place}, {error}") from None
        self.over, self.terminated = bool(terminated or truncated), bool(terminated)
        self._reward_sum += reward
        if reward > 0 and self._paid_at is None:
            self._paid_at = self.length
        if "is_success" in info:
            self.success = bool(info["is_success"])
        self._observe(primitive, observation, info)
        return Outcome(reward, bool(terminated or info.get("life_lost")))

    def state_dict(self) -> dict[str, Any]:
        return {
            "rng": self._rng.bit_generator.state,
            "seed": self._seed,
            "normalisers": self._normalisers_at_seed,
            "history": np.array(self._history, np.int32),
            "checksum": self._checksum,
        }

    def load_state_dict(self, state: dict[str, Any]) -> bool:
        """Play the history again. If that leads elsewhere, end the episode and return False."""
        self._rng.bit_generator.state = state["rng"]
        self._normalisers.load_state_dict(state["normalisers"])
        self._start_history(state["seed"])
        history = state["history"].tolist()
        try:
            self._play(history)
        except Exception as error:  # an environment may raise anything
            raise RunError(
                f"the environment failed as its recent steps were played again "
                f"({type(error).__name__}: {error}). The checkpoint is kept; mend that and resume"
            ) from error
        if self._checksum == state["checksum"]:
            return True
        self.over, self._history = True, []
        return False

    @property
    def _place(self) -> str:
        return f"at step {self.length:,} of an episode" if self.length else "at a reset"

    def _start_history(self, seed: int) -> None:
        self._seed, self._checksum = seed, 0
        self._history = []
        self._normalisers_at_seed = self._normalisers.state_dict()

    def _play(self, history: list[int]) -> None:
        for entry in history:
            if entry == _RESET:
                self._reset()
            elif self.over or (self.mask is not None and not self.mask[entry]):
                break
            else:
                self.step(entry)

    def _reset(self) -> None:
        self.over = self.terminated = False
        self.success, self.length, self._reward_sum, self._paid_at = None, 0, 0.0, None
        self._observe(_RESET, *reset(self.env, None if self._history else self._seed))
        # Not 0 where an outer wrapper makes an episode of each life.
        self._recorded_at_reset = self._recorded()

    def _recorded(self) -> float:
        return float(np.sum(self._recorders[-1].episode_returns)) if self._recorders else 0.0

    def _observe(self, entry: int, observation: Any, info: dict[str, Any]) -> None:
        try:
            self.state = self._encoder.state(observation)
            view = observation if self._encoder.layout.has_mask else None
            self.mask = None if self.terminated else self._actions.mask(self._read_mask(info, view))
        except InputError as error:
            raise InputError(f"{self._place}, {error}") from None
        if self.mask is not None and not self.mask.any():
            if not self.over:
                raise InputError(f"{self._place}, the mask allows nothing; end the episode")
            self.mask = None
        self._history.append(entry)
        self._checksum = zlib.crc32(self.state.data, self._checksum)
        self._checksum = zlib.crc32(f"{self._reward_sum} {self.over}".encode(), self._checksum)


def reset(env: Env, seed: int | None) -> tuple[Any, dict[str, Any]]:
    """A seed also goes to the global generators, which some environments draw from."""
    if seed is not None:
        _seed_global_generators(seed)
    try:
        observation, info = env.reset(seed=seed)
    except Exception as error:
        blame_environment(error, "at a reset")
        raise
    return observation, info


@contextmanager
def seeded_global_generators(seed: int) -> Iterator[None]:
    """The caller gets them back as they were."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    _seed_global_generators(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


def _seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
