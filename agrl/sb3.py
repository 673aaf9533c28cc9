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

    It stores a row for every primitive and macro that the steps played amount to, whichever moves
    were chosen, with the discounted reward and the discount of the row's own length. The wrapper's
    `gamma` is the one that counts, and `buffer_size` counts rows.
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
        self._recent: dict[int, list[_Step]] = {}  # by environment: where a macro may have begun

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
            new = _played(info["steps"], obs[env], next_obs[env], float(reward[env]))
            terminated = bool(done[env]) and not info.get("TimeLimit.truncated", False)
            self._add_move(env, int(action[env].item()), new, terminated, info)
            if done[env]:
                self._recent.pop(env)

    def reset(self) -> None:
        super().reset()
        self._recent.clear()

    def _add_move(
        self, env: int, move: int, new: list[_Step], terminated: bool, info: dict[str, Any]
    ) -> None:
        action_set, gamma = info["steps"].action_set, info["steps"].gamma
        earlier = self._recent.get(env, [])
        if earlier and not np.array_equal(earlier[-1].after, new[0].before):
            earlier = []  # the caller has reset the environment
        steps = earlier + new
        rows = grammar.hindsight(
            action_set,
            [step.action for step in steps],
            [step.reward for step in steps],
            terminated=[False] * (len(steps) - 1) + [terminated],
            gamma=gamma,
        )
        ends = rows.start + rows.length
        for row in np.flatnonzero(ends > len(earlier)):
            span = steps[rows.start[row] : ends[row]]
            self._add_row(span, rows.action[row], rows.reward[row], rows.discount[row])
        if len(new) < len(action_set[move]):  # it matches nothing, but its outcome must be learned
            discount = 0.0 if terminated else gamma ** len(new)
            self._add_row(new, move, info["discounted_reward"], discount)
        self._recent[env] = steps[-max(map(len, action_set)) :]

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


def _played(steps: Any, before: NDArray[Any], after: NDArray[Any], reward: float) -> list[_Step]:
    """The wrapper's steps, with observations in the form that DQN sees."""
    seen = [np.asarray(step.observation, after.dtype) for step in steps]
    if seen[-1].ndim == 3 and not np.array_equal(seen[-1], after):
        seen = [image.transpose(2, 0, 1) for image in seen]  # SB3 puts channels first
    total = sum(step.reward for step in steps)
    if not (np.array_equal(seen[-1], after) and math.isclose(total, reward, rel_tol=1e-5)):
        raise InputError(
            "a wrapper outside MacroActionWrapper changes observations or rewards, so the steps "
            "within a macro are not what DQN sees; move that wrapper inside"
        )
    return [
        _Step(previous, step.action, step.reward, observation)
        for previous, step, observation in zip([np.array(before), *seen], steps, seen, strict=False)
    ]
