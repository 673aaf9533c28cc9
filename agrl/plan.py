"""From what the user asked for to everything that decides a run."""

import json
import os
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from agrl.checks import check_count
from agrl.config import Config
from agrl.envs.controls import Controls
from agrl.envs.making import HANOI_NAMES, canonical_name, is_atari, make_env
from agrl.errors import InputError, suggestion
from agrl.macros.action_set import Macro, check_macros
from agrl.macros.file import read_macro_file
from agrl.presets import HANOI_SETTINGS, preset_settings
from agrl.settings import Settings, check_settings, from_text

MACRO_SOURCES = ("grammar", "none", "repeat", "random")
_ENV_PREFIX = "env."
_FLAGS = ("steps", "eval_episodes", "rounds", "hindsight", "balanced_replay", "transfer")


@dataclass(frozen=True)
class Plan:
    """A run, fully resolved: no later change of a preset or of a macro file can alter it."""

    env: str
    agent: str
    preset: str
    macros: str  # one of MACRO_SOURCES, or "fixed"
    variant: str
    seed: int
    device: str
    torso: str | None
    fixed_macros: tuple[Macro, ...]
    env_arguments: dict[str, Any]
    settings: Settings

    def identity(self) -> dict[str, Any]:
        """The fields of a result that tell one run from another."""
        keys = ("env", "agent", "preset", "macros", "variant", "seed")
        return {key: getattr(self, key) for key in keys} | {"steps": self.settings.steps}

    def make_env(self, render: bool = False) -> gym.Env[Any, Any]:
        return make_env(self.env, self.env_arguments, self.settings, render)

    def generator(self, purpose: str) -> np.random.Generator:
        """A stream of its own for each purpose, so that none disturbs another."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Plan":
        """The inverse of `dataclasses.asdict`."""
        plan = cls(**fields)
        texts = (plan.env, plan.agent, plan.preset, plan.variant, plan.device, plan.torso or "")
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("a name is not a string")
        if plan.macros not in (*MACRO_SOURCES, "fixed"):
            raise ValueError(f"unknown source of macros {plan.macros!r}")
        return replace(
            plan,
            seed=check_count("seed", plan.seed, least=0),
            fixed_macros=tuple(map(tuple, plan.fixed_macros)),
            env_arguments=dict(plan.env_arguments),
            settings=Settings(**check_settings(fields["settings"])),
        )


def resolve(config: Config) -> Plan:
    """Check a configuration and fill it in from its preset. Nothing is written."""
    if not isinstance(config, Config):
        raise InputError(f"expected an agrl.Config, such as Config(env='Qbert'), not {config!r}")
    env = canonical_name(config.env)
    chosen, env_arguments = _choices(config)
    preset = preset_settings(config.preset, config.agent, chosen.get("steps"))
    if env in HANOI_NAMES:
        preset = replace(preset, **HANOI_SETTINGS)
    elif not is_atari(env):
        preset = replace(preset, clip_rewards=False)
    settings = replace(preset, **chosen)
    _check_together(settings)

    source, fixed_macros = "fixed", tuple[Macro, ...]()
    if isinstance(config.macros, str) and config.macros in MACRO_SOURCES:
        source = config.macros
    else:
        with make_env(env, env_arguments, settings) as probe:
            fixed_macros = _fixed_macros(config.macros, Controls.of(probe))

    differences = dict(asdict(settings).items() - asdict(preset).items())
    differences |= {_ENV_PREFIX + key: value for key, value in env_arguments.items()}
    if config.torso is not None:
        if not isinstance(config.torso, str | os.PathLike) or "\0" in os.fspath(config.torso):
            raise InputError(f"torso must be the path of a run folder, not {config.torso!r}")
        differences["torso"] = os.fspath(config.torso)
    if source == "fixed":
        differences["fixed_macros"] = f"{zlib.crc32(json.dumps(fixed_macros).encode()):08x}"
    return Plan(
        env=env,
        agent=config.agent,
        preset=config.preset,
        macros=source,
        variant=" ".join(f"{key}={_as_text(differences[key])}" for key in sorted(differences)),
        seed=check_count("seed", config.seed, least=0),
        device=str(config.device),
        torso=None if config.torso is None else str(Path(config.torso).resolve()),
        fixed_macros=fixed_macros,
        env_arguments=env_arguments,
        settings=settings,
    )


def _choices(config: Config) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings that the user chose, and the arguments for the environment."""
    chosen = {key: value for key in _FLAGS if (value := getattr(config, key)) is not None}
    if config.abandon_z != "preset":
        chosen["abandon_z"] = config.abandon_z
    if not isinstance(config.overrides, Mapping):
        raise InputError(f"overrides must be a dict of settings, not {config.overrides!r}")
    env_arguments = {}
    for key, value in config.overrides.items():
        if key in chosen:
            raise InputError(f"{key} is given both as a flag and as an override; keep one")
        if str(key).startswith(_ENV_PREFIX):
            env_arguments[key.removeprefix(_ENV_PREFIX)] = from_text(value)
        else:
            chosen[key] = value
    try:
        # The first start must see the same values as a resumed run, which reads them from JSON.
        env_arguments = json.loads(json.dumps(env_arguments, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"the environment's arguments must be JSON values ({error}); "
            "pass other objects through gymnasium.register"
        ) from None
    return check_settings(chosen), env_arguments


def _check_together(settings: Settings) -> None:
    if settings.replay_size < settings.batch_size:
        raise InputError(f"replay_size must be at least batch_size ({settings.batch_size})")
    if settings.abandon_warmup > settings.abandon_window:
        raise InputError(
            f"abandon_warmup must not exceed abandon_window ({settings.abandon_window})"
        )
    if settings.entropy_target is not None and settings.temperature == 0:
        raise InputError("a learned temperature must start above 0; or set entropy_target=None")


def _fixed_macros(macros: Any, controls: Controls) -> tuple[Macro, ...]:
    if not isinstance(macros, str | os.PathLike):
        return check_macros(macros, controls.actions)
    if not Path(macros).exists():
        raise InputError(
            f"macros must be {', '.join(MACRO_SOURCES)} or a macro file, and there is no file "
            f"{os.fspath(macros)!r}.{suggestion(os.fspath(macros), MACRO_SOURCES)}"
        )
    return read_macro_file(Path(macros), controls)


def _as_text(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
