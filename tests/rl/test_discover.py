import gzip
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
from agrl.cli import main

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
        ([LOW], {"returns": [10**400], "best": 1}, "finite"),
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
    assert agrl.discover(tmp_path / "toy" / "walk-v0") == agrl.discover([LOW, HIGH])

    box = gym.spaces.Box(0, 9, (), np.float32)
    continuous = minari.create_dataset_from_buffers(
        "toy/drive-v0", buffers, action_space=box, observation_space=space
    )
    with pytest.raises(ValueError, match=r"action space Box\(0.0, 9.0"):
        agrl.discover(continuous)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps([LOW, HIGH])),
        ("a.json", json.dumps({"frame_skip": 4, "episodes": [LOW, HIGH]})),
        ("a.jsonl", f"{list(map(float, LOW))}\r{HIGH}\r"),
        ("a.JSONL", f"\ufeff{LOW}\r\n\r\n{HIGH}"),
        ("a.jsonl", "".join(f'{{"actions": {each}, "seed": 1}}\n' for each in (LOW, HIGH))),
    ],
    ids=["list", "object", "floats", "lines", "records"],
)
def test_a_file_gives_what_its_lists_give(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    assert agrl.discover(tmp_path / name) == agrl.discover([LOW, HIGH]) != []


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", "[[0, 1], [1, 0.5]]", "episode 2, step 2: 0.5 is not an action"),
        ("a.json", "[[0, true]]", "episode 1, step 2: True"),
        ("a.json", "[0, 1]", "episode 1 is 0"),
        ("a.json", '{"episodes": 3}', "no list of episodes"),
        ("a.json", '{"frameskip": 1, "episodes": []}', "Did you mean frame_skip"),
        ("a.json", '{"version": 2, "episodes": []}', "upgrade"),
        ("a.json", '{"returns": [NaN], "episodes": [[0]]}', "a number for each episode"),
        ("a.jsonl", "[0]\n[1,\n", "line 2"),
        ("a.csv", "run,action\n1,0\n", "no column 'episode'; the columns are 'run', 'action'"),
        ("a.json", "\0\1\2", "this is not text$"),
    ],
)
def test_a_malformed_file_is_refused_with_the_place(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        agrl.discover(tmp_path / name)


def test_tables_arrays_and_compressed_files(tmp_path):
    episodes = [LOW * 3, LOW * 3]
    rows = [f"{number};{action}" for number, each in enumerate(episodes) for action in each]
    (tmp_path / "a.csv").write_text("\n".join(["Episode;Action", *rows]))
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(json.dumps(episodes).encode()))
    np.save(tmp_path / "a.npy", episodes)
    for name in "a.csv", "a.json.gz", "a.npy":
        assert agrl.discover(tmp_path / name) == agrl.discover(episodes) != []


def test_lines_that_powershell_wrote(tmp_path):
    (tmp_path / "a.jsonl").write_text(f"{LOW}\r\n{HIGH}\r\n", encoding="utf-16")
    assert agrl.discover(tmp_path / "a.jsonl") == agrl.discover([LOW, HIGH])


def test_a_name_is_one_action_in_any_letter_case(tmp_path):
    (tmp_path / "a.json").write_text('[["Up", "fire", "UP", " Fire"]]')
    assert agrl.discover(tmp_path / "a.json", mdl=False) == [("Up", "fire")]


def test_the_command_prints_saves_and_draws_macros_by_name(tmp_path, capsys):
    source, output, page = (tmp_path / name for name in ("in.json", "out.json", "page.html"))
    episodes = [["UP", "up", 0, 2] * 30]
    source.write_text(json.dumps({"buttons": ["<b>", "UP", "FIRE"], "episodes": episodes}))
    flags = ["--output", str(output), "--html", str(page), "--max-length", "4"]
    assert main(["discover", str(source), *flags]) == 0
    assert capsys.readouterr().out == "UP*2 <b> FIRE\n"
    assert agrl.load_macros(output) == [(1, 1, 0, 2)]
    assert "FIRE" in page.read_text()
    assert "Episode 1" in page.read_text()
    assert '"<b>"' not in page.read_text()
    assert main(["discover", str(source), "--output", str(source)]) == 1
    assert json.loads(source.read_text())["episodes"] == episodes


def test_a_run_folder_gives_the_episodes_of_its_rounds(unbroken):
    kept = [
        json.loads(path.read_text()) for path in sorted(unbroken.glob("rounds/*/episodes.json"))
    ]
    episodes = [episode for each in kept for episode in each["episodes"]]
    returns = [value for each in kept for value in each["returns"]]
    expected = agrl.discover(episodes, returns=returns, best=2, mdl=False)
    assert main(["discover", str(unbroken), "--output", str(unbroken / "macros.json")]) == 1
    assert agrl.discover(unbroken, best=2, mdl=False) == expected != []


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
