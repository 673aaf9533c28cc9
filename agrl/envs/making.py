"""From the name that a user types to an environment."""

import re
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import gymnasium as gym
from ale_py.env import AtariEnv
from gymnasium.envs.registration import EnvSpec

from agrl.envs import atari
from agrl.errors import InputError, suggestion
from agrl.settings import Settings

HANOI_NAMES = _HANOI, _HANOI_ID = "hanoi", "agrl/Hanoi-v0"


def canonical_name(name: str) -> str:
    """`Qbert` for `qbert`, `MsPacman` for `ms_pacman`; a gymnasium id stays as it is."""
    if not isinstance(name, str):
        raise InputError(
            f"env must be a name such as 'Qbert' or 'CartPole-v1', not {name!r}; "
            "give your own environment an id with gymnasium.register"
        )
    short_names = {short.lower(): short for short in (_HANOI, *atari.game_names())}
    name = short_names.get(re.sub(r"[\s_*'.-]", "", name).lower(), name)
    _find_spec(name)
    return name


def is_atari(name: str) -> bool:
    """Whether the name stands for a bare emulator, which gets the Atari preprocessing."""
    spec = _find_spec(name)
    return spec.entry_point == atari.ENTRY_POINT and not spec.additional_wrappers


def make_env(
    name: str, arguments: Mapping[str, Any], settings: Settings, render: bool = False
) -> gym.Env[Any, Any]:
    arguments = dict(arguments)
    if render:
        with _make(name, arguments) as plain:
            if "rgb_array" not in plain.metadata.get("render_modes", ()):
                raise InputError(f"{name} cannot be rendered as rgb_array, so leave out --video")
        arguments["render_mode"] = "rgb_array"
    env = _make_atari(name, arguments, settings) if is_atari(name) else _make(name, arguments)
    if not isinstance(env.action_space, gym.spaces.Discrete):
        env.close()
        raise InputError(
            f"{name} has the action space {env.action_space}, and agrl needs a Discrete one; "
            "wrap the environment to discretise it, and register the result"
        )
    return env


def frame_limit(env: gym.Env[Any, Any], cap: int) -> int:
    """The most frames that a game can last: `cap`, or the environment's own limit if lower."""
    limits = [cap, env.spec and env.spec.max_episode_steps]
    if isinstance(env.unwrapped, AtariEnv):
        limits.append(env.unwrapped.ale.getInt("max_num_frames_per_episode"))
    return min(limit for limit in limits if limit)


def _make_atari(name: str, arguments: dict[str, Any], settings: Settings) -> gym.Env[Any, Any]:
    if "frameskip" in arguments:
        raise InputError("on Atari, set frame_skip in place of env.frameskip")
    if name in atari.game_names():
        arguments.setdefault("repeat_action_probability", 0.0)
    observed = arguments.get("obs_type", _find_spec(name).kwargs.get("obs_type", "rgb"))
    if observed not in ("ram", "rgb", "grayscale"):
        raise InputError(f"env.obs_type must be ram, or left out for screens, not {observed!r}")
    # Memory is the cheapest observation, and the wrapper fetches the screens that it needs.
    env = _make(name, arguments | {"frameskip": 1, "obs_type": "ram"})
    screen_size = None if observed == "ram" else settings.screen_size
    return atari.Atari(env, settings.frame_skip, settings.noop_max, screen_size)


def _make(name: str, arguments: dict[str, Any]) -> gym.Env[Any, Any]:
    try:
        return gym.make(_find_spec(name), **{"disable_env_checker": True, **arguments})
    except Exception as error:  # a constructor may raise anything for a bad argument
        cause = str(error).partition(" was raised from the environment creator")[0]
        advice = "; check the env.NAME settings" if arguments else ""
        raise InputError(f"cannot make {name}: {cause}{advice}") from error


def _find_spec(name: str) -> EnvSpec:
    games = atari.game_names()
    if name in games:
        return gym.spec(f"ALE/{name}-v5")
    module, _, env_id = (_HANOI_ID if name == _HANOI else name).rpartition(":")
    if module:
        try:
            import_module(module)
        except (ImportError, TypeError) as error:
            raise InputError(
                f"cannot import {module!r} for {name}: {error}. Install it or put it on PYTHONPATH"
            ) from error
    if env_id in gym.registry:
        return gym.spec(env_id)
    if "-ram" in env_id.lower():
        raise InputError(
            f"there is no {name}; for Atari RAM, name the game and set env.obs_type=ram"
        )
    others = [key for key, spec in gym.registry.items() if spec.entry_point != atari.ENTRY_POINT]
    choices = gym.registry if "-v" in env_id else [_HANOI, *games, *others]
    raise InputError(
        f"there is no game or environment {name!r}.{suggestion(env_id, choices)} "
        "Name an Atari game, hanoi, a gymnasium id, or module:Id for one of your own"
    )
