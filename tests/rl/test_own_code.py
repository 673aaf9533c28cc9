"""Users' own environments, torsos and callbacks, through the public names."""

import json
import random

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces, wrappers
from rl.toys import (
    Chain,
    Cue,
    Gates,
    GatesInView,
    Noise,
    Stop,
    Walk,
    linear_torso,
    outcome,
    short_config,
    stop_after,
    weights_of,
)
from torch import nn

import agrl
from agrl.cli import main
from agrl.errors import AgrlError

AGENTS = ["ddqn", "sac"]
LEARNS_QUICKLY = {"gamma": 0, "update_every": 1, "learning_rate": 0.01, "eval_epsilon": 0}


def walk(seeded=True):
    return wrappers.TimeLimit(Walk(seeded), 37)


def small_torso(space):
    width = int(np.prod(space.shape))
    return nn.Sequential(nn.Flatten(), nn.Linear(width, 8), nn.BatchNorm1d(8), nn.Dropout(0.3))


def play(policy, env, seeds):
    scores = []
    for seed in seeds:
        (observation, info), over = env.reset(seed=seed), False
        policy.reset()
        scores.append(0.0)
        while not over:
            action = policy(observation, mask=info.get("action_mask"))
            assert env.action_space.contains(action)
            observation, reward, terminated, truncated, info = env.step(action)
            scores[-1], over = scores[-1] + reward, terminated or truncated
    return scores


class NotingSeeds(gym.Wrapper):
    def __init__(self, env, seeds):
        super().__init__(env)
        self.seeds = seeds

    def reset(self, *, seed=None, options=None):
        self.seeds.append(seed)
        return self.env.reset(seed=seed)


def stopped_and_resumed(folder, step=180, **fields):
    functions = {key: fields[key] for key in ("env", "torso") if callable(fields.get(key))}
    with pytest.raises(Stop):
        agrl.train(short_config(out=folder, **fields), callback=stop_after(step))
    agrl.resume(folder, **functions)
    return outcome(folder)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_masked_environment_from_a_lambda_trains_stops_resumes_and_plays(agent, tmp_path):
    fields = {"env": lambda: Gates(), "agent": agent}  # it fails on any illegal action
    result = agrl.train(short_config(out=tmp_path / "whole", **fields))
    assert result["n_macros"] > 0
    assert stopped_and_resumed(tmp_path / "broken", **fields) == outcome(tmp_path / "whole")

    seeds = []
    scores = agrl.evaluate(tmp_path / "broken", env=lambda: NotingSeeds(Gates(), seeds))["scores"]
    assert (
        play(agrl.load(tmp_path / "broken").policy(), Gates(), seeds) == scores == result["scores"]
    )


@pytest.mark.parametrize("seed", [0, 3])
def test_a_policy_plays_as_evaluation_does_with_abandon_ship_and_epsilon(seed, tmp_path):
    overrides = {"eval_epsilon": 0.2}
    agrl.train(short_config("CartPole-v1", overrides, macros="repeat", abandon_z=0, out=tmp_path))
    seeds = []
    env = lambda: NotingSeeds(gym.make("CartPole-v1"), seeds)  # noqa: E731
    scores = agrl.evaluate(tmp_path, env=env, episodes=8, seed=seed)
    assert any(move["abandoned"] for move in scores["moves"])
    assert (
        play(agrl.load(tmp_path).policy(seed), gym.make("CartPole-v1"), seeds) == scores["scores"]
    )


def test_a_function_without_an_import_path_is_asked_for_again(tmp_path, capsys):
    with pytest.raises(Stop):
        agrl.train(short_config(lambda: walk(), out=tmp_path), callback=stop_after(50))
    for function in (agrl.resume, agrl.evaluate):
        with pytest.raises(ValueError, match=r"<lambda>.*pass it again from Python, as env="):
            function(tmp_path)
    assert main(["resume", str(tmp_path)]) == 1
    assert "no import path" in capsys.readouterr().err


def test_functions_with_import_paths_are_recorded_and_work_on_the_command_line(tmp_path, capsys):
    env, torso = "rl.toys:Gates", "rl.toys:linear_torso"
    flags = ["--steps", "50", "--eval-episodes", "2", "--set", "env.strict=true"]
    assert main(["train", env, "--torso", torso, "--out", str(tmp_path / "a"), *flags]) == 0
    fields = {"steps": 50, "eval_episodes": 2, "overrides": {"env.strict": True}}
    result = agrl.train(agrl.Config(Gates, torso=linear_torso, out=tmp_path / "b", **fields))
    assert (result["env"], result["variant"].split()[-1]) == (env, f"torso={torso}")
    assert outcome(tmp_path / "a") == outcome(tmp_path / "b")
    capsys.readouterr()
    assert main(["evaluate", str(tmp_path / "b"), "--env", env, "--torso", torso, "--json"]) == 0
    scores = agrl.evaluate(tmp_path / "b", env=Gates, torso=linear_torso)
    assert json.loads(capsys.readouterr().out) == scores
    with pytest.raises(ValueError, match="pass that function again"):
        agrl.load(tmp_path / "b")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"env": Walk()}, "a function that returns a new environment"),
        ({"env": lambda env=Walk(): env}, "must make a new environment each time"),  # noqa: B008
        ({"env": lambda: gym.make_vec("CartPole-v1")}, "must return one gymnasium.Env"),
        ({"torso": lambda space: "a network"}, "must return a torch.nn.Module"),
        ({"torso": lambda space: nn.Flatten(0)}, r"into features \(2, n\)"),
    ],
)
def test_a_bad_function_is_refused_and_leaves_nothing(fields, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        agrl.train(short_config(out=tmp_path / "run", **fields))
    assert not (tmp_path / "run").exists()


def test_a_torso_with_dropout_and_batch_statistics_resumes_exactly_and_plays_steadily(tmp_path):
    result = agrl.train(short_config(torso=small_torso, out=tmp_path / "whole"))
    assert stopped_and_resumed(tmp_path / "broken", torso=small_torso) == outcome(
        tmp_path / "whole"
    )
    weights = weights_of(tmp_path / "whole")
    assert weights["torsos.0.module.2.num_batches_tracked"] == 360 // 4 - 7  # one for each update
    assert agrl.evaluate(tmp_path / "whole", torso=small_torso)["scores"] == result["scores"]
    with pytest.raises(ValueError, match="other weights"):
        agrl.load(tmp_path / "whole", torso=lambda space: nn.Linear(2, 8))


@pytest.mark.parametrize("name", ["rl.toys:ChannelsFirst-v0", "CartPole-v1", "Qbert"])
def test_a_torso_gets_the_space_and_observations_as_they_are(name, tmp_path):
    given, seen = [], []

    def torso(space):
        given.append(space)
        module = nn.Flatten()
        module.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
        return module

    overrides = {"eval_max_steps": 2, "hidden_units": 2}
    agrl.train(short_config(name, overrides, torso=torso, steps=5, out=tmp_path))
    space = (
        gym.make(name).observation_space if "-" in name else spaces.Box(0, 255, (4, 84, 84), "u1")
    )
    agrl.load(tmp_path, torso).act(observation := space.sample())
    assert all(each == space for each in given)
    torch.testing.assert_close(seen[-1], torch.tensor(observation[None]).float())


def test_a_callback_gets_each_line_of_the_metrics_and_cannot_change_them(unbroken, tmp_path):
    lines = []

    def callback(event):
        lines.append(json.dumps(event))
        event.get("scores", []).clear()

    agrl.train(short_config(out=tmp_path), callback=callback)
    assert lines == (tmp_path / "metrics.jsonl").read_text().splitlines()
    assert outcome(tmp_path) == outcome(unbroken)


@pytest.mark.parametrize("kind", ["start", "round", "evaluation"])
def test_a_callback_may_stop_the_run_at_any_event(kind, unbroken, tmp_path):
    def callback(event):
        if event["event"] == kind:
            raise Stop

    with pytest.raises(Stop):
        agrl.train(short_config(out=tmp_path), callback=callback)
    agrl.resume(tmp_path)
    assert outcome(tmp_path) == outcome(unbroken)


def test_init_starts_from_the_weights_and_macros_of_a_run(unbroken, tmp_path):
    agrl.train(short_config(walk, init=unbroken, steps=5, seed=9, out=tmp_path / "idle"))
    assert outcome(tmp_path / "idle")["weights"] == outcome(unbroken)["weights"]
    more = [(1, -1, 1, -1, 0)]
    agrl.train(short_config(init=unbroken, macros=more, out=tmp_path / "on"))
    assert agrl.load(tmp_path / "on").action_set == agrl.load(unbroken).action_set + more
    resumed = stopped_and_resumed(tmp_path / "broken", init=unbroken, macros=more)
    assert resumed == outcome(tmp_path / "on")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"env": "hanoi"}, "actions and observations"),
        ({"agent": "ddqn"}, "init needs agent=sac"),
        ({"overrides": {"hidden_units": 4}}, "init needs hidden_units=16"),
    ],
)
def test_init_says_what_does_not_fit(fields, message, unbroken, tmp_path):
    with pytest.raises(ValueError, match=message):
        agrl.train(short_config(init=unbroken, out=tmp_path / "run", **fields))
    assert not (tmp_path / "run").exists()


def test_a_mask_in_the_observation_is_followed_in_training_and_play(tmp_path):
    result = agrl.train(short_config("GatesInView-v0", out=tmp_path))  # an illegal action fails it
    assert result["n_macros"] > 0
    assert len(play(agrl.load(tmp_path).policy(epsilon=0.5), GatesInView(), [0])) == 1


@pytest.mark.parametrize("wrap", [lambda r: np.array([r]), lambda r: [[r]], torch.tensor])
def test_a_reward_in_an_array_is_read(wrap, tmp_path):
    env = lambda: wrappers.TransformReward(Chain(), lambda _: wrap(2.0))  # noqa: E731
    assert agrl.train(short_config(env, steps=40, out=tmp_path))["score"] == 8


@pytest.mark.parametrize("reward", [np.ones(2), None, "much"])
def test_a_reward_that_is_not_one_number_is_named_with_its_step(reward, tmp_path):
    env = lambda: wrappers.TransformReward(Chain(), lambda _: reward)  # noqa: E731
    with pytest.raises(AgrlError, match=r"step 1 .* gave the reward .* must be one number"):
        agrl.train(short_config(env, out=tmp_path))


def test_taxi_is_never_given_an_illegal_action(tmp_path):
    legal = []

    class Checked(gym.Wrapper):
        def step(self, action):
            legal.append(self.unwrapped.action_mask(self.unwrapped.s)[action])
            return self.env.step(action)

    name = next(key for key in gym.registry if key.startswith("Taxi"))
    agrl.train(short_config(lambda: Checked(gym.make(name)), macros="repeat", out=tmp_path))
    assert len(legal) > 360
    assert all(legal)


class Dials(Chain):
    """Pays for the action [2, 1]. Its mask forbids a 3 on the first dial."""

    action_space = spaces.MultiDiscrete([3, 2], np.int32, start=[1, 0])

    def action_masks(self):
        return [True, True, False, True, True]

    def step(self, action):
        assert self.action_space.contains(action)
        assert action[0] != 3
        return super().step(action.tolist() == [2, 1])


@pytest.mark.parametrize("agent", AGENTS)
def test_multi_discrete_actions_are_flattened_and_masked(agent, tmp_path):
    result = agrl.train(
        short_config(Dials, LEARNS_QUICKLY, agent=agent, macros="none", out=tmp_path)
    )
    assert result["score"] == 4
    assert [move["name"] for move in result["moves"]] == ["1,0", "1,1", "2,0", "2,1", "3,0", "3,1"]
    by_dial = (np.array([1, 1, 0], np.int8), np.array([0, 1], np.int8))
    assert agrl.load(tmp_path).policy()(0, mask=by_dial).tolist() == [2, 1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"action_space": spaces.MultiDiscrete([11] * 3)}, "1,331 combinations.*at most 1,024"),
        ({"action_masks": lambda self: [1, 1]}, "mask has 2 entries"),
        ({"action_masks": lambda self: [0] * 6}, "mask allows nothing"),
        ({"action_masks": lambda self: [0, -np.inf] * 3}, "only 0 and 1"),
    ],
)
def test_actions_or_masks_that_cannot_be_used(changes, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        agrl.train(short_config(type("Broken", (Dials,), changes), out=tmp_path))


def test_a_grid_of_category_numbers_is_learned_from(tmp_path):
    config = short_config(
        "rl.toys:Cue-v0", LEARNS_QUICKLY, agent="ddqn", macros="none", out=tmp_path
    )
    assert agrl.train(config)["score"] == 20


def test_floats_from_a_space_of_bytes_are_refused(tmp_path):
    def scaled():
        return wrappers.TransformObservation(Cue(), lambda grid: grid / 255, None)

    with pytest.raises(ValueError, match=r"Box of shape \(3, 3, 2\) and dtype uint8"):
        agrl.train(short_config(scaled, out=tmp_path))


def test_normalisation_is_saved_resumed_and_frozen_for_evaluation(tmp_path, caplog):
    made, seeds = [], []

    def env():
        made.append(wrappers.NormalizeObservation(NotingSeeds(walk(), seeds)))
        return wrappers.NormalizeReward(made[-1])

    agrl.train(short_config(env, out=tmp_path / "whole"))
    trained = made[0].obs_rms
    assert trained.count > 360
    assert stopped_and_resumed(tmp_path / "broken", env=env) == outcome(tmp_path / "whole")

    seeds.clear()
    scores = agrl.evaluate(tmp_path / "whole", env=env)["scores"]
    np.testing.assert_equal(vars(made[-1].obs_rms), vars(trained))
    own, evaluated = env(), list(seeds)
    assert play(agrl.load(tmp_path / "whole").policy(env=own), own, evaluated) == scores
    assert "policy(env=env)" not in caplog.text
    agrl.load(tmp_path / "whole").policy()
    assert "policy(env=env)" in caplog.text


def test_the_score_is_the_return_before_rewards_are_scaled(tmp_path):
    def env():
        return wrappers.TransformReward(
            wrappers.RecordEpisodeStatistics(Chain()), lambda r: r / 100
        )

    events = []
    overrides = LEARNS_QUICKLY | {"epsilon_final": 1, "rounds": 0}
    result = agrl.train(short_config(env, overrides, out=tmp_path), callback=events.append)
    assert {event["score"] for event in events if event["event"] == "episode"} == {0, 1, 2, 3, 4}
    assert result["score"] >= 1


class GlobalNoise(Noise):
    def __init__(self):
        super().__init__(spaces.Box(0, 1, (2,)))
        self.pay = np.random.random()  # noqa: NPY002

    def step(self, action):
        observation = np.array([np.random.random(), random.random()])  # noqa: NPY002
        return observation, action * self.pay, bool(observation[0] < 0.02), False, {}


def test_an_environment_that_draws_from_global_generators_trains_one_way(tmp_path):
    np.random.seed(5)  # noqa: NPY002
    for name, eval_every in [("often", 23), ("never", 0)]:
        agrl.train(short_config(GlobalNoise, {"eval_every": eval_every}, out=tmp_path / name))
    weights = outcome(tmp_path / "never")["weights"]
    assert outcome(tmp_path / "often")["weights"] == weights
    assert stopped_and_resumed(tmp_path / "broken", env=GlobalNoise)["weights"] == weights
    assert (
        agrl.evaluate(tmp_path / "never", env=GlobalNoise)["scores"]
        == agrl.resume(tmp_path / "never")["scores"]
    )
    assert np.random.random() == np.random.RandomState(5).random()  # noqa: NPY002


@pytest.mark.parametrize("name", ["MiniGrid-Empty-5x5-v0", "BabyAI-GoToLocalS5N2-v0"])
def test_minigrid_and_babyai_need_no_glue(name, tmp_path, capsys):
    result = agrl.train(short_config(name, {"eval_epsilon": 1}, eval_episodes=9, out=tmp_path))
    assert not capsys.readouterr().out
    assert [move["name"] for move in result["moves"][:3]] == ["left", "right", "forward"]
    assert 0 < result["success_rate"] == np.mean(np.array(result["scores"]) > 0) < 1
    assert result["max_frames"] is None
    assert any(play(agrl.load(tmp_path).policy(), gym.make(name), seeds=range(12)))


def test_minigrids_success_does_not_depend_on_shaped_rewards(tmp_path):
    def env():
        lava = wrappers.RecordEpisodeStatistics(gym.make("minigrid:MiniGrid-LavaGapS5-v0"))
        return wrappers.TransformReward(lava, lambda reward: reward + 1)

    config = short_config(env, {"eval_epsilon": 1}, steps=5, eval_episodes=10, out=tmp_path)
    result = agrl.train(config)
    assert result["capped_episodes"] < 5
    assert result["success_rate"] == np.mean(np.array(result["scores"]) > 0) < 0.5


def test_a_life_that_a_wrapper_makes_an_episode_has_its_own_score(tmp_path):
    class TwoLives(gym.Wrapper):
        def reset(self, *, seed=None, options=None):
            return (2, {}) if getattr(self.unwrapped, "position", 0) == 2 else self.env.reset()

        def step(self, action):
            position, reward, *_ = self.env.step(1)
            return position, reward, position % 2 == 0, False, {}

    env = lambda: TwoLives(wrappers.RecordEpisodeStatistics(Chain()))  # noqa: E731
    assert agrl.train(short_config(env, steps=5, out=tmp_path))["scores"] == [2, 2]


def test_a_mask_that_a_wrapper_has_outdated_is_ignored_with_a_warning(tmp_path, caplog):
    env = lambda: wrappers.TransformAction(Gates(False), int, spaces.Discrete(2))  # noqa: E731
    assert agrl.train(short_config(env, steps=5, out=tmp_path))["capped_episodes"] == 0
    assert "not their mask" in caplog.text
    assert agrl.MacroActionWrapper(env(), [(0, 1)]).action_masks().tolist() == [True] * 3


def test_a_mask_may_be_a_property(tmp_path):
    env = type("Sibling", (Dials,), {"action_masks": property(Dials.action_masks)})
    result = agrl.train(
        short_config(env, {"eval_epsilon": 1}, steps=40, eval_episodes=9, out=tmp_path)
    )
    assert [bool(move["steps"]) for move in result["moves"][:6]] == [True] * 4 + [False] * 2


def test_a_function_in_place_of_an_id_gets_none_of_its_arguments(tmp_path):
    result = agrl.train(short_config("hanoi", {"env.disks": 1}, steps=5, out=tmp_path))
    scores = agrl.evaluate(tmp_path, env=lambda: gym.make("agrl/Hanoi-v0", disks=1))
    assert scores["moves"] == result["moves"]


def test_a_layer_in_eval_mode_stays_so(tmp_path):
    agrl.train(short_config(torso=lambda space: nn.BatchNorm1d(2).eval(), steps=60, out=tmp_path))
    assert weights_of(tmp_path)["torsos.0.module.running_mean"].tolist() == [0, 0]


def test_weights_that_are_not_finite_are_never_saved(tmp_path):
    class Unstable(nn.Linear):
        def forward(self, observations):
            features = super().forward(observations)
            return features + (features * 0).sqrt()  # finite, but its gradient is not

    overrides = {"warmup_steps": 40, "checkpoint_every": 20}
    with pytest.raises(RuntimeError, match="at step 40 the weights are not finite"):
        agrl.train(short_config(overrides=overrides, torso=lambda _: Unstable(2, 4), out=tmp_path))
    assert all(np.isfinite(weights).all() for weights in weights_of(tmp_path).values())
