"""What an environment, or any wrapper around it, says of itself."""

import logging
import math
from collections.abc import Iterator, Mapping, Sized
from itertools import product
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np

from agrl.envs.actions import Actions
from agrl.errors import InputError

log = logging.getLogger("agrl")

Env = gym.Env[Any, Any]
_Wrapper = TypeVar("_Wrapper")

MAX_COMBINATIONS = 1_024  # each is an output of the network, and a queue in replay
MASK_KEY = "action_mask"  # in an info, or in a Dict observation
_MAX_REWARD = float(np.finfo(np.float32).max)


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
    return Actions(names, 0, frame_skip, choices, space.shape, np.dtype(space.dtype).name)


def as_reward(given: Any) -> float:
    """One finite number, which an environment may give in an array."""
    try:
        reward = float(given if isinstance(given, float) else np.asarray(given).item())
    except (OverflowError, TypeError, ValueError):
        reward = math.nan
    if not abs(reward) <= _MAX_REWARD:
        raise InputError(
            f"the environment gave the reward {given!r:.60}; "
            "a reward must be one number that is finite as float32"
        )
    return reward


class MaskReader:
    """Finds an action mask by the convention of sb3-contrib, of gymnasium or of PettingZoo."""

    def __init__(self, env: Env) -> None:
        self._owner = next((each for each in layers(env) if "action_masks" in dir(each)), None)
        counts = [getattr(layer.action_space, "n", None) for layer in layers(env)]
        self._inner_counts = set(counts) - {counts[0]}
        self._gave_up = False

    def __call__(self, info: dict[str, Any], observation: Any) -> Any:
        if self._gave_up:
            return None
        in_view = observation.get(MASK_KEY) if isinstance(observation, Mapping) else None
        mask = getattr(self._owner, "action_masks", info.get(MASK_KEY, in_view))
        mask = mask() if callable(mask) else mask
        if isinstance(mask, Sized) and len(mask) in self._inner_counts:
            log.warning("A wrapper has changed the actions but not their mask, so it is ignored.")
            self._gave_up = True
            return None
        return mask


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


def atari_protocol(env: Env) -> dict[str, float]:
    """What an Atari score depends on besides the policy. Nothing for any other environment."""
    ale: Any = getattr(env.unwrapped, "ale", None)
    if not hasattr(ale, "getFloat"):
        return {}
    sticky = round(ale.getFloat("repeat_action_probability"), 6)  # it is kept as float32
    return {"sticky_actions": sticky, "noop_max": int(attribute(env, "noop_max", 0))}
