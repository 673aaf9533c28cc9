"""Small environments and short runs. A process finds them as `rl.toys:Id`."""

import json
from contextlib import contextmanager
from typing import ClassVar

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from torch import nn

import agrl
from agrl.config.presets import preset_settings
from agrl.runs.arrays import read_arrays
from agrl.runs.assembly import Assembly, first_agent
from agrl.runs.planning import resolve

CHAIN_LENGTH = 4


class Chain(gym.Env):
    """Four steps to the end whatever is played. Each pays its action, 0 or 1."""

    observation_space = spaces.Discrete(CHAIN_LENGTH + 1)
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position = 0
        return 0, {}

    def step(self, action):
        assert self.position < CHAIN_LENGTH, "stepped after the end"
        self.position += 1
        return self.position, float(action), self.position == CHAIN_LENGTH, False, {}


class Walk(gym.Env):
    """A noisy walk with actions -1, 0 and 1. It writes every observation into one array."""

    observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float32)
    action_space = spaces.Discrete(3, start=-1)
    on_step: ClassVar = []  # functions of the environment and the action

    def __init__(self, seeded=True, poison=None):
        self.seeded, self.poison = seeded, poison
        self.observation = np.zeros(2, np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.noise = self.np_random if self.seeded else np.random.default_rng()
        self.observation[:] = self.noise.normal(), 0
        return self.observation, {}

    def step(self, action):
        assert action in (-1, 0, 1)
        for hook in self.on_step:
            hook(self, action)
        self.observation += 0.3 * action + self.noise.normal(0, 0.3), 0.01
        reward = np.nan if self.poison == "reward" else float(self.observation[0])
        if self.poison == "observation":
            self.observation[1] = np.nan
        return self.observation, reward, bool(abs(self.observation[0]) > 4), False, {}


class Noise(gym.Env):
    """Random observations from any space."""

    action_space = spaces.Discrete(2)

    def __init__(self, space):
        self.observation_space = space

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), float(action), False, False, {}


class Gates(gym.Env):
    """Each step shuts one of three gates at random, and trying the shut one would pay best."""

    observation_space = spaces.Discrete(3)
    action_space = spaces.Discrete(3)

    def __init__(self, strict=True):
        self.strict, self.steps = strict, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self._shut_a_gate()

    def step(self, action):
        assert action != self.shut or not self.strict, "the action is illegal"
        reward = 5.0 if action == self.shut else float(action == 0)
        self.steps += 1
        observation, info = self._shut_a_gate()
        return observation, reward, self.steps == 20, False, info

    def _shut_a_gate(self):
        self.shut = int(self.np_random.integers(3))
        return self.shut, {"action_mask": (np.arange(3) != self.shut).astype(np.int8)}


class GatesInView(gym.ObservationWrapper):
    """Gates, with the mask in the observation, as PettingZoo and RLlib have it."""

    def __init__(self, strict=True):
        super().__init__(Gates(strict))
        parts = {"action_mask": spaces.MultiBinary(3), "observation": spaces.Discrete(3)}
        self.observation_space = spaces.Dict(parts)

    def reset(self, **options):
        return super().reset(**options)[0], {}

    def step(self, action):
        return *super().step(action)[:4], {}

    def observation(self, shut):
        return {"action_mask": (np.arange(3) != shut).astype(np.int8), "observation": shut}


class Dawn(Noise):
    """A colour image whose first frame is dark."""

    def __init__(self):
        super().__init__(spaces.Box(0, 255, (20, 20, 3), np.uint8))

    def reset(self, **options):
        observation, info = super().reset(**options)
        return observation // 16, info


class Cue(gym.Env):
    """One cell of a grid of category numbers says which action pays."""

    action_space = spaces.Discrete(2)

    def __init__(self, side=3):
        self.observation_space = spaces.Box(0, 255, (side, side, 2), np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._draw(), {}

    def step(self, action):
        reward = float(action == self.cue % 2)
        return self._draw(), reward, False, False, {}

    def _draw(self):
        grid = np.ones(self.observation_space.shape, np.uint8)
        grid[1, 1, 0] = self.cue = self.np_random.integers(2, 9)
        return grid


SPACES = {
    "ChannelsFirst": spaces.Box(0, 255, (3, 40, 60), np.uint8),
    "ChannelsLast": spaces.Box(0, 255, (40, 60, 3), np.uint8),
    "Grey": spaces.Box(0, 1, (20, 30), np.float32),
    "Stacked": spaces.Box(0, 255, (2, 20, 30, 3), np.uint8),
    "StackedLast": spaces.Box(0, 1, (16, 16, 3, 2), np.float32),
    "Grid": spaces.Box(0, 1, (5, 5, 2), np.bool_),
    "Scalar": spaces.Box(-1, 1, (), np.float64),
    "Discrete": spaces.Discrete(5, start=-2),
    "Binary": spaces.MultiBinary(4),
    "Nested": spaces.Dict(
        [
            ("b", spaces.Tuple([spaces.Discrete(2), spaces.Box(0, 9, (2,))])),
            ("a", spaces.Discrete(3)),
        ]
    ),
}

if "Chain-v0" not in gym.registry:
    gym.register("Chain-v0", Chain)
    gym.register("Walk-v0", Walk, max_episode_steps=37)
    gym.register("Gates-v0", Gates)
    gym.register("GatesInView-v0", lambda strict=True: GatesInView(strict))
    gym.register("Dawn-v0", Dawn, max_episode_steps=20)
    gym.register("Cue-v0", Cue, max_episode_steps=20)
    gym.register("Text-v0", Noise, kwargs={"space": spaces.Text(5)})
    for name, space in SPACES.items():
        gym.register(f"{name}-v0", Noise, max_episode_steps=20, kwargs={"space": space})

# Two rounds, at steps 100 and 200, in a ring that wraps, with evaluations and checkpoints between.
SHORT_RUN = {
    "steps": 360,
    "eval_episodes": 2,
    "rounds": 2,
    "hidden_units": 16,
    "choose_macros": True,
    "batch_size": 8,
    "replay_size": 150,
    "warmup_steps": 30,
    "epsilon_final": 0.2,  # varied enough that some macros are abandoned
    "first_round": 100,
    "round_every": 100,
    "greedy_every": 10,
    "greedy_max_steps": 25,
    "random_steps_after_round": 10,
    "target_sync_every": 50,
    "abandon_warmup": 5,
    "abandon_window": 40,
    "checkpoint_every": 70,
    "log_every": 60,
    "eval_every": 150,
    "interim_eval_episodes": 1,
}


def settings_with(**changes):
    """For a test of one part. With Hanoi's, none of the optional mechanisms is on."""
    plain = {"gamma": 0.99, "n_step": 8, "motion_gain": 1, "macro_corrections": False}
    plain |= {"balanced_replay": True, "anneal_share": 0}
    plain |= {"actor_loss": "soft_value", "entropy_reward": True}
    return preset_settings("fast", "sac", "hanoi").changed(plain | changes)


def short_config(env="Walk-v0", overrides=(), **fields):
    settings = {key: value for key, value in SHORT_RUN.items() if key not in fields}
    return agrl.Config(env, device="cpu", overrides=settings | dict(overrides), **fields)


def short_command(out, *flags, env="Walk-v0", **overrides):
    settings = [f"{key}={value}" for key, value in (SHORT_RUN | overrides).items()]
    return ["train", env, "--device", "cpu", "--out", str(out), *flags, "--set", *settings]


@contextmanager
def trainer_for(config):
    assembly = Assembly(resolve(config))
    with assembly.open_env() as env:
        yield assembly.trainer(first_agent(assembly, env), env)


def advance(trainer, steps):
    """The rounds that were held."""
    return [held for _ in range(steps) if (held := trainer.advance())]


def events_of(config, kind):
    events = []
    agrl.train(config, callback=events.append)
    return [event for event in events if event["event"] == kind]


def walk_for(max_episode_steps=37, seeded=True):
    return gym.wrappers.TimeLimit(Walk(seeded), max_episode_steps)


def linear_torso(space):
    return nn.Linear(space.shape[0], 5)


class Stop(Exception):
    pass


def stop_after(step):
    """A callback that ends a run at its first event from this step on."""

    def callback(event):
        if event["step"] >= step:
            raise Stop

    return callback


def weights_of(folder):
    return read_arrays(folder / "model.safetensors")["agent"]["weights"]


def outcome(folder):
    """All that a run leaves behind, less the time that it took."""
    return {
        "weights": {name: array.tobytes() for name, array in weights_of(folder).items()},
        "result": json.loads((folder / "result.json").read_text()) | {"cpu_seconds": None},
        "macros": (folder / "macros.json").read_text(),
        "metrics": (folder / "metrics.jsonl").read_text(),
    }
