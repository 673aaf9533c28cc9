import json

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import TimeLimit
from rl.toys import Chain, Gates, Walk

import agrl
import grammar


def started(env, macros, **options):
    env = agrl.MacroActionWrapper(env, macros, **options)
    env.reset(seed=0)
    return env


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped", "ignore:.*infinity")
@pytest.mark.parametrize("name", ["CartPole-v1", "agrl/Hanoi-v0"])
@pytest.mark.parametrize("record_steps", [False, True])
def test_it_passes_check_env_and_is_rebuilt_from_its_spec(name, record_steps):
    macros = (macro for macro in [np.array([0, 1]), [1, 1, 0]])
    env = agrl.MacroActionWrapper(gym.make(name), macros, record_steps=record_steps)
    check_env(env, skip_render_check=True)
    assert gym.make(env.spec).action_set[-2:] == [(0, 1), (1, 1, 0)]


def test_the_reward_is_the_plain_sum_and_info_has_the_discounts():
    _, reward, _, _, info = started(Chain(), [(1, 1, 1)], gamma=0.9).step(2)
    assert (reward, info["duration"]) == (3, 3)
    assert info["discounted_reward"] + info["discount"] * 10 == pytest.approx(10.0)
    assert "steps" not in info


def test_a_time_limit_stops_a_macro_and_keeps_the_bootstrap():
    env = started(TimeLimit(Chain(), 2), [(1, 1, 1, 1)], gamma=0.9)
    observation, _, terminated, truncated, info = env.step(2)
    assert (observation, terminated, truncated, env.unwrapped.position) == (2, False, True, 2)
    assert info["discount"] == pytest.approx(0.9**2)


def test_termination_stops_a_macro_with_no_bootstrap():
    _, reward, terminated, _, info = started(Chain(), [(1,) * 9]).step(2)
    assert (reward, terminated, info["duration"], info["discount"]) == (4, True, 4, 0)


def test_recorded_steps_have_own_values_and_are_ready_for_hindsight():
    env = started(Walk(), [(-1, 1, 0)], record_steps=True)
    assert env.action_set == [(-1,), (0,), (1,), (-1, 1, 0)]
    assert env.action_space == gym.spaces.Discrete(4)
    info = env.step(3)[4]
    actions, rewards, observations = zip(*info["steps"], strict=True)
    assert actions == (-1, 1, 0)
    assert [observation[0] for observation in observations] == list(rewards)
    rows = grammar.hindsight(env.action_set, actions, rewards)
    assert rows.reward[rows.action == 3] == pytest.approx([info["discounted_reward"]])


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_it_works_inside_vector_environments(mode):
    def wrap(env):
        return agrl.MacroActionWrapper(env, [(1, 1, 1)], gamma=0.5, record_steps=True)

    envs = gym.make_vec("Chain-v0", 2, vectorization_mode=mode, wrappers=[wrap])
    envs.reset(seed=0)
    _, rewards, _, _, info = envs.step(np.array([0, 2]))
    envs.close()
    assert rewards.tolist() == [0, 3]
    assert info["discounted_reward"].tolist() == [0, 1.75]
    assert list(map(len, info["steps"])) == [1, 3]


@pytest.mark.parametrize(
    ("macros", "message"),
    [
        ([()], "two actions or more"),
        ([(1,)], "two actions or more"),
        ([(0, 2)], "actions are 0 to 1"),
        ([(0, 1), [0, 1]], "macro 2 repeats macro 1"),
        ([0, 1], "sequence of whole numbers"),
        ([(0.0, 1.0)], "sequence of whole numbers"),
        ([{0, 1}], "sequence of whole numbers"),
        (None, "list of tuples"),
    ],
)
def test_bad_macros_are_refused(macros, message):
    with pytest.raises(ValueError, match=message):
        agrl.MacroActionWrapper(Chain(), macros)


def test_other_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="Discrete"):
        agrl.MacroActionWrapper(gym.make("Pendulum-v1"), [])
    with pytest.raises(ValueError, match="wrap each environment"):
        agrl.MacroActionWrapper(gym.make_vec("Chain-v0"), [])
    with pytest.raises(ValueError, match="gamma"):
        agrl.MacroActionWrapper(Chain(), [], gamma=1.5)
    for action in (-1, 2, 0.5):
        with pytest.raises(ValueError, match="from 0 to 1"):
            started(Chain(), []).step(action)


def test_what_a_middle_step_adds_to_info_is_kept():
    class Chatty(Chain):
        def step(self, action):
            *outcome, _ = super().step(action)
            return *outcome, {"at": self.position} | (
                {"found": "key"} if self.position == 2 else {}
            )

    info = started(Chatty(), [(1, 1, 1)], record_steps=True).step(2)[4]
    assert (info["found"], info["at"]) == ("key", 3)
    assert [step.info["at"] for step in info["steps"]] == [1, 2, 3]
    assert info["steps"][1] == (1, 1.0, 2)


def test_over_autoreset_the_call_that_resets_plays_nothing():
    env = started(gym.wrappers.Autoreset(Chain()), [(1,) * 4], record_steps=True)
    assert env.step(2)[2]
    observation, reward, _, _, info = env.step(2)
    assert (observation, reward, info["duration"], info["steps"]) == (0, 0, 0, [])
    assert env.step(2)[1:3] == (4, True)


def test_a_numpy_gamma_leaves_a_spec_that_can_be_written():
    env = agrl.MacroActionWrapper(gym.make("CartPole-v1"), [(0, 1)], gamma=np.float32(0.5))
    assert json.loads(env.spec.to_json())["additional_wrappers"][0]["kwargs"]["gamma"] == 0.5


def test_it_gives_masks_and_meanings_of_its_own_size_and_ends_a_macro_at_a_shut_gate():
    env = agrl.MacroActionWrapper(Gates(), [(0, 0, 0), (2, 1)])
    assert env.get_action_meanings() == ["0", "1", "2", "0*3", "2 1"]
    (shut, info), durations = env.reset(seed=0), set()
    env.action_space.seed(0)
    for _ in range(80):
        allowed = [move[0] != shut for move in env.action_set]
        assert info["action_mask"].tolist() == env.action_masks().tolist() == allowed
        move = env.action_space.sample(info["action_mask"])
        shut, _, terminated, _, info = env.step(move)
        durations |= {info["duration"]} if move == 3 and not terminated else set()
        if terminated:
            shut, info = env.reset()
    assert durations == {1, 2, 3}


def test_multi_discrete_macros_are_written_by_choices_or_by_number():
    played = []
    inner = gym.wrappers.TransformAction(
        Chain(),
        lambda action: played.append(action.tolist()) or 0,
        gym.spaces.MultiDiscrete([2, 3]),
    )
    macros = agrl.discover([np.array([[1, 2], [0, 1]] * 2)], mdl=False)
    env = started(inner, [*macros, (0, 3)])
    assert env.action_set[6:] == [(5, 1), (0, 3)]
    env.step(6), env.step(7)
    assert played == [[1, 2], [0, 1], [0, 0], [1, 0]]
