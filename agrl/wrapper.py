"""Macro-actions for any agent, as a gymnasium wrapper."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from agrl.envs.actions import Macro, Mask
from agrl.envs.inspection import Env, MaskReader, actions_of, as_reward, wrappers_of
from agrl.errors import InputError, check_fraction


class _StepFields(NamedTuple):
    action: int
    reward: float
    observation: Any


class Step(_StepFields):
    """One primitive step, with the observation that followed it. `info` is not unpacked."""

    info: dict[str, Any]


class Steps(list[Step]):
    """The steps of one move, with what a replay buffer needs to find other moves in them."""

    action_set: list[Macro]
    gamma: float


class MacroActionWrapper(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Adds macros to an environment with discrete actions.

    An action is an index into `action_set`, which holds the primitives and then the macros. A
    macro stops at the end of the episode, or before an action that the environment's mask forbids.
    Its reward is the plain sum of its steps' rewards.

    `info` has what the steps put there, with the latest value of each key, and:

    - `duration`: the number of steps taken;
    - `discounted_reward`: their rewards, discounted by `gamma`;
    - `discount`: `gamma ** duration`, or 0 if the episode terminated;
    - `action_mask`, if the environment has one: an entry for each move;
    - `steps`, with `record_steps=True`: an `(action, reward, observation)` for each.
    """

    def __init__(
        self,
        env: Env,
        macros: Iterable[Sequence[Any]],
        gamma: float = 0.99,
        record_steps: bool = False,
    ) -> None:
        if not isinstance(env, gym.Env):
            raise InputError(
                f"expected one gymnasium environment, not {env!r}; "
                "for a vector environment, wrap each environment inside it"
            )
        self._actions = actions_of(env)
        self._gamma = check_fraction("gamma", gamma)
        self._record_steps = bool(record_steps)
        macros = self._actions.check_macros(macros)
        gym.utils.RecordConstructorArgs.__init__(
            self, macros=macros, gamma=self._gamma, record_steps=self._record_steps
        )
        gym.Wrapper.__init__(self, env)
        self.action_set: list[Macro] = [*((value,) for value in self._actions.values), *macros]
        self.action_space = gym.spaces.Discrete(len(self.action_set))
        self._first_primitives = [move[0] - self._actions.first for move in self.action_set]
        self._autoresets = wrappers_of(env, gym.wrappers.Autoreset)
        self._read_mask = MaskReader(env)
        self._mask: Mask | None = None
        self._has_mask = False

    def get_action_meanings(self) -> list[str]:
        return [self._actions.spell(move) for move in self.action_set]

    def action_masks(self) -> Mask:
        """For each move, whether its first action is allowed now."""
        if self._mask is None:
            return np.ones(len(self.action_set), bool)
        return self._mask[self._first_primitives]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._note_mask(info, observation)
        return observation, self._with_own_mask(info)

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if action not in range(len(self.action_set)):
            raise InputError(
                f"the action must index action_set, from 0 to {len(self.action_set) - 1}, "
                f"not {action!r}"
            )
        steps = Steps()
        steps.action_set, steps.gamma = self.action_set, self._gamma
        if any(wrapper.autoreset for wrapper in self._autoresets):
            # Autoreset spends this call on starting the next episode, and plays nothing.
            observation, _, _, _, info = self.env.step(self._actions.for_env(0))
            self._note_mask(info, observation)
            return observation, 0.0, False, False, self._summary(info, steps, terminated=False)

        gathered: dict[str, Any] = {}
        for value in self.action_set[int(action)]:
            primitive = value - self._actions.first
            if steps and self._mask is not None and not self._mask[primitive]:
                break
            observation, reward, terminated, truncated, info = self.env.step(
                self._actions.for_env(primitive)
            )
            self._note_mask(info, observation)
            gathered |= info
            steps.append(self._record(value, as_reward(reward), observation, info))
            if terminated or truncated:
                break
        total = sum(step.reward for step in steps)
        return observation, total, terminated, truncated, self._summary(gathered, steps, terminated)

    def _record(self, value: int, reward: float, observation: Any, info: dict[str, Any]) -> Step:
        # An environment may write its next observation into the same array.
        step = Step(value, reward, deepcopy(observation) if self._record_steps else None)
        step.info = dict(info)
        return step

    def _summary(self, info: dict[str, Any], steps: Steps, terminated: bool) -> dict[str, Any]:
        discounted = sum((self._gamma**t * step.reward for t, step in enumerate(steps)), 0.0)
        info = self._with_own_mask(info) | {
            "duration": len(steps),
            "discounted_reward": discounted,
            "discount": 0.0 if terminated else self._gamma ** len(steps),
        }
        return info | {"steps": steps} if self._record_steps else info

    def _note_mask(self, info: dict[str, Any], observation: Any) -> None:
        given = self._read_mask(info, observation)
        self._has_mask |= given is not None
        self._mask = self._actions.mask(given)

    def _with_own_mask(self, info: dict[str, Any]) -> dict[str, Any]:
        # int8 is the type that `action_space.sample(mask)` asks for.
        return (
            info | {"action_mask": self.action_masks().astype(np.int8)} if self._has_mask else info
        )
