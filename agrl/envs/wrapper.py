"""Macro-actions for any agent, as a gymnasium wrapper."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import gymnasium as gym

from agrl.checks import check_fraction
from agrl.errors import InputError
from agrl.macros.action_set import ActionSet, Macro, check_macros


class Step(NamedTuple):
    """One primitive step, with the observation that followed it."""

    action: int
    reward: float
    observation: Any


class MacroActionWrapper(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Adds macros to an environment with discrete actions.

    An action is an index into `action_set`, which holds the primitives and then the macros. A
    macro stops at the end of the episode, and its reward is the plain sum of its steps' rewards.

    `info` is that of the last step, with:

    - `duration`: the number of steps taken;
    - `discounted_reward`: their rewards, discounted by `gamma`;
    - `discount`: `gamma ** duration`, or 0 if the episode terminated;
    - `steps`, with `record_steps=True`: an `(action, reward, observation)` for each.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        macros: Iterable[Sequence[int]],
        gamma: float = 0.99,
        record_steps: bool = False,
    ) -> None:
        if not isinstance(env, gym.Env):
            raise InputError(
                f"expected one gymnasium environment, not {env!r}; "
                "for a vector environment, wrap each environment inside it"
            )
        space = env.action_space
        if not isinstance(space, gym.spaces.Discrete):
            raise InputError(f"macros need a Discrete action space, not {space}")
        actions = range(int(space.start), int(space.start + space.n))
        macros = check_macros(macros, actions)
        gym.utils.RecordConstructorArgs.__init__(
            self, macros=macros, gamma=gamma, record_steps=record_steps
        )
        gym.Wrapper.__init__(self, env)
        self.action_set: list[Macro] = list(ActionSet(actions, macros))
        self.action_space = gym.spaces.Discrete(len(self.action_set))
        self._gamma = check_fraction("gamma", gamma)
        self._record_steps = record_steps

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if action not in range(len(self.action_set)):
            raise InputError(
                f"the action must index action_set, from 0 to {len(self.action_set) - 1}, "
                f"not {action!r}"
            )
        total = discounted = 0.0
        duration, steps = 0, []
        for primitive in self.action_set[int(action)]:
            observation, reward, terminated, truncated, info = self.env.step(primitive)
            total += float(reward)
            discounted += self._gamma**duration * float(reward)
            duration += 1
            if self._record_steps:
                # An environment may write its next observation into the same array.
                steps.append(Step(primitive, float(reward), deepcopy(observation)))
            if terminated or truncated:
                break
        info = info | {
            "duration": duration,
            "discounted_reward": discounted,
            "discount": 0.0 if terminated else self._gamma**duration,
        }
        if self._record_steps:
            info["steps"] = steps
        return observation, total, terminated, truncated, info
