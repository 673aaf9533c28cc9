import json

import pytest
from rl.toys import short_config

import agrl
from agrl.envs.controls import Controls
from agrl.macros.file import read_macro_file, write_macro_file

CONTROLS = Controls(("NOOP", "FIRE", "UP"), frame_skip=4)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "macros.json"


@pytest.mark.parametrize("macros", [(), ((2, 2, 1), (0, 1))])
def test_a_written_file_reads_back(macros, path):
    write_macro_file(path, "Qbert", CONTROLS, macros)
    assert read_macro_file(path, CONTROLS) == macros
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
    assert read_macro_file(path, CONTROLS) == ((2, 1, 0),)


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
        read_macro_file(path, CONTROLS)
    assert str(path) in str(refusal.value)


def test_a_runs_macros_are_fixed_macros_for_another(unbroken, tmp_path):
    agrl.train(short_config(macros=unbroken / "macros.json", agent="ddqn", out=tmp_path))
    assert agrl.load(tmp_path).action_set == agrl.load(unbroken).action_set
    with pytest.raises(ValueError, match="its buttons are"):
        agrl.train(short_config("hanoi", macros=unbroken / "macros.json"))
