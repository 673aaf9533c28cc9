"""The replay buffer, under the real Stable-Baselines3."""

import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from chance_tasks import Tightrope
from rl.toys import CHAIN_LENGTH, Chain, Noise
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import agrl
from agrl.agent.device import using_threads
from agrl.sb3 import HindsightReplayBuffer


@pytest.fixture(autouse=True)
def one_thread():
    with using_threads(1):
        yield


def wrapped(env=None, macros=((1, 1, 1),), record_steps=True):
    return agrl.MacroActionWrapper(env or Chain(), macros, gamma=0.5, record_steps=record_steps)


def dqn(env, policy="MlpPolicy", **options):
    options |= {"buffer_size": 2_000, "device": "cpu", "seed": 0}
    return DQN(policy, env, replay_buffer_class=HindsightReplayBuffer, **options)


def rows_after(env, moves):
    """(state, move, reward, discount, next state), once DQN has played these moves."""
    model, script = dqn(env, train_freq=1), iter(moves)
    model._sample_action = lambda *_: (np.array(next(script)),) * 2
    model.learn(np.size(moves))
    buffer = model.replay_buffer
    batch = buffer._get_samples(np.arange(buffer.size()))
    discounts = batch.discounts * (1 - batch.dones)
    columns = (batch.observations, batch.actions, batch.rewards, discounts, batch.next_observations)
    return sorted(zip(*(column.ravel().tolist() for column in columns), strict=True))


def test_a_macro_gives_rows_for_all_that_is_within_it_and_reactive_play_gives_it_none():
    primitives = [(0, 1, 1, 0.5, 1), (1, 1, 1, 0.5, 2), (2, 1, 1, 0.5, 3), (3, 1, 1, 0, 4)]
    macros = [(1, 1, 1), (1, 1)]
    within = [(0, 2, 1.75, 0.125, 3), (0, 3, 1.5, 0.25, 2), (1, 3, 1.5, 0.25, 3)]
    assert rows_after(wrapped(macros=macros), [[2], [1]]) == sorted(primitives + within)
    assert rows_after(wrapped(macros=macros), [[1]] * 4) == primitives


def test_a_macro_cut_short_has_its_row_and_a_time_limit_keeps_the_bootstrap():
    rows = rows_after(wrapped(gym.wrappers.TimeLimit(Chain(), 2)), [[2], [1]])
    assert [row for row in rows if row[1] == 2] == [(0, 2, 1.5, 0.25, 2)]


def test_no_row_mixes_two_environments():
    rows = rows_after(DummyVecEnv([wrapped, wrapped]), [[2, 0], [1, 1]])
    assert [row for row in rows if row[1] == 2] == [(0, 2, 1.75, 0.125, 3)]
    assert len(rows) == 7


def test_images_are_stored_with_their_channels_first():
    env = wrapped(Noise(gym.spaces.Box(0, 255, (36, 40, 3), np.uint8)))
    buffer = dqn(env, "CnnPolicy").learn(12).replay_buffer
    steps = np.flatnonzero(buffer.actions[: buffer.size()] < 2)
    assert len(steps) > 12
    assert buffer.observations.shape[2:] == (3, 36, 40)
    np.testing.assert_equal(buffer.observations[steps[1:]], buffer.next_observations[steps[:-1]])


def test_dqn_learns_the_discounted_value_of_a_macro():
    options = {"learning_rate": 3e-3, "train_freq": 1, "target_update_interval": 50}
    model = dqn(wrapped(), exploration_final_eps=1.0, **options).learn(800)
    best = sum(0.5**step for step in range(CHAIN_LENGTH))
    # With the plain sum and one discount, the macro would be worth 3.5.
    values = model.q_net(torch.tensor([0])).detach().numpy()[0]
    np.testing.assert_allclose(values, [best - 1, best, best], atol=0.05)


def test_macros_do_not_wreck_a_policy_that_reacts_to_chance():
    env = agrl.MacroActionWrapper(
        Tightrope(), [(a, b) for a in range(4) for b in (0, 3)], 0.9, True
    )
    options = {"learning_rate": 3e-3, "train_freq": 2, "target_update_interval": 100}
    model = dqn(env, exploration_fraction=0.5, **options).learn(2_000)
    assert model.predict(np.arange(4), deterministic=True)[0].tolist() == [0, 1, 2, 3]


def test_vec_normalize_may_wrap_it():
    env = DummyVecEnv([lambda: wrapped(gym.make("CartPole-v1"))])
    buffer = dqn(VecNormalize(env, clip_obs=1.0)).learn(200).replay_buffer
    assert buffer.dones.sum() > 5
    assert np.abs(buffer.next_observations[..., 2]).max() < 0.3  # the pole's own angle


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (Chain(), "record_steps=True"),
        (wrapped(record_steps=False), "record_steps=True"),
        (gym.wrappers.TransformReward(wrapped(), lambda reward: reward + 1), "move that wrapper"),
        (gym.wrappers.FlattenObservation(wrapped()), "move that wrapper"),
    ],
)
def test_an_environment_that_would_give_wrong_rows_is_refused(env, message):
    with pytest.raises(ValueError, match=message):
        dqn(env).learn(4)


def test_the_example_solves_hanoi(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "docs/examples/sb3_dqn.py"))["main"]()
    assert "Score: 100" in capsys.readouterr().out
