import json

import numpy as np
import pytest
from rl.toys import trainer_for
from torch import nn

import agrl
from agrl.config.plan import Plan
from agrl.config.settings import GROUP_OF, check_setting
from agrl.runs.planning import resolve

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
    settings = plan(agent=agent, preset="paper").settings.by_key()
    assert settings.items() >= (BOTH_TABLES | TABLES[agent]).items()

    with trainer_for(agrl.Config("Qbert", agent=agent, preset="paper", steps=10)) as trainer:
        network = trainer.agent.network
    shapes = [tuple(p.shape) for name, p in network.named_parameters() if name.endswith("weight")]
    torso, head = [(32, 4, 8, 8), (64, 32, 4, 4), (64, 64, 3, 3)], [(512, 3136), (6, 512)]
    assert shapes == torso * n_networks + head * n_networks
    strides = [layer.stride[0] for layer in network.modules() if isinstance(layer, nn.Conv2d)]
    assert strides == [4, 2, 1] * n_networks


def test_schedules_shrink_below_the_budget_and_never_grow():
    short = plan(preset="paper", agent="ddqn", steps=3_500).settings.by_key()
    assert (short["warmup_steps"], short["first_round"]) == (250, 750)
    assert (short["epsilon_decay_steps"], short["target_sync_every"]) == (10_000, 100)
    assert plan(preset="paper", steps=10**6).settings.learning.warmup_steps == 20_000
    assert plan(steps=100, overrides={"warmup_steps": 77}).settings.learning.warmup_steps == 77


def test_the_variant_names_only_what_differs_from_the_preset():
    same = {"gamma": plan().settings.replay.gamma}
    assert plan(steps=4_000, seed=3, device="cpu", macros="none", overrides=same).variant == ""
    changed = plan(abandon_z=None, overrides={"repeat_lengths": "3,5", "env.mode": "0"})
    assert changed.variant == "abandon_z=None env.mode=0 repeat_lengths=3,5"
    assert plan(macros=[(0, 1)]).variant != plan(macros=[(1, 0)]).variant


def test_atari_has_an_actor_only_if_a_setting_needs_one():
    assert not plan().settings.sac.learned_actor
    assert not plan(overrides={"entropy_target": None}).settings.sac.learned_actor
    for needs_one in ({"entropy_target": 0.5}, {"actor_loss": "soft_value"}):
        assert plan(overrides=needs_one).settings.sac.learned_actor
    with pytest.raises(ValueError, match="needs learned_actor"):
        plan(overrides={"entropy_target": 0.5, "learned_actor": False})


def test_init_keeps_the_actor_of_an_earlier_atari_run(tmp_path):
    brief = {"steps": 8, "eval_episodes": 1}
    for has_actor in (True, False):
        first, second = tmp_path / f"first-{has_actor}", tmp_path / f"second-{has_actor}"
        overrides = {"eval_max_steps": 2, "learned_actor": has_actor}
        agrl.train(agrl.Config("Qbert", out=first, overrides=overrides, **brief))
        del overrides["learned_actor"]
        agrl.train(agrl.Config("Qbert", out=second, init=first, overrides=overrides, **brief))
        stored = json.loads((second / "config.json").read_text())
        assert stored["settings"]["sac"]["learned_actor"] is has_actor


def test_a_stored_plan_does_not_depend_on_the_presets(monkeypatch):
    original = plan(preset="paper", steps=500, macros=[(0, 1)])
    monkeypatch.setattr("agrl.config.presets._OVERLAYS", {})
    assert Plan(**json.loads(json.dumps(original.model_dump()))) == original


def test_rewards_are_clipped_by_default_only_on_atari():
    assert plan().settings.replay.clip_rewards
    assert not resolve(agrl.Config("CartPole-v1")).settings.replay.clip_rewards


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
    checked = check_setting(key, given)
    assert (checked, type(checked)) == (value, type(value))


@pytest.mark.parametrize("key", GROUP_OF)
def test_nonsense_is_refused_by_name(key):
    for value in ("nonsense", float("nan"), "inf", 10**400, [], {"a": 1}):
        with pytest.raises(ValueError, match=f"^{key} cannot be "):
            check_setting(key, value)


def test_no_two_groups_share_a_key():
    assert len(GROUP_OF) == sum(len(group.model_dump()) for _, group in plan().settings)


def test_a_truth_value_is_no_number():
    with pytest.raises(ValueError, match=r"steps cannot be True.* valid integer"):
        check_setting("steps", True)


def test_a_setting_that_the_run_never_reads_is_no_variant():
    assert plan(agent="ddqn", overrides={"temperature": 3}) == plan(agent="ddqn")
    assert plan(overrides={"temperature": 3}).variant == "temperature=3.0"
