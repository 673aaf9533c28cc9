"""A training step against the emulator's, and against one of Stable-Baselines3's DQN."""

import cProfile
import pstats
from collections.abc import Iterator
from contextlib import contextmanager

import gymnasium as gym
import numpy as np
import pytest
from pytest_benchmark.fixture import BenchmarkFixture
from racing import Race, Report
from stable_baselines3 import DQN

import agrl
from agrl.agent.trainer import Trainer
from agrl.config.presets import preset_settings
from agrl.envs.inspection import Env
from agrl.envs.making import make_env
from agrl.runs.assembly import Assembly, first_agent
from agrl.runs.planning import resolve

N_MACROS = 32
WARMUP_STEPS = 400
REPLAY_SIZE = 10_000
BATCH_SIZE = 32
UPDATE_EVERY = 4
BLOCK_STEPS = 40
BLOCKS = 30
FAST_BLOCK_STEPS = 200
PREPROCESSING = preset_settings("fast", "sac", "atari").atari
HOLDS = [(button,) * length for button in (2, 3, 4, 5) for length in (2, 4, 8, 16)]


@pytest.fixture
def trainer() -> Iterator[Trainer]:
    rng = np.random.default_rng(0)
    macros = [tuple(rng.integers(6, size=2 + index % 15).tolist()) for index in range(N_MACROS)]
    overrides = {
        "warmup_steps": WARMUP_STEPS,
        "replay_size": REPLAY_SIZE,
        "batch_size": BATCH_SIZE,
        "update_every": UPDATE_EVERY,
        # No random moves, so that on both sides every step needs the network.
        "epsilon_final": 0,
        "epsilon_decay_steps": 0,
    }
    config = agrl.Config("Qbert", agent="ddqn", preset="paper", macros=macros, overrides=overrides)
    with warm_trainer(config) as trainer:
        yield trainer


def fast_config(threads: int = 1) -> agrl.Config:
    """The default as it is for most of a run: with macros, learning, and seldom a random move."""
    overrides = {"warmup_steps": WARMUP_STEPS, "epsilon_decay_steps": 0, "threads": threads}
    return agrl.Config("Qbert", macros=HOLDS, overrides=overrides)


@contextmanager
def warm_trainer(config: agrl.Config) -> Iterator[Trainer]:
    # Once glibc has freed a large block it keeps its heap, as in a run after the first checkpoint.
    bytearray(10_000_000)
    assembly = Assembly(resolve(config))
    with assembly.open_env() as env:
        trainer = assembly.trainer(first_agent(assembly, env), env)
        advance(trainer, WARMUP_STEPS + BLOCK_STEPS)
        yield trainer


def advance(trainer: Trainer, steps: int = BLOCK_STEPS) -> None:
    for _ in range(steps):
        trainer.advance()


def play_at_random(env: Env, steps: int) -> None:
    for action in env.np_random.integers(6, size=steps).tolist():
        if any(env.step(action)[2:4]):
            env.reset()


@pytest.mark.parametrize(("output", "most"), [("with screens", 5), ("with no screens", 7)])
def test_a_step_of_fast_against_the_emulators(
    race: Race, report: Report, output: str, most: float
) -> None:
    """With screens, the emulator gives the pooled and shrunk stack that any agent is given."""
    if output == "with screens":
        env = make_env("Qbert", {}, PREPROCESSING)
    else:
        env = gym.make("ALE/Qbert-v5", obs_type="ram", repeat_action_probability=0.0).unwrapped
    env.reset(seed=0)
    with env, warm_trainer(fast_config()) as trainer:
        ratio = race(
            lambda: advance(trainer, FAST_BLOCK_STEPS),
            lambda: play_at_random(env, FAST_BLOCK_STEPS),
            rounds=BLOCKS // 2,
        )
    report["A step of fast, in steps of the emulator"][output] = 1 / ratio
    assert 1 / ratio < most


def test_steps_per_second_against_sb3(race: Race, report: Report, trainer: Trainer) -> None:
    rival = DQN(
        "CnnPolicy",
        make_env("Qbert", {}, PREPROCESSING),  # the same, so only the agents differ
        buffer_size=REPLAY_SIZE,
        learning_starts=WARMUP_STEPS,
        batch_size=BATCH_SIZE,
        train_freq=UPDATE_EVERY,
        exploration_initial_eps=0,
        exploration_final_eps=0,
        device="cpu",
        seed=0,
    ).learn(WARMUP_STEPS + BLOCK_STEPS)
    ratio = race(
        lambda: advance(trainer),
        lambda: rival.learn(BLOCK_STEPS, reset_num_timesteps=False),
        rounds=BLOCKS,
    )
    report["AG-DDQN with 32 macros"]["times SB3's DQN"] = ratio
    assert ratio >= 1.25


def test_share_outside_torch_and_the_emulator(
    benchmark: BenchmarkFixture, report: Report, trainer: Trainer
) -> None:
    """An upper bound: tensor operators and screen reads are charged to their callers."""
    profile = cProfile.Profile()
    benchmark.pedantic(profile.runcall, (advance, trainer), rounds=BLOCKS // 2)
    inside = total = 0.0
    for (file, _, name), (_, _, seconds, _, _) in pstats.Stats(profile).stats.items():  # type: ignore[attr-defined]
        total += seconds
        if "/torch/" in file or "/ale_py/" in file or (file == "~" and "torch" in name):
            inside += seconds
    share = 1 - inside / total
    report["Outside torch and the emulator"]["percent of time"] = 100 * share
    assert share < 0.10
