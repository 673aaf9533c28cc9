"""A run folder is data: any code that opening it runs must come from the caller."""

import json
import logging
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from typing import Any

import gymnasium as gym

from agrl.agent.agent import Agent
from agrl.config.plan import Plan
from agrl.envs.making import (
    Function,
    canonical_name,
    family_of,
    import_function,
    is_label,
    name_of,
    names_code,
    without_needless_module,
)
from agrl.errors import InputError
from agrl.runs.assembly import Assembly
from agrl.runs.folder import RunFolder

log = logging.getLogger("agrl")

# These decide an Atari game's spaces, so its agent needs them on the game's other ids too.
_ATARI_SPACES = ("obs_type", "full_action_space")


@dataclass(frozen=True)
class Given:
    """What the caller of `resume` or `evaluate` hands in. A string is as for `agrl train`."""

    env: str | Function | None = None
    torso: str | Function | None = None
    env_arguments: Mapping[str, Any] = field(default_factory=dict)
    device: str | None = None  # by default, the run's


def reopen(folder: RunFolder, given: Given, command: str) -> Assembly:
    """`command` is `resume` or `evaluate`."""
    plan = folder.read_plan()
    own = without_needless_module(plan.env)
    if given.env is None and is_label(own):
        raise _lacks_import_path("env", own)
    if given.torso is None and is_label(plan.torso_function or ""):
        raise _lacks_import_path("torso", str(plan.torso_function))
    if (given.env is None and names_code(own)) or (given.torso is None and plan.torso_function):
        raise InputError(
            f"{folder.path} names code, which a folder is never trusted to run. If you trust that "
            f"code, give it again, as env= and torso= in Python, or with: {folder.command(command)}"
        )
    env = given.env or own
    env = canonical_name(env) if isinstance(env, str) else env
    name = _name_of(env)
    if command == "resume" and name != own and not (names_code(name) or names_code(own)):
        raise InputError(f"this run is on {own}; to move its agent to {name}, train with --init")
    torso = import_function(given.torso) if isinstance(given.torso, str) else given.torso

    stored = _stored_arguments(plan, own, name)
    again = {*given.env_arguments, *(env.keywords if isinstance(env, partial) else ())}
    stored = {key: value for key, value in stored.items() if key not in again}
    if dropped := sorted(plan.env_arguments.keys() - stored.keys() - again):
        log.warning("%a does not get this run's arguments for %a: %a.", name, own, dropped)
    if doubtful := {key: value for key, value in stored.items() if not _is_plain(value)}:
        flags = [f"env.{key}={json.dumps(value)}" for key, value in doubtful.items()]
        raise InputError(
            f"{folder.path} has arguments that the environment could take for a file or for code. "
            "If you trust them, give them again, in Python as the keywords of a functools.partial "
            f"for env=, or with: {folder.command(command, '--set', *flags)}"
        )
    return Assembly(
        plan, given.device or plan.device, env, torso, {**stored, **given.env_arguments}
    )


def saved_run(folder: RunFolder, given: Given) -> tuple[Assembly, Agent]:
    assembly = reopen(folder, given, "evaluate")
    return assembly, assembly.saved_agent(folder.read_model(), folder.model)


def _name_of(env: str | Function) -> str:
    """A partial stands for what it calls."""
    if isinstance(env, partial):
        return _name_of(env.args[0] if env.func is gym.make and env.args else env.func)
    return env if isinstance(env, str) else name_of(env)


def _without_module(name: str) -> str:
    """An id is one environment, whichever module registers it. A function's name is not."""
    return name.partition(":")[2] if re.search(r":.*-v\d+\Z", name) else name


def _stored_arguments(plan: Plan, own: str, name: str) -> dict[str, Any]:
    """They are for the run's own environment, and not for another in its place."""
    if _without_module(name) == _without_module(own) or (is_label(own) and names_code(name)):
        return plan.env_arguments
    if family_of(name) == "atari":
        return {key: value for key, value in plan.env_arguments.items() if key in _ATARI_SPACES}
    return {}


def _is_plain(value: Any) -> bool:
    """Numbers and single words are. A path, an import path or the name of a module is not."""
    if isinstance(value, dict):
        return _is_plain([*value, *value.values()])
    if isinstance(value, list):
        return all(map(_is_plain, value))
    if not isinstance(value, str):
        return True
    is_word = re.fullmatch(r"[\w+-]*", value) and "__" not in value
    return bool(is_word) and not _names_a_new_module(value)


def _names_a_new_module(word: str) -> bool:
    # Without a dot, find_spec imports nothing. A bare folder holds no code to run.
    spec = find_spec(word) if word.isidentifier() and word not in sys.modules else None
    return spec is not None and spec.origin is not None


def _lacks_import_path(argument: str, label: str) -> InputError:
    return InputError(
        f"this run's {argument} came from the function {label!a}, which has no import path; "
        f"pass it again from Python, as {argument}=..."
    )
