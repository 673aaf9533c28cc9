"""From what the user asked for to the plan of a run, without writing or importing torch."""

import json
import logging
import os
import zlib
from collections.abc import Mapping
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from agrl.config.plan import FIXED, Plan
from agrl.config.presets import default_preset, preset_settings
from agrl.config.request import Config
from agrl.config.settings import GROUP_OF, Settings, check_setting, from_text
from agrl.envs.actions import Actions, Macro
from agrl.envs.inspection import actions_of
from agrl.envs.making import canonical_name, family_of, import_function, make_env, name_of
from agrl.errors import InputError, check_count, suggestion
from agrl.macros.demonstrations import read_demonstrations
from agrl.macros.file import read_macros_for
from agrl.macros.sources import SOURCES
from agrl.runs.folder import RunFolder

log = logging.getLogger("agrl")

_AS_LETTERS = str.maketrans("0123456789", "ghjkmnpqrs")  # a spreadsheet would read 1e30 as a number
_ENV_PREFIX = "env."
_FLAGS = ("steps", "eval_episodes", "rounds", "hindsight", "balanced_replay", "transfer")


def resolve(config: Config) -> Plan:
    """Check a configuration, and fill it in from its preset."""
    if not isinstance(config, Config):
        raise InputError(f"expected an agrl.Config, such as Config(env='Qbert'), not {config!r}")
    env, family = _environment(config.env)
    chosen, env_arguments = _choices(config)
    preset_name = default_preset(family) if config.preset is None else config.preset
    preset = preset_settings(preset_name, config.agent, family, chosen.get("steps"))
    init = _folder("init", config.init)
    if _needs_actor(chosen, init):
        chosen.setdefault("learned_actor", True)
    chosen = _inherited(init) | chosen if init else chosen
    if not chosen.get("choose_macros", preset.network.choose_macros):
        for key in list(filter(_is_about_chosen_macros, chosen)):
            log.warning("%s is ignored, as macros only explore; set choose_macros=true too.", key)
            del chosen[key]
    settings = preset.changed(
        {key: value for key, value in chosen.items() if has_effect(key, config.agent, family)}
    )
    settings.check_together()
    differences = dict(settings.by_key().items() - preset.by_key().items())
    differences |= {_ENV_PREFIX + key: value for key, value in env_arguments.items()}

    @cache
    def actions() -> Actions:
        maker = config.env if callable(config.env) else env
        with closing(make_env(maker, env_arguments, settings.atari)) as probe:
            return actions_of(probe)

    source, fixed_macros = FIXED, tuple[Macro, ...]()
    if isinstance(config.macros, str) and config.macros in SOURCES:
        source = config.macros
    else:
        fixed_macros = _fixed_macros(config.macros, actions())
        differences["fixed_macros"] = _fingerprint(fixed_macros)
    demos = [] if config.demos is None else read_demonstrations(config.demos, actions())
    differences |= {"demos": _fingerprint(demos)} if demos else {}

    torso_function = _torso_function(config.torso)
    torso = None if torso_function else _folder("torso", config.torso)
    if torso and init:
        raise InputError("init brings its own torso; leave out torso, or init")
    differences |= {"torso": torso_function} if torso_function else {}
    differences |= {key: shortest_path(p) for key, p in [("torso", torso), ("init", init)] if p}
    return Plan(
        env=env,
        agent=config.agent,
        preset=preset_name,
        preset_checksum=checksum_of(preset, config.agent),
        macros=source,
        variant=" ".join(f"{key}={_as_text(differences[key])}" for key in sorted(differences)),
        seed=check_count("seed", config.seed, least=0),
        device=str(config.device),
        torso=torso,
        torso_function=torso_function,
        init=init,
        fixed_macros=fixed_macros,
        demos=tuple(map(tuple, demos)),
        env_arguments=env_arguments,
        settings=settings,
    )


def has_effect(key: str, agent: str, family: str = "atari") -> bool:
    """A setting that neither the agent nor the environment reads does not make it another run."""
    if GROUP_OF.get(key) == "atari" or key == "motion_gain":
        return family == "atari"
    return agent == "sac" or GROUP_OF.get(key) != "sac"


def checksum_of(settings: Settings, agent: str) -> str:
    """Of those that this agent reads."""
    values = {key: value for key, value in settings.by_key().items() if has_effect(key, agent)}
    del values["eval_batch"]  # it changes which episodes are drawn, and not what they measure
    return _fingerprint(dict(sorted(values.items()))).translate(_AS_LETTERS)


def shortest_path(path: str) -> str:
    """One spelling for each folder: from the working folder if it lies within, or else in full."""
    full, here = Path(path).resolve(), Path.cwd().resolve()
    return (full.relative_to(here) if full.is_relative_to(here) else full).as_posix()


def _environment(env: Any) -> tuple[str, str]:
    """Its name, and its family."""
    if isinstance(env, str):
        return (name := canonical_name(env)), family_of(name)
    if not callable(env):
        raise InputError(
            "env must be a name such as 'Qbert' or 'CartPole-v1', or a function that returns a "
            f"new environment each time, not {env!r}"
        )
    return name_of(env), "other"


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
            "for other objects, give env as a function"
        ) from None
    return {key: check_setting(key, value) for key, value in chosen.items()}, env_arguments


def _needs_actor(chosen: Mapping[str, Any], init: str | None) -> bool:
    """Whether the user has asked for what only an actor gives, though the preset may have none."""
    if "actor_loss" in chosen or chosen.get("entropy_target") is not None:
        return True
    return init is not None and RunFolder(Path(init)).read_plan().settings.sac.learned_actor


def _inherited(init: str) -> dict[str, Any]:
    """The earlier network's width, the unit of its outputs, and whether macros have any."""
    donor = RunFolder(Path(init))
    settings = donor.read_plan().settings.by_key()
    keys = ["hidden_units", "scale_rewards"]
    keys += ["choose_macros"] if donor.read_model().agent["macros"] else []
    return {key: settings[key] for key in keys}


def _is_about_chosen_macros(key: str) -> bool:
    return GROUP_OF[key] == "abandon" or key in ("macro_corrections", "discount_within_macros")


def _fixed_macros(macros: Any, actions: Actions) -> tuple[Macro, ...]:
    if not isinstance(macros, str | os.PathLike):
        return actions.check_macros(macros)
    if not Path(macros).exists():
        raise InputError(
            f"macros must be {', '.join(SOURCES)} or a macro file, and there is no file "
            f"{os.fspath(macros)!r}.{suggestion(os.fspath(macros), SOURCES)}"
        )
    return read_macros_for(actions, Path(macros))


def _torso_function(torso: Any) -> str | None:
    if callable(torso):
        return name_of(torso)
    names = (
        torso.replace(":", ".", 1).split(".") if isinstance(torso, str) and ":" in torso else [""]
    )
    if all(name.isidentifier() for name in names) and not Path(torso).exists():
        import_function(torso)
        return str(torso)
    return None


def _folder(argument: str, path: Any) -> str | None:
    if path is None:
        return None
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise InputError(f"{argument} must be the path of a run folder, not {path!r}")
    return str(Path(path).resolve())


def _fingerprint(value: Any) -> str:
    return f"{zlib.crc32(json.dumps(value).encode()):08x}"


def _as_text(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
