import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from rl.toys import CHAIN_LENGTH, Chain
from stable_baselines3 import DQN

import agrl
from agrl.networks.device import using_threads

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(scope="module")
def example():
    with using_threads(1):
        yield runpy.run_path(str(DOCS / "examples" / "sb3_dqn.py"))


def test_sb3_learns_the_discounted_value_of_a_macro(example):
    env = agrl.MacroActionWrapper(Chain(), [(1, 1, 1)], gamma=0.5)
    model = DQN(
        "MlpPolicy",
        env,
        gamma=0.5,
        replay_buffer_class=example["MacroReplayBuffer"],
        buffer_size=1_000,
        learning_rate=3e-3,
        train_freq=1,
        target_update_interval=50,
        exploration_final_eps=1.0,
        device="cpu",
        seed=0,
    ).learn(800)
    best = sum(0.5**step for step in range(CHAIN_LENGTH))
    # With the plain sum and one discount, the macro would be worth 3.5.
    values = model.q_net(torch.tensor([0])).detach().numpy()[0]
    np.testing.assert_allclose(values, [best - 1, best, best], atol=0.05)


def test_the_sb3_example_solves_hanoi(example, capsys):
    example["main"]()
    assert "Score: 100" in capsys.readouterr().out
