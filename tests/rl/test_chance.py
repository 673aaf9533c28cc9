"""The defaults, on tasks where a good policy must react to chance."""

from itertools import product

import numpy as np
import pytest
from chance_tasks import Tightrope
from rl.toys import advance, short_config, trainer_for

import agrl
from agrl.runs.planning import resolve


@pytest.mark.parametrize(
    ("agent", "macros", "pay"),
    [("sac", "grammar", 1), ("sac", "repeat", 0.001), ("ddqn", "grammar", 1000)],
)
def test_tightrope_is_walked_to_its_end_with_macros_at_any_pay(agent, macros, pay, tmp_path):
    settings = {"env.pay": pay, "hidden_units": 32}
    config = agrl.Config(
        Tightrope, agent=agent, macros=macros, steps=2_000, overrides=settings, out=tmp_path
    )
    result = agrl.train(config)
    assert result["n_macros"] > 0
    assert result["scores"] == pytest.approx([40 * pay] * 30)

    policy = agrl.load(tmp_path).policy()
    assert [policy(safe) for safe in [0, 1, 2, 3] * 100] == [0, 1, 2, 3] * 100


@pytest.mark.parametrize("limit", [0.2, None])
def test_a_limit_on_regret_saves_an_agent_that_chooses_macros(limit, tmp_path):
    settings = {"choose_macros": True, "abandon_limit": limit, "hidden_units": 32, "abandon_z": 2}
    macros = list(product(range(4), repeat=3))
    config = agrl.Config(Tightrope, macros=macros, steps=2_000, overrides=settings, out=tmp_path)
    score = agrl.train(config)["score"]
    assert score == 40 if limit else score < 20


@pytest.mark.parametrize("macros", ["none", [(1,) * 16, (0, 1) * 4]])
def test_macros_take_part_in_random_play_and_leave_its_share_of_steps_alone(macros):
    settings = {"choose_macros": False, "epsilon_final": 0.3, "epsilon_decay_steps": 0}
    settings |= {"steps": 6_000, "replay_size": 10_000, "update_every": 10**6, "rounds": 0}
    with trainer_for(
        short_config("Binary-v0", settings | {"env.max_episode_steps": 6_000}, macros=macros)
    ) as trainer:
        advance(trainer, 6_000)
    steps, slots = trainer.replay.steps, np.arange(100, 6_000)
    is_random, in_macro = steps.read("is_random", slots), steps.read("move", slots) >= 2
    assert is_random.mean() == pytest.approx(0.3, abs=0.04)
    assert in_macro.any() == (macros != "none")
    assert is_random[in_macro].all()


@pytest.mark.parametrize("env", ["Pong", "hanoi", "CartPole-v1"])
def test_only_the_papers_preset_has_the_papers_biases(env):
    fast, paper = (resolve(agrl.Config(env, preset=name)).settings for name in ("fast", "paper"))
    assert (fast.abandon.abandon_limit, fast.sac.entropy_reward) == (0.2, False)
    assert (paper.abandon.abandon_limit, paper.sac.entropy_reward) == (None, True)
    assert paper.network.choose_macros


@pytest.mark.parametrize("env", ["CartPole-v1", "MiniGrid-Dynamic-Obstacles-6x6-v0"])
def test_settings_of_chosen_macros_make_no_other_run_where_macros_only_explore(env, caplog):
    settings = {"abandon_z": None, "macro_corrections": False}
    assert resolve(agrl.Config(env, overrides=settings)) == resolve(agrl.Config(env))
    assert "abandon_z is ignored" in caplog.text
    chosen = resolve(agrl.Config(env, overrides=settings | {"choose_macros": True}))
    assert chosen.variant == "abandon_z=None choose_macros=True macro_corrections=False"
