import json
import subprocess
import sys

import ale_py
import gymnasium as gym
import minari
import numpy as np
import pandas as pd
import pytest
from minari.data_collector import EpisodeBuffer
from shared_data import shared_file

import agrl
import grammar

HANOI = ["abcdef".index(letter) for letter in "bafbcdbafecfbafbcdbcfecdbafbcdb"]
LOW, HIGH = [0, 1, 1] * 30, [2, 3, 4] * 30


def actions_in(macros):
    return {action for macro in macros for action in macro}


@pytest.mark.parametrize("episodes", [[HANOI], [np.array(HANOI, np.uint8)], np.array([HANOI])])
def test_the_papers_example_gives_its_four_macros_as_plain_ints(episodes):
    macros = agrl.discover(episodes, mdl=False)
    spelled = {"".join("abcdef"[action] for action in macro) for macro in macros}
    assert spelled == {"bc", "ec", "baf", "bafbcd"}
    assert {type(action) for action in actions_in(macros)} == {int}


def test_macros_are_ranked_as_top_does_and_capped():
    ranked = [tuple(rule.expand()) for rule in grammar.induce(HANOI).top(2, max_length=3)]
    assert agrl.discover([HANOI], mdl=False, max_macros=2, max_length=3) == ranked


@pytest.mark.parametrize("episodes", [[], [[]], [[1] * 50], [[0, 1, 2]]])
def test_it_may_find_nothing(episodes):
    assert agrl.discover(episodes) == []


def test_best_keeps_the_highest_returns():
    assert actions_in(agrl.discover([LOW, HIGH], returns=[-1, 2], best=1)) == {2, 3, 4}
    assert actions_in(agrl.discover([LOW, HIGH], returns=[-1, 2], best=9)) == {0, 1, 2, 3, 4}


@pytest.mark.parametrize(
    ("episodes", "options", "message"),
    [
        ([LOW], {"best": 1}, "best needs returns"),
        ([LOW], {"returns": [1]}, "add best"),
        ([LOW], {"returns": [1, 2], "best": 1}, "each of the 1 episodes"),
        ([LOW], {"returns": [np.nan], "best": 1}, "finite"),
        ([LOW], {"returns": [1], "best": 0}, "at least 1"),
        ([LOW], {"max_macros": -1}, "max_macros"),
        ([LOW], {"max_length": 1}, "max_length"),
        (LOW, {}, r"\[actions\]"),
        (np.array(LOW), {}, r"\[actions\]"),
        ("episodes.json", {}, "list"),
    ],
)
def test_bad_arguments_are_refused(episodes, options, message):
    with pytest.raises(ValueError, match=message):
        agrl.discover(episodes, **options)


@pytest.mark.filterwarnings("ignore::UserWarning:minari")
def test_a_minari_dataset_brings_its_own_returns(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    buffers = [
        EpisodeBuffer(
            observations=[0] * 91,
            actions=actions,
            rewards=[reward] * 90,
            terminations=[False] * 89 + [True],
            truncations=[False] * 90,
        )
        for actions, reward in [(LOW, 0.0), (HIGH, 1.0)]
    ]
    space = gym.spaces.Discrete(5)
    dataset = minari.create_dataset_from_buffers(
        "toy/walk-v0", buffers, action_space=space, observation_space=space
    )
    assert agrl.discover(dataset) == agrl.discover([LOW, HIGH])
    assert actions_in(agrl.discover(dataset, best=1)) == {2, 3, 4}


def test_discover_and_the_wrapper_do_not_import_torch():
    script = """
import sys, agrl, gymnasium
env = agrl.MacroActionWrapper(gymnasium.make("agrl/Hanoi-v0"), agrl.discover([[0, 1, 2] * 30]))
env.reset()
assert env.step(6)[4]["duration"] > 1
assert "torch" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def fewest_moves(action_set, actions):
    rows = grammar.hindsight(action_set, actions, np.zeros(len(actions)))
    best = {0: []}
    for start, length, move in zip(rows.start, rows.length, rows.action, strict=True):
        if start + length not in best or len(best[start]) + 1 < len(best[start + length]):
            best[start + length] = [*best[start], move]
    return best[len(actions)]


def test_private_eye_is_replayed_in_under_a_third_of_its_decisions():
    actions = json.loads(shared_file("atari-play/PrivateEye.json").read_text())["actions"][::4]
    gym.register_envs(ale_py)
    game = gym.make("ALE/PrivateEye-v5", repeat_action_probability=0.0, obs_type="ram")
    env = agrl.MacroActionWrapper(game, agrl.discover([actions]))
    moves = fewest_moves(env.action_set, actions)
    env.reset(seed=0)
    score = sum(env.step(move)[1] for move in moves)
    print(f"{score} points in {len(moves)} of {len(actions)} decisions")
    assert score == 100_400
    assert len(moves) < len(actions) / 3


def test_a_data_frame_is_not_read_as_its_column_names():
    with pytest.raises(ValueError, match="not a DataFrame"):
        agrl.discover(pd.DataFrame({"step": [0, 1], "steps": [1, 0]}))
