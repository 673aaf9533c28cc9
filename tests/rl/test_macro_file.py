import json

import gymnasium as gym
import numpy as np
import pytest
from rl.toys import short_config

import agrl
from agrl.envs.actions import Actions
from agrl.macros.file import MacroFile, read_macros_for

ACTIONS = Actions(("NOOP", "FIRE", "UP"), frame_skip=4)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "macros.json"


@pytest.mark.parametrize("macros", [(), ((2, 2, 1), (0, 1))])
def test_a_written_file_reads_back(macros, path):
    MacroFile(macros, "Qbert", 4, ACTIONS.names).write(path)
    assert read_macros_for(ACTIONS, path) == macros
    assert json.loads(path.read_text()) == {
        "version": 1,
        "env": "Qbert",
        "frame_skip": 4,
        "buttons": ["NOOP", "FIRE", "UP"],
        "macros": list(map(list, macros)),
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_written_by_hand(encoding, path):
    path.write_text('{"macros":\r\n[["UP", "fire", 0]]}', encoding)
    assert read_macros_for(ACTIONS, path) == ((2, 1, 0),)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON"),
        (b'{"macros": [[0, 1],]}', "line 1"),
        (b"[" * 100_000, "not valid JSON"),
        (b'{"env": "\xe9"}', "UTF-8"),
        (b"[[0, 1]]", "looks like"),
        (b'{"macros": [], "macros": []}', "appears twice"),
        (b'{"version": 2, "moves": []}', "upgrade"),
        (b'{"version": "1", "macros": []}', "version"),
        (b'{"frameskip": 1, "macros": []}', "Did you mean frame_skip"),
        (b'{"frame_skip": "4", "macros": []}', "frame_skip must be"),
        (b'{"buttons": 3, "macros": []}', "buttons must be"),
        (b'{"macros": [["UP", "UP"], [2, 2]]}', "macro 2 repeats macro 1"),
        (b'{"frame_skip": 1, "macros": []}', "frame skip is 1"),
        (b'{"buttons": ["NOOP", "UP", "FIRE"], "macros": []}', "its buttons are"),
        (b'{"macros": [["UP", "FIER"]]}', "Did you mean FIRE"),
        (b'{"macros": [[0, 3]]}', "actions are 0 to 2"),
        (b'{"macros": [[true, false]]}', "macro 1 is"),
        (b'{"macros": ["UP UP"]}', "macro 1 is"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_file_that_does_not_fit_is_refused_by_name(content, message, path):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=message) as refusal:
        read_macros_for(ACTIONS, path)
    assert str(path) in str(refusal.value)


def test_a_runs_macros_are_fixed_macros_for_another(unbroken, tmp_path):
    agrl.train(short_config(macros=unbroken / "macros.json", agent="ddqn", out=tmp_path))
    assert agrl.load(tmp_path).action_set == agrl.load(unbroken).action_set
    with pytest.raises(ValueError, match="its buttons are"):
        agrl.train(short_config("hanoi", macros=unbroken / "macros.json"))


def test_saved_macros_load_and_train(path, tmp_path):
    agrl.save_macros(str(path), [np.array([1, -1]), (0, 0, 1)])
    assert agrl.load_macros(str(path)) == [(1, -1), (0, 0, 1)]
    agrl.train(short_config(macros=path, steps=5, out=tmp_path / "run"))
    assert agrl.load_macros(tmp_path / "run" / "macros.json") == [(1, -1), (0, 0, 1)]


def test_bad_macros_leave_the_file_as_it_was(path):
    agrl.save_macros(path, [(0, 1)])
    with pytest.raises(ValueError, match="macro 2 is"):
        agrl.save_macros(path, [(1, 1), (0.5, 1)])
    assert agrl.load_macros(path) == [(0, 1)]


def test_names_load_as_values_where_the_file_lists_its_buttons(path):
    path.write_text('{"buttons": ["NOOP", "UP"], "macros": [["up", 0]]}')
    assert agrl.load_macros(path) == [(1, 0)]
    path.write_text('{"macros": [["1>3", "1>2"]]}')
    wrapper = agrl.MacroActionWrapper(gym.make("agrl/Hanoi-v0"), agrl.load_macros(path))
    assert wrapper.action_set[-1] == (1, 0)


def test_an_unknown_frame_skip_is_recorded_as_unknown_and_refuses_no_file(unbroken, path):
    assert json.loads((unbroken / "macros.json").read_text())["frame_skip"] is None
    path.write_text('{"frame_skip": 4, "macros": [[0, 0]]}')
    assert read_macros_for(Actions(("0", "1")), path) == ((0, 0),)
