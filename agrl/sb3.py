"""Hindsight Action Replay for Stable-Baselines3's DQN."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import grammar
from agrl.errors import InputError, naming_the_extra

with naming_the_extra():
    from gymnasium import spaces
    from stable_baselines3.common.buffers import ReplayBuffer
    from stable_baselines3.common.type_aliases import ReplayBufferSamples
    from stable_baselines3.common.vec_env import VecNormalize

__all__ = ["HindsightReplayBuffer"]


class _Step(NamedTuple):
    before: NDArray[Any]
    action: int
    reward: float
    after: NDArray[Any]


class HindsightReplayBuffer(ReplayBuffer):
    """For DQN on `agrl.MacroActionWrapper(env, macros, gamma, record_steps=True)`.

    It stores a row for every primitive and macro within a move, with the discounted reward and
    the discount of the row's own length. The wrapper's `gamma` is the one that counts, and
    `buffer_size` counts rows.

    A macro that several moves spell gets no row from them. Between moves the agent reacts to what
    it sees, which the macro cannot do, so those rows would overrate it.
    """

    def __init__(
        self,
        buffer_size: int,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        device: Any = "auto",
        n_envs: int = 1,
        optimize_memory_usage: bool = False,
    ) -> None:
        if optimize_memory_usage:
            raise InputError("rows overlap in time, so optimize_memory_usage must be False")
        if isinstance(observation_space, spaces.Dict):
            raise InputError("Dict observations need FlattenObservation inside the wrapper")
        # Environments give different numbers of rows, so all of them share one column.
        super().__init__(buffer_size, observation_space, action_space, device, n_envs=1)
        self._discounts = np.zeros((self.buffer_size, 1), np.float32)

    def add(
        self,
        obs: NDArray[Any],
        next_obs: NDArray[Any],
        action: NDArray[Any],
        reward: NDArray[Any],
        done: NDArray[Any],
        infos: list[dict[str, Any]],
    ) -> None:
        for env, info in enumerate(infos):
            if "steps" not in info:
                raise InputError("wrap each environment in MacroActionWrapper(record_steps=True)")
            if not info["steps"]:
                continue
            ended = bool(done[env])
            steps = _played(info["steps"], obs[env], next_obs[env], float(reward[env]), ended)
            terminated = ended and not info.get("TimeLimit.truncated", False)
            action_set, gamma = info["steps"].action_set, info["steps"].gamma
            # The move as chosen, and not as far as it got, so that macros learn of their falls.
            planned = action_set[int(action[env].item())]
            rows = grammar.hindsight(action_set, planned, np.zeros(len(planned)))
            for start, length, move in zip(rows.start, rows.length, rows.action, strict=True):
                if span := steps[start : start + length]:
                    earned = sum(gamma**t * step.reward for t, step in enumerate(span))
                    is_last = terminated and start + length >= len(steps)
                    self._add_row(span, move, earned, 0.0 if is_last else gamma ** len(span))

    def _add_row(self, span: list[_Step], move: int, reward: float, discount: float) -> None:
        self._discounts[self.pos] = discount
        row = (span[0].before, span[-1].after, move, reward, discount == 0)
        before, after, action, rewards, done = (np.array([value]) for value in row)
        super().add(before, after, action, rewards, done, [{}])

    def _get_samples(
        self, batch_inds: NDArray[Any], env: VecNormalize | None = None
    ) -> ReplayBufferSamples:
        samples = super()._get_samples(batch_inds, env)
        return samples._replace(discounts=self.to_torch(self._discounts[batch_inds]))


def _played(
    steps: Any, before: NDArray[Any], after: NDArray[Any], reward: float, ended: bool
) -> list[_Step]:
    """The wrapper's steps, with observations in the form that DQN stores."""
    seen = [np.asarray(step.observation, after.dtype) for step in steps]
    if seen[-1].ndim == 3 and seen[-1].shape != after.shape:
        seen = [image.transpose(2, 0, 1) for image in seen]  # SB3 puts channels first
    # VecNormalize hands on raw values, but for an episode's last, which it clips and scales back.
    agrees = seen[-1].shape == after.shape and (ended or np.array_equal(seen[-1], after))
    total = sum(step.reward for step in steps)
    if not (agrees and math.isclose(total, reward, rel_tol=1e-5)):
        raise InputError(
            "a wrapper outside MacroActionWrapper changes observations or rewards, so the steps "
            "within a macro are not what DQN sees; move that wrapper inside"
        )
    return [
        _Step(previous, step.action, step.reward, observation)
        for previous, step, observation in zip([np.array(before), *seen], steps, seen, strict=False)
    ]
