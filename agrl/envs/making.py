"""From a name to an environment or a user's function. An adapter is imported only if needed."""

import inspect
import re
import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from operator import attrgetter
from types import ModuleType
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from agrl.config.settings import AtariSettings
from agrl.envs.inspection import Env
from agrl.errors import InputError, blame_environment, naming_the_extra, printable, suggestion

HANOI, HANOI_ID = "hanoi", "agrl/Hanoi-v0"
ATARI_ENTRY_POINT = "ale_py.env:AtariEnv"
_MINIGRID_PREFIXES = ("minigrid-", "babyai-")
# The ids of these modules are found without them.
_NEEDLESS_MODULE = re.compile(r"\A(agrl|ale_py|gymnasium|minigrid):(?=.*-v\d+\Z)")

Function = Callable[..., Any]


def canonical_name(name: str) -> str:
    """`Qbert` for `qbert`, `MsPacman` for `ms_pacman`; a gymnasium id stays as it is."""
    name, letters = without_needless_module(name), re.sub(r"[\s_*'.-]", "", name).lower()
    if letters == HANOI:
        return HANOI
    if not (":" in name or name in gym.registry or name.lower().startswith(_MINIGRID_PREFIXES)):
        name = {game.lower(): game for game in _atari_games()}.get(letters, name)
    _find(name)
    return name


def without_needless_module(name: str) -> str:
    return _NEEDLESS_MODULE.sub("", name)


def names_code(name: str) -> bool:
    """Whether it stands for a function, or for a module to import, and not just a known id."""
    return is_label(name) or ":" in without_needless_module(name)


def family_of(name: str) -> str:
    """`atari`, `hanoi`, `minigrid` or `other`. A function is always `other`."""
    spec = None if is_label(name) else _find(name)
    if not isinstance(spec, EnvSpec):
        return "other"
    if spec.entry_point == ATARI_ENTRY_POINT and not spec.additional_wrappers:
        return "atari"
    if spec.id == HANOI_ID:
        return "hanoi"
    return "minigrid" if spec.id.lower().startswith(_MINIGRID_PREFIXES) else "other"


def make_env(
    source: str | Function,
    arguments: Mapping[str, Any],
    atari: AtariSettings,
    render: bool = False,
) -> Env:
    maker = _find(source) if isinstance(source, str) else source
    arguments = dict(arguments)
    if not isinstance(maker, EnvSpec):
        env = _call(maker, arguments, render)
    elif family_of(name := str(source)) == "atari":
        env = _make_atari(name, maker, _with_rendering(name, maker, arguments, render), atari)
    else:
        env = _make(name, maker, _with_rendering(name, maker, arguments, render))
    minigrid = sys.modules.get("minigrid.minigrid_env")
    if minigrid and isinstance(env.unwrapped, minigrid.MiniGridEnv):
        from agrl.envs.minigrid import MiniGrid

        return MiniGrid(env)
    return env


def _call(function: Function, arguments: dict[str, Any], render: bool) -> Env:
    if render and "render_mode" in inspect.signature(function).parameters:
        arguments["render_mode"] = "rgb_array"
    try:
        env = function(**arguments)
    except Exception as error:
        blame_environment(error, "as it was made")
        raise
    if not isinstance(env, gym.Env):
        raise InputError(f"the env function must return one gymnasium.Env, not {env!r}")
    if render and env.render_mode != "rgb_array":
        env.close()
        raise InputError("to film this environment, give its function a render_mode argument")
    return env


def _with_rendering(
    name: str, spec: EnvSpec, arguments: dict[str, Any], render: bool
) -> dict[str, Any]:
    if not render:
        return arguments
    with _make(name, spec, arguments) as plain:
        if "rgb_array" not in plain.metadata.get("render_modes", ()):
            raise InputError(f"{name} cannot be rendered as rgb_array, so leave out --video")
    return arguments | {"render_mode": "rgb_array"}


def _make_atari(name: str, spec: EnvSpec, arguments: dict[str, Any], atari: AtariSettings) -> Env:
    from agrl.envs.atari import Atari

    if "frameskip" in arguments:
        raise InputError("on Atari, set frame_skip in place of env.frameskip")
    if name in _atari_games():
        arguments.setdefault("repeat_action_probability", 0.0)
    observed = arguments.get("obs_type", spec.kwargs.get("obs_type", "rgb"))
    if observed not in ("ram", "rgb", "grayscale"):
        raise InputError(f"env.obs_type must be ram, or left out for screens, not {observed!r}")
    # Memory is the cheapest observation, and the wrapper fetches the screens that it needs.
    env = _make(name, spec, arguments | {"frameskip": 1, "obs_type": "ram"})
    screen_size = None if observed == "ram" else atari.screen_size
    return Atari(env, atari, screen_size)


def _make(name: str, spec: EnvSpec, arguments: dict[str, Any]) -> Env:
    try:
        return gym.make(spec, **{"disable_env_checker": True, **arguments})
    except Exception as error:  # a constructor may raise anything for a bad argument
        advice = "; check the env.NAME settings" if arguments else ""
        raise InputError(f"cannot make {name}: {printable(str(error))}{advice}") from error


def _find(name: str) -> EnvSpec | Function:
    module_name, _, env_id = (HANOI_ID if name == HANOI else name).rpartition(":")
    module = import_for(module_name, name) if module_name else None
    if env_id.lower().startswith(_MINIGRID_PREFIXES):
        with naming_the_extra():
            import_module("minigrid")
    if env_id in gym.registry:
        return gym.spec(env_id)
    if module and (function := find_in(module, env_id)):
        return function
    games = _atari_games()
    if name in games or env_id in gym.registry:
        return gym.spec(f"ALE/{name}-v5" if name in games else env_id)
    if "-ram" in env_id.lower():
        raise InputError(
            f"there is no {name}; for Atari RAM, name the game and set env.obs_type=ram"
        )
    others = [key for key, spec in gym.registry.items() if spec.entry_point != ATARI_ENTRY_POINT]
    choices = gym.registry if "-v" in env_id else [HANOI, *games, *others]
    raise InputError(
        f"there is no game or environment {name!r}.{suggestion(env_id, choices)} Name an Atari "
        "game, hanoi, a gymnasium id, or module:Id or module:function for one of your own"
    )


def _atari_games() -> list[str]:
    """Their short names. The import registers their ids."""
    with naming_the_extra():
        import_module("agrl.envs.atari")
    return [spec.name for spec in gym.registry.values() if spec.namespace == "ALE"]


def name_of(function: Function) -> str:
    """`module:function` if another process can import it, and otherwise a label like `<lambda>`."""
    module, name = getattr(function, "__module__", ""), getattr(function, "__qualname__", "")
    if module != "__main__" and find_in(sys.modules.get(module), name) is function:
        return f"{module}:{name}"
    return f"<{getattr(function, '__name__', type(function).__name__).strip('<>')}>"


def is_label(name: str) -> bool:
    return name.startswith("<")


def import_function(name: str) -> Function:
    module, _, path = name.partition(":")
    if not path:
        raise InputError(f"{name!r} names no function; write module:function")
    function = find_in(import_for(module, name), path)
    if function is None:
        raise InputError(f"the module {module!r} has no function {path!r}")
    return function


def import_for(module: str, name: str) -> ModuleType:
    try:
        return import_module(module)
    except (ImportError, TypeError, ValueError) as error:
        raise InputError(
            f"cannot import {module!r} for {name}: {error}. Install it or put it on PYTHONPATH"
        ) from error


def find_in(module: ModuleType | None, path: str) -> Function | None:
    try:
        found = attrgetter(path)(module)
    except AttributeError:
        return None
    return found if callable(found) else None
