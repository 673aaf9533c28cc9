"""Reads presets.toml, and shrinks a preset's schedules to a smaller budget."""

import tomllib
from importlib import resources
from typing import Any

from agrl.config.settings import Settings, from_text
from agrl.errors import InputError

PRESETS = ("fast", "sparse", "paper")
AGENTS = ("sac", "ddqn")
FAMILIES = ("atari", "hanoi", "minigrid", "other")
SCHEDULES = (
    "warmup_steps",
    "epsilon_decay_steps",
    "target_sync_every",
    "first_round",
    "round_every",
    "random_steps_after_round",
)
# So that a short run still has this many, its updates are smaller and down to this far apart.
_ENOUGH_UPDATES, _LEAST_INTERVAL = 2_000, 4

_OVERLAYS = tomllib.loads(resources.files(__package__).joinpath("presets.toml").read_text("utf-8"))


def default_preset(family: str) -> str:
    return "sparse" if family == "minigrid" else "fast"


def preset_settings(preset: str, agent: str, family: str, steps: int | None = None) -> Settings:
    """For a family of environments. Below the preset's budget, schedules shrink in proportion."""
    if preset not in PRESETS:
        raise InputError(f"there is no preset {preset!r}; choose {', '.join(PRESETS)}")
    if agent not in AGENTS:
        raise InputError(f"there is no agent {agent!r}; choose {' or '.join(AGENTS)}")
    run = {"preset": preset, "agent": agent, "family": family}
    values: dict[str, Any] = {}
    for overlay in _OVERLAYS.values():
        if any(case.items() <= run.items() for case in overlay.get("when", [{}])):
            values |= {key: from_text(overlay[key]) for key in overlay if key != "when"}
    if steps is not None:
        budget, values["steps"] = values["steps"], steps
        for key in filter(values.get, SCHEDULES):
            values[key] = max(1, values[key] * min(steps, budget) // budget)
        interval = min(max(steps // _ENOUGH_UPDATES, _LEAST_INTERVAL), values["update_every"])
        values["batch_size"] = values["batch_size"] * interval // values["update_every"]
        values["update_every"] = interval
    return Settings.of(values)
