"""The presets, as changes to the default settings, and how they shrink to a smaller budget."""

from typing import Any

from agrl.config.settings import Settings
from agrl.errors import InputError

_FAST = {
    "motion_gain": 16.0,
    "anneal_share": 0.5,
    "epsilon_final": 0.01,
    "actor_loss": "cross_entropy",
    "entropy_reward": False,
    "abandon_limit": 0.2,
    "rounds": 2,
    "first_round": 10_000,
    "greedy_in_controls": True,
    "balanced_replay": False,
    "macro_corrections": True,
}
_FAST_DDQN = {"loss": "huber"}

_FAST_ATARI = {
    "learning_rate": 1e-3,
    "weight_decay": 0.3,
    "gamma": 0.97,
    "n_step": 5,
    "target_sync_every": 400,
    "priority_exponent": 0.5,
    "return_floor": True,
    "learned_actor": False,
    "temperature": 3e-3,
    "widen_holds": True,
    "max_macros": 8,
    "eval_epsilon": 0.01,
    "eval_batch": 15,
}
# Nothing is known of these tasks: neither the size of their rewards, nor what is left to chance.
_FAST_OTHER = {
    "choose_macros": False,
    "epsilon_of": "steps",
    "exploration_bonus": 0.25,
    "epsilon_final": 0.03,
    "epsilon_decay_steps": 30_000,
    "scale_rewards": True,
    "n_step": 5,
    "cut_returns": True,
    "learning_rate": 1e-3,
    "target_sync_every": 400,
    "learned_actor": False,
    "temperature": 2e-3,
}
_SPARSE = _FAST_OTHER | {
    "repeat_penalty": 0.02,
    "imitation_share": 0.25,
    "novelty_bonus": 0.02,
    "mine": "successes",
    "context_length": 4,
    "max_macros": 8,
    "method": "repair",
    "mdl": False,
    "rounds": 9,
    "first_round": 10_000,
    "round_every": 10_000,
    "random_steps_after_round": 0,
    "hidden_units": 128,
    "gamma": 0.97,
    "n_step": 4,
    "adam_epsilon": 1e-8,
    "target_actor": False,
    "epsilon_final": 0.1,
    "epsilon_decay_steps": 20_000,
    "eval_every": 10_000,
    "interim_eval_episodes": 10,
}

_PAPER = {
    "network": "nature",
    "hidden_units": 512,
    "layer_norm": False,
    "dueling": False,
    "initialiser": "he",
    "n_step": 1,
    "max_pool": False,
    "discount_within_macros": False,
    "adam_epsilon": 1e-8,
    "transfer_optimiser": False,
    "greedy_max_steps": 27_000,
    "method": "iggi",
    "mdl": False,
    "max_macros": None,
    "max_macro_length": None,
    "checkpoint_every": 5_000,
}
_PAPER_SAC = {
    "batch_size": 64,
    "target_sync_every": 8_000,
    "warmup_steps": 20_000,
    "epsilon_final": 0.0,
    "epsilon_decay_steps": 0,
    "shared_torso": False,
    "target_actor": False,
    "critics": "min",
    "temperature": 1.0,
    "entropy_target": 0.98,
    "entropy_of": "primitives",
    "abandon_share": 0.5,
    "first_round": 30_001,
    "greedy_every": 500,
    "abandon_z": 2.0,
    "random_steps_after_round": 5_000,
}
_PAPER_DDQN = {
    "steps": 350_000,
    "learning_rate": 5e-4,
    "target_sync_every": 10_000,
    "loss": "huber",
    "warmup_steps": 25_000,
    "epsilon_final": 0.1,
    "epsilon_decay_steps": 1_000_000,
    "first_round": 75_001,
    "greedy_every": 4_000,
    "random_steps_after_round": 0,
}

_PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "fast": {"sac": _FAST, "ddqn": _FAST | _FAST_DDQN},
    "sparse": {"sac": _FAST | _SPARSE, "ddqn": _FAST | _FAST_DDQN | _SPARSE},
    "paper": {"sac": _PAPER | _PAPER_SAC, "ddqn": _PAPER | _PAPER_DDQN},
}

_BY_PRESET_AND_FAMILY: dict[tuple[str, str], dict[str, Any]] = {
    ("fast", "atari"): _FAST_ATARI,
    ("fast", "minigrid"): _FAST_OTHER,
    ("fast", "other"): _FAST_OTHER,
    ("paper", "atari"): {"eval_epsilon": 0.05},
}

_GREEDY_EVALUATION = {"eval_epsilon": 0.0, "eval_max_steps": None}
_BY_FAMILY: dict[str, dict[str, Any]] = {
    "atari": {},
    # An illegal move only wastes a step. At a discount of 0.99 that costs too little to show in
    # the values, and a greedy policy repeats the move for ever.
    "hanoi": _GREEDY_EVALUATION | {"gamma": 0.9, "n_step": 1},
    "minigrid": _GREEDY_EVALUATION | {"clip_rewards": False},
    "other": _GREEDY_EVALUATION | {"clip_rewards": False},
}
FAMILIES = tuple(_BY_FAMILY)

_SCHEDULES = (
    "warmup_steps",
    "epsilon_decay_steps",
    "target_sync_every",
    "first_round",
    "round_every",
    "random_steps_after_round",
)


def default_preset(family: str) -> str:
    return "sparse" if family == "minigrid" else "fast"


def preset_settings(preset: str, agent: str, family: str, steps: int | None = None) -> Settings:
    """For a family of environments. Below the preset's budget, schedules shrink in proportion."""
    if preset not in list(_PRESETS):
        raise InputError(f"there is no preset {preset!r}; choose {', '.join(_PRESETS)}")
    if agent not in list(_PRESETS[preset]):
        raise InputError(f"there is no agent {agent!r}; choose {' or '.join(_PRESETS[preset])}")
    tuned = _BY_PRESET_AND_FAMILY.get((preset, family), {})
    settings = Settings().changed(_PRESETS[preset][agent] | _BY_FAMILY[family] | tuned)
    if steps is None:
        return settings
    budget, values = settings.run.steps, settings.by_key()
    shrunk = {
        key: max(1, values[key] * min(steps, budget) // budget) for key in _SCHEDULES if values[key]
    }
    return settings.changed({"steps": steps, **shrunk})
