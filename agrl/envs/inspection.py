"""What an environment, or any wrapper around it, says of itself."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np

from agrl.envs.actions import Actions
from agrl.errors import InputError

Env = gym.Env[Any, Any]
_Wrapper = TypeVar("_Wrapper")

MAX_COMBINATIONS = 1_024  # each is an output of the network, and a queue in replay


def layers(env: Env) -> Iterator[Env]:
    """The wrappers from the outside in, and then the environment."""
    yield env
    if isinstance(env, gym.Wrapper):
        yield from layers(env.env)


def wrappers_of(env: Env, kind: type[_Wrapper]) -> list[_Wrapper]:
    return [layer for layer in layers(env) if isinstance(layer, kind)]


def attribute(env: Env, name: str, default: Any = None) -> Any:
    return env.get_wrapper_attr(name) if env.has_wrapper_attr(name) else default


def actions_of(env: Env) -> Actions:
    space = env.action_space
    frame_skip = skip if isinstance(skip := attribute(env, "frame_skip"), int) else None
    meanings = attribute(env, "get_action_meanings", list)()

    def named(fallback: list[str]) -> tuple[str, ...]:
        # With another count, a wrapper has changed the actions that the meanings describe.
        return tuple(map(str, meanings if len(meanings) == len(fallback) else fallback))

    if isinstance(space, gym.spaces.Discrete):
        first = int(space.start)
        return Actions(named([str(first + i) for i in range(space.n)]), first, frame_skip)
    if not isinstance(space, gym.spaces.MultiDiscrete):
        raise InputError(
            f"the action space is {space}, and agrl needs a Discrete one or a MultiDiscrete one; "
            "wrap the environment to discretise it"
        )
    choices = tuple(zip(np.ravel(space.start).tolist(), np.ravel(space.nvec).tolist(), strict=True))
    if (count := math.prod(size for _, size in choices)) > MAX_COMBINATIONS:
        raise InputError(
            f"the action space {space} has {count:,} combinations, and agrl flattens at most "
            f"{MAX_COMBINATIONS:,}; wrap the environment to offer fewer"
        )
    combinations = product(*(range(start, start + size) for start, size in choices))
    names = named([",".join(map(str, combination)) for combination in combinations])
    return Actions(names, 0, frame_skip, choices, space.shape)


class MaskReader:
    """Finds an environment's action mask, by sb3-contrib's convention or by gymnasium's."""

    def __init__(self, env: Env) -> None:
        self._method = attribute(env, "action_masks")

    def __call__(self, info: dict[str, Any]) -> Any:
        return self._method() if callable(self._method) else info.get("action_mask")


def stated_frame_limit(env: Env) -> int | None:
    """The frames after which the environment says that it truncates an episode."""
    limits, frames_per_step = [], actions_of(env).frame_skip or 1
    for layer in layers(env):
        if isinstance(layer, gym.wrappers.TimeLimit):
            limits.append(layer._max_episode_steps * frames_per_step)
        if hasattr(layer, "frame_skip"):  # from here inwards, a step is one frame
            frames_per_step = 1
            if hasattr(env.unwrapped, "ale"):
                limits.append(env.unwrapped.ale.getInt("max_num_frames_per_episode"))
    return min(filter(None, limits), default=None)
