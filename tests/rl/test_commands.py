import json
import re
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from rl import processes
from rl.toys import Walk, outcome, short_command, short_config

import agrl
from agrl import resume
from agrl.cli import main
from agrl.runs.arrays import read_arrays, write_arrays
from agrl.runs.metrics import read_metrics


def test_the_command_line_does_what_python_does(tmp_path):
    flags = ["--agent", "ddqn", "--seed", "4", "--no-hindsight", "--no-balanced-replay"]
    assert main(short_command(tmp_path / "a", *flags, "--abandon-z", "None", "--no-transfer")) == 0
    off = {"hindsight": False, "balanced_replay": False, "abandon_z": None, "transfer": False}
    agrl.train(short_config(agent="ddqn", seed=4, out=tmp_path / "b", **off))
    assert outcome(tmp_path / "a") == outcome(tmp_path / "b")


@pytest.mark.parametrize("agent", ["sac", "ddqn"])
def test_4000_steps_of_qbert_end_with_macros_that_can_be_filmed(agent, tmp_path, capsys):
    folder, video = tmp_path / "run", tmp_path / "play.mp4"
    flags = ["--agent", agent, "--steps", "4000", "--eval-episodes", "1", "--out", str(folder)]
    assert main(["train", "qbert", *flags]) == 0
    result = outcome(folder)["result"]
    macros = result["moves"][6:]
    assert (result["env"], result["steps"], result["n_macros"]) == ("Qbert", 4000, len(macros))
    favourite = max(macros, key=lambda move: move["chosen"])["name"].split()[0]
    assert favourite.partition("*")[0] in ("NOOP", "FIRE", "UP", "RIGHT", "LEFT", "DOWN")
    printed = capsys.readouterr().out
    assert favourite in printed
    assert f"Score on Qbert: {result['score']:,.1f}" in printed

    assert main(["evaluate", str(folder), "--video", str(video), "--json"]) == 0
    assert json.loads(capsys.readouterr().out).items() <= result.items()
    film = cv2.VideoCapture(str(video))
    assert film.get(cv2.CAP_PROP_FRAME_COUNT) == sum(move["steps"] for move in result["moves"])
    caption = film.read()[1][-80:]
    assert 0.01 < np.mean(caption > 100) < 0.2, "there is no text under the game"


def test_a_gymnasium_atari_id_works_in_a_fresh_process():
    script = """
from agrl.config.presets import preset_settings
from agrl.envs.making import make_env
env = make_env("ALE/Pong-v5", {}, preset_settings("fast", "sac", "atari").atari)
before = env.reset(seed=0)[1]["episode_frame_number"]
print(env.step(0)[4]["episode_frame_number"] - before)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "4\n"


def test_without_the_extra_the_command_names_it():
    script = """
import sys
sys.modules.update(dict.fromkeys(["torch", "gymnasium", "ale_py", "cv2", "pydantic"]))
import agrl.cli
assert agrl.discover([[0, 1, 2] * 30])
sys.exit(agrl.cli.main(["train", "Qbert"]))
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert process.returncode == 1
    assert "action-grammar[rl]" in process.stderr
    assert "Traceback" not in process.stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train Qbrt", "Did you mean Qbert?"),
        ("train ALE/Qbrt-v5", "Did you mean ALE/Qbert-v5?"),
        ("train cartpole", "Did you mean CartPole-v"),
        ("train ALE/Qbert-ram-v5", "env.obs_type=ram"),
        ("train absent_module:Env-v0", "cannot import"),
        ("train Pendulum-v1", "needs a Discrete one"),
        ("train rl.toys:Text-v0", "no fixed shape"),
        ("train hanoi --agent ppo", "choose sac or ddqn"),
        ("train hanoi --preset slow", "choose fast, sparse, paper"),
        ("train hanoi --macros gramar", "Did you mean grammar?"),
        ("train hanoi --macros .", "is a folder"),
        ("train hanoi --steps 0", "steps cannot be"),
        ("train hanoi --seed -1", "seed must be"),
        ("train hanoi --abandon-z high", "abandon_z cannot be 'high'"),
        ("train hanoi --device cuda:99", "try --device cpu"),
        ("train hanoi --device toaster", "try --device cpu"),
        ("train hanoi --torso absent", "not a run folder"),
        ("train hanoi --set gama=1", "Did you mean gamma?"),
        ("train hanoi --set env.disks=0", "disks must be"),
        ("train hanoi --set env.discs=3", "discs"),
        ("train hanoi --rounds 2 --set rounds=3", "keep one"),
        ("train Qbert --steps 1e9 --set replay_size=1e9", "the replay needs 6,0"),
        ("train hanoi --init absent", "not a run folder"),
        ("train hanoi --torso rl.toys:absent", "has no function 'absent'"),
        ("train hanoi --set gamma", "takes KEY=VALUE"),
        ("train MiniGrid-DorKey-6x6-v0", "Did you mean MiniGrid-DoorKey-6x6-v0?"),
        ("train builtins:dict", "must return one gymnasium.Env"),
        ("discover absent.json", "there is no absent.json"),
        ("discover .", "neither a Minari dataset nor a run"),
        ("resume absent", "not a run folder"),
        ("evaluate absent", "not a run folder"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(
    command, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    assert main(command.split()) == 1
    [line] = capsys.readouterr().err.strip().splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


def test_an_existing_folder_is_never_overwritten(finished, unbroken, capsys):
    assert main(short_command(finished, "--seed", "9")) == 1
    assert "never overwritten" in capsys.readouterr().err
    assert main(["resume", str(finished)]) == 0
    assert outcome(finished) == outcome(unbroken)


def test_runs_without_a_folder_each_get_a_new_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        agrl.train(agrl.Config("CartPole-v1", steps=1, eval_episodes=1))
    names = sorted(path.parent.name for path in tmp_path.glob("runs/*/result.json"))
    assert names == ["CartPole-v1-sac-grammar-seed0", "CartPole-v1-sac-grammar-seed0-2"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("play.gif", "must end in"), ("kept.mp4", "exists"), ("play.mp4", "cannot be rendered")],
)
def test_a_video_that_cannot_be_made(name, message, finished, capsys):
    (finished / "kept.mp4").write_text("precious")
    assert main(["evaluate", str(finished), "--video", str(finished / name)]) == 1
    assert message in capsys.readouterr().err
    assert (finished / "kept.mp4").read_text() == "precious"


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("config.json", agrl.load),
        ("model.safetensors", agrl.load),
        ("result.json", resume),
        ("metrics.jsonl", lambda folder: read_metrics(folder / "metrics.jsonl")),
    ],
)
def test_a_newer_format_asks_for_an_upgrade(name, read, finished):
    path = finished / name
    if path.suffix == ".safetensors":
        write_arrays(path, read_arrays(path) | {"version": 9})
    else:
        path.write_text(re.sub(r'"version": \d', '"version": 9', path.read_text()))
    with pytest.raises(ValueError, match=f"{name} has format version 9.*upgrade"):
        read(finished)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors"])
@pytest.mark.parametrize("content", [b"", b'{"version": 1}', b"\x80\x04K\x01."])
def test_a_damaged_file_is_named(name, content, finished):
    (finished / name).write_bytes(content)
    with pytest.raises(ValueError, match=name):
        agrl.load(finished)


@pytest.mark.parametrize(
    "key", ["env", "agent", "macros", "seed", "device", "fixed_macros", "env_arguments", "settings"]
)
@pytest.mark.parametrize("value", ["nonsense", [[7]], None])
def test_an_edited_configuration_is_refused(key, value, finished):
    config = finished / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {key: value}))
    (finished / "result.json").unlink()
    assert main(["resume", str(finished)]) == 1


def test_loading_imports_nothing_that_the_files_name(finished, monkeypatch):
    (finished / "unwanted.py").write_text("")
    monkeypatch.syspath_prepend(finished)
    config = finished / "config.json"
    config.write_text(config.read_text().replace("rl.toys:", "unwanted:"))
    assert agrl.load(finished).action_set
    assert "unwanted" not in sys.modules


@pytest.fixture(scope="module")
def hanoi(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hanoi")
    agrl.train(short_config("hanoi", {"eval_max_steps": 9}, steps=5, out=folder))
    return str(folder)


@pytest.mark.parametrize("name", ["12:30.mp4", "%d.avi"])
def test_a_video_takes_any_name_and_the_environments_own_rate(name, hanoi, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["evaluate", hanoi, "--video", name]) == 0
    assert [path.name for path in tmp_path.iterdir()] == [name]
    film = cv2.VideoCapture(str((tmp_path / name).rename(tmp_path / f"plain{name[-4:]}")))
    assert (film.get(cv2.CAP_PROP_FPS), film.get(cv2.CAP_PROP_FRAME_COUNT)) == (4, 9)


def test_a_video_that_the_disk_cannot_take_is_an_error(hanoi, tmp_path):
    command = ["evaluate", hanoi, "--video", str(tmp_path / "videos" / "play.avi")]
    status, printed = processes.run(command, tmp_path / "log", processes.limit_file_size, 9_000)
    assert status == 1
    assert "cannot write" in printed
    assert not list((tmp_path / "videos").iterdir())


@pytest.mark.parametrize("kind", [OSError, KeyError])
def test_an_exception_of_the_environment_is_shown_as_that(kind, tmp_path, monkeypatch, capsys):
    def unplug(env, action):
        raise kind("the robot is unplugged")

    monkeypatch.setattr(Walk, "on_step", [unplug])
    assert main(short_command(tmp_path / "a")) == 1
    printed = capsys.readouterr().err
    assert "in unplug" in printed
    assert f"The environment raised this {kind.__name__} at step 1 of an episode" in printed
    with pytest.raises(kind, match="The environment raised this"):
        agrl.train(short_config(out=tmp_path / "b"))


def test_running_out_of_device_memory_is_not_blamed_on_the_file(unbroken, monkeypatch, capsys):
    def fail(*_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB")

    monkeypatch.setattr("agrl.agent.agent.set_weights", fail)
    assert main(["evaluate", str(unbroken)]) == 1
    printed = capsys.readouterr().err
    assert printed.startswith("agrl evaluate: out of memory")
    assert "damaged" not in printed
