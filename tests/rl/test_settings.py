import json
import re
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np
import pytest
from rl.toys import trainer_for
from torch import nn

import agrl
from agrl.plan import Plan, resolve
from agrl.settings import Settings, check_settings

BOTH_TABLES = {
    "replay_size": 1_000_000,
    "gamma": 0.99,
    "update_every": 4,
    "initialiser": "he",
    "clip_rewards": True,
    "best_episodes": 5,
    "balanced_replay": True,
    "exploration_bonus": 4.0,
    "n_step": 1,
    "hindsight": True,
    "transfer": True,
    "rounds": 1,
    "method": "iggi",
    "max_macros": None,
    "max_macro_length": None,
}
TABLES = {
    "ddqn": {
        "steps": 350_000,
        "batch_size": 32,
        "learning_rate": 0.0005,
        "epsilon_final": 0.1,
        "epsilon_decay_steps": 1_000_000,
        "target_sync_every": 10_000,
        "loss": "huber",
        "warmup_steps": 25_000,
        "first_round": 75_001,
        "abandon_z": 1.0,
        "random_steps_after_round": 0,
    },
    "sac": {
        "steps": 100_000,
        "batch_size": 64,
        "learning_rate": 0.0003,
        "target_sync_every": 8_000,
        "loss": "mse",
        "warmup_steps": 20_000,
        "first_round": 30_001,
        "abandon_z": 2.0,
        "random_steps_after_round": 5_000,
    },
}


def plan(**fields):
    return resolve(agrl.Config("Qbert", **fields))


@pytest.mark.parametrize(("agent", "n_networks"), [("ddqn", 1), ("sac", 3)])
def test_the_paper_preset_is_tables_1_to_4_and_the_papers_network(agent, n_networks):
    settings = asdict(plan(agent=agent, preset="paper").settings)
    assert settings.items() >= (BOTH_TABLES | TABLES[agent]).items()

    with trainer_for(agrl.Config("Qbert", agent=agent, preset="paper", steps=10)) as trainer:
        network = trainer.agent.network
    shapes = [tuple(p.shape) for name, p in network.named_parameters() if name.endswith("weight")]
    torso, head = [(32, 4, 8, 8), (64, 32, 4, 4), (64, 64, 3, 3)], [(512, 3136), (6, 512)]
    assert shapes == torso * n_networks + head * n_networks
    strides = [layer.stride[0] for layer in network.modules() if isinstance(layer, nn.Conv2d)]
    assert strides == [4, 2, 1] * n_networks


def test_schedules_shrink_below_the_budget_and_never_grow():
    short = plan(preset="paper", agent="ddqn", steps=3_500).settings
    assert (short.warmup_steps, short.first_round) == (250, 750)
    assert (short.epsilon_decay_steps, short.target_sync_every) == (10_000, 100)
    assert plan(preset="paper", steps=10**6).settings.warmup_steps == 20_000
    assert plan(steps=100, overrides={"warmup_steps": 77}).settings.warmup_steps == 77


def test_the_variant_names_only_what_differs_from_the_preset():
    same = {"gamma": Settings.gamma}
    assert plan(steps=4_000, seed=3, device="cpu", macros="none", overrides=same).variant == ""
    changed = plan(abandon_z=None, overrides={"repeat_lengths": "3,5", "env.mode": "0"})
    assert changed.variant == "abandon_z=None env.mode=0 repeat_lengths=3,5"
    assert plan(macros=[(0, 1)]).variant != plan(macros=[(1, 0)]).variant


def test_a_stored_plan_does_not_depend_on_the_presets(monkeypatch):
    original = plan(preset="paper", steps=500, macros=[(0, 1)])
    monkeypatch.setattr("agrl.presets._PRESETS", {})
    assert Plan.from_dict(json.loads(json.dumps(asdict(original)))) == original


def test_rewards_are_clipped_by_default_only_on_atari():
    assert plan().settings.clip_rewards
    assert not resolve(agrl.Config("CartPole-v1")).settings.clip_rewards


@pytest.mark.parametrize(
    ("key", "given", "value"),
    [
        ("steps", "1e5", 100_000),
        ("steps", "100_000", 100_000),
        ("steps", np.int64(5), 5),
        ("gamma", "1", 1.0),
        ("mdl", "False", False),
        ("max_macros", "none", None),
        ("repeat_lengths", "4", (4,)),
        ("repeat_lengths", "[2, 3]", (2, 3)),
    ],
)
def test_values_get_their_settings_type(key, given, value):
    checked = check_settings({key: given})[key]
    assert (checked, type(checked)) == (value, type(value))


@pytest.mark.parametrize("key", [field.name for field in fields(Settings)])
def test_nonsense_is_refused_by_name(key):
    for value in ("nonsense", float("nan"), "inf", 10**400, [], {"a": 1}):
        with pytest.raises(ValueError, match=f"^{key} must be"):
            check_settings({key: value})


def test_every_setting_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "training.md").read_text()
    documented = re.findall(r"^\| `(\w+)` \|", page.partition("## Settings")[2], re.MULTILINE)
    assert sorted(documented) == sorted(field.name for field in fields(Settings))


def test_the_public_names(unbroken):
    assert dir(agrl) == ["Config", "MacroActionWrapper", "discover", "load", "train"]
    assert [name for name in dir(agrl.load(unbroken)) if name[0] != "_"] == ["act", "action_set"]
