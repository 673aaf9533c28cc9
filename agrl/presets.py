"""The two presets, and how they shrink to a smaller budget."""

from dataclasses import replace
from typing import Any

from agrl.errors import InputError
from agrl.settings import Settings

# docs/tuning.md gives the evidence for each. A change here outdates the study in docs/results.md.
_FAST = Settings(
    motion_gain=16.0,
    anneal_share=0.5,
    epsilon_final=0.01,
    actor_loss="cross_entropy",
    rounds=2,
    first_round=10_000,
    greedy_in_controls=True,
    balanced_replay=False,
    macro_corrections=True,
)

_PAPER = Settings(
    network="nature",
    hidden_units=512,
    layer_norm=False,
    dueling=False,
    initialiser="he",
    gamma=0.99,
    n_step=1,
    replay_size=1_000_000,
    update_every=4,
    rounds=1,
    greedy_max_steps=1_000,
    best_episodes=5,
    method="iggi",
    mdl=False,
    mdl_fallback=False,
    max_macros=None,
    max_macro_length=None,
    balanced_replay=True,
    exploration_bonus=4.0,
    checkpoint_every=5_000,
)

_PRESETS = {
    "fast": {
        "sac": _FAST,
        "ddqn": replace(_FAST, loss="huber", eval_epsilon=0.05),
    },
    "paper": {
        "sac": replace(
            _PAPER,
            steps=100_000,
            batch_size=64,
            learning_rate=3e-4,
            target_sync_every=8_000,
            loss="mse",
            warmup_steps=20_000,
            epsilon_final=0.0,
            epsilon_decay_steps=0,
            shared_torso=False,
            target_actor=False,
            critics="min",
            temperature=0.1,
            entropy_target=0.89,
            first_round=30_001,
            greedy_every=500,
            abandon_z=2.0,
            random_steps_after_round=5_000,
            eval_epsilon=0.01,
        ),
        "ddqn": replace(
            _PAPER,
            steps=350_000,
            batch_size=32,
            learning_rate=5e-4,
            target_sync_every=10_000,
            loss="huber",
            warmup_steps=25_000,
            epsilon_final=0.1,
            epsilon_decay_steps=1_000_000,
            first_round=75_001,
            greedy_every=4_000,
            abandon_z=1.0,
            random_steps_after_round=0,
            eval_epsilon=0.05,
        ),
    },
}

# Only the discount makes an illegal move worse than a good one. A gap of 1%, blurred by multi-step
# returns, leaves a greedy policy stuck on one.
HANOI_SETTINGS: dict[str, Any] = {"gamma": 0.9, "n_step": 1}

_SCHEDULES = (
    "warmup_steps",
    "epsilon_decay_steps",
    "target_sync_every",
    "first_round",
    "round_every",
    "random_steps_after_round",
)


def preset_settings(preset: str, agent: str, steps: int | None = None) -> Settings:
    """A preset's settings. Below its own budget, the schedules shrink in proportion."""
    if preset not in list(_PRESETS):
        raise InputError(f"there is no preset {preset!r}; choose {' or '.join(_PRESETS)}")
    if agent not in list(_PRESETS[preset]):
        raise InputError(f"there is no agent {agent!r}; choose {' or '.join(_PRESETS[preset])}")
    settings = _PRESETS[preset][agent]
    if steps is None:
        return settings
    shrunk: dict[str, Any] = {
        key: max(1, value * min(steps, settings.steps) // settings.steps)
        for key in _SCHEDULES
        if (value := getattr(settings, key))
    }
    return replace(settings, steps=steps, **shrunk)
