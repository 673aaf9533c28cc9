"""What a score means: its protocol, its spread, its limits and its rate of success."""

import json

import gymnasium as gym
import pytest
from rl.toys import Chain, short_config

import agrl
from agrl.cli import main
from agrl.runs.planning import resolve


@pytest.mark.parametrize("agent", ["sac", "ddqn"])
@pytest.mark.parametrize(
    ("env", "preset", "epsilon"),
    [
        ("CartPole-v1", "fast", 0),
        ("CartPole-v1", "paper", 0),
        ("hanoi", "fast", 0),
        ("MiniGrid-Empty-5x5-v0", "fast", 0),
        ("Pong", "fast", 0.01),
        ("Pong", "paper", 0.05),
    ],
)
def test_evaluation_is_greedy_outside_atari_and_alike_for_both_agents(env, preset, epsilon, agent):
    plan = resolve(agrl.Config(env, agent=agent, preset=preset))
    assert plan.settings.evaluation.eval_epsilon == epsilon


def test_epsilon_can_be_given_and_the_score_says_so(unbroken, capsys):
    greedy, random = agrl.evaluate(unbroken), agrl.evaluate(unbroken, epsilon=1)
    assert (greedy["protocol"], random["protocol"]) == ({"epsilon": 0}, {"epsilon": 1})
    assert greedy["scores"] != random["scores"]
    first, second = greedy["scores"]
    assert greedy["score_std"] == pytest.approx(abs(first - second) / 2**0.5)
    assert main(["evaluate", str(unbroken), "--epsilon", "0.25"]) == 0
    printed = capsys.readouterr().out
    assert "±" in printed
    assert "0.25" in printed


@pytest.mark.parametrize("epsilon", [-0.1, 2, float("nan"), "some", True])
def test_an_epsilon_that_is_no_chance_is_refused(epsilon, unbroken):
    with pytest.raises(ValueError, match="epsilon must be"):
        agrl.evaluate(unbroken, epsilon=epsilon)
    with pytest.raises(ValueError, match="epsilon must be"):
        agrl.load(unbroken).policy(epsilon=epsilon)


def test_a_pong_agent_is_scored_with_sticky_actions(tmp_path, capsys):
    result = agrl.train(short_config("Pong", {"eval_max_steps": 5}, steps=5, out=tmp_path))
    sticky = agrl.evaluate(tmp_path, env="ALE/Pong-v5")
    assert result["protocol"] == {"epsilon": 0.01, "sticky_actions": 0, "noop_max": 30}
    assert sticky["protocol"] == result["protocol"] | {"sticky_actions": 0.25}
    assert main(["evaluate", str(tmp_path), "--env", "ALE/Pong-v5"]) == 0
    assert "sticky" in capsys.readouterr().out
    with pytest.raises(ValueError, match="belong to another task"):
        agrl.evaluate(tmp_path, env="Breakout")


def test_without_a_time_limit_evaluation_stays_in_proportion_and_says_so(tmp_path, caplog, capsys):
    cliff = next(name for name in gym.registry if name.startswith("CliffWalking-"))
    result = agrl.train(short_config(cliff, steps=5, out=tmp_path))
    assert (result["max_frames"], result["capped_episodes"]) == (1_000, 2)
    assert "2 of 2 evaluation episodes were cut off at 1,000 steps" in caplog.text
    assert main(["evaluate", str(tmp_path), "--json", "--set", "env.max_episode_steps=1200"]) == 0
    assert json.loads(capsys.readouterr().out)["max_frames"] == 1_200


def test_evaluations_that_only_time_out_count_as_failures(tmp_path):
    made = []

    class SucceedsOnce(gym.Wrapper):
        """It speaks of success only when it terminates, which only the last evaluation does."""

        def step(self, action):
            observation, reward, *_ = self.env.step(action)
            wins = len(made) == 12  # one to train in, one to check the function, and ten to score
            return observation, reward, wins, not wins, {"is_success": True} if wins else {}

    def env():
        made.append(SucceedsOnce(Chain()))
        return made[-1]

    result = agrl.train(short_config(env, {"eval_every": 1}, steps=10, out=tmp_path))
    assert (result["success_rate"], result["mean_success_rate"]) == (1, 0.1)


class Lottery(gym.Env):
    """An episode lasts a random number of steps, each of which pays 1."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def __init__(self, drawn):
        self._drawn = drawn

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._left = int(self.np_random.integers(1, 200))
        self._drawn.append((id(self), self._left))
        return 0, {}

    def step(self, action):
        self._left -= 1
        return 0, 1.0, self._left == 0, False, {}


@pytest.mark.parametrize(("episodes", "n_environments"), [(20, 8), (8, 8), (7, 1)])
def test_every_episode_begun_side_by_side_is_scored(episodes, n_environments, tmp_path):
    drawn = []

    def lottery():
        return Lottery(drawn)

    overrides = {"steps": 5, "eval_batch": 8, "eval_max_steps": 150}
    agrl.train(short_config(lottery, overrides, out=tmp_path, macros="none"))
    drawn.clear()
    result = agrl.evaluate(tmp_path, env=lottery, episodes=episodes)
    environments, lengths = zip(*drawn, strict=True)
    assert (len(lengths), len(set(environments))) == (episodes, n_environments)
    assert len(set(lengths)) > episodes * 0.7
    assert sorted(result["scores"]) == sorted(min(length, 150) for length in lengths)
    assert result["capped_episodes"] == sum(length > 150 for length in lengths)
    assert agrl.evaluate(tmp_path, env=lottery, episodes=episodes) == result


def test_episodes_played_side_by_side_keep_counts_of_their_own(tmp_path):
    """With no chance in the task or the policy, each is then the episode played alone."""
    overrides = {"steps": 5, "eval_batch": 6, "eval_max_steps": 40}
    agrl.train(short_config("hanoi", overrides, preset="sparse", out=tmp_path))
    alone, together = (agrl.evaluate(tmp_path, episodes=episodes) for episodes in (1, 6))
    steps = [move["steps"] for move in alone["moves"]]
    assert sum(map(bool, steps)) > 1
    assert [move["steps"] for move in together["moves"]] == [6 * each for each in steps]
