"""Real processes are stopped by real signals, and must end as an unbroken run does."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from gymnasium.spaces import Discrete
from rl import processes
from rl.toys import Stop, Walk, outcome, short_command, short_config, stop_after
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import agrl
from agrl import resume
from agrl.cli import main
from agrl.errors import RunError
from agrl.runs.folder import RunFolder
from agrl.runs.metrics import read_metrics


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def harmed(folder, tmp_path):
    def run(*harm, flags=(), **overrides):
        command = short_command(folder, *flags, **overrides)
        return processes.run(command, tmp_path / "log", *harm)

    return run


def resumed(folder):
    resume(folder)
    assert not (folder / "checkpoint").exists()
    assert not list(folder.rglob("*.partial"))
    return outcome(folder)


@pytest.mark.parametrize(
    ("number", "step"),
    [(signal.SIGINT, 0), (signal.SIGINT, 99), (signal.SIGTERM, 183), (signal.SIGTERM, 359)],
)
def test_a_signal_saves_the_very_step(number, step, harmed, folder, unbroken):
    status, printed = harmed(processes.signal_at_step, number, step)
    assert status == 128 + number
    assert f"Saved at step {step + 1}. Go on with: agrl resume {folder}" in printed
    assert "Traceback" not in printed
    assert resumed(folder) == outcome(unbroken)


def test_a_sigterm_that_arrives_twice_still_saves(harmed):
    assert "Saved at step 21." in harmed(processes.signal_twice_at_step, signal.SIGTERM, 20)[1]


@pytest.mark.parametrize(("evaluation", "step"), [(1, 150), (3, 360)])
def test_a_signal_during_an_evaluation(evaluation, step, harmed, folder, unbroken):
    _, printed = harmed(processes.signal_in_evaluation, signal.SIGTERM, evaluation)
    assert f"Saved at step {step}." in printed
    assert resumed(folder) == outcome(unbroken)


@pytest.mark.parametrize("step", [50, 209, 305])
def test_kill_between_checkpoints(step, harmed, folder, unbroken):
    assert harmed(processes.signal_at_step, signal.SIGKILL, step)[0] == -signal.SIGKILL
    assert (folder / "checkpoint").exists() == (step >= 70)
    assert resumed(folder) == outcome(unbroken)

    episodes = [e for e in read_metrics(folder / "metrics.jsonl") if e["event"] == "episode"]
    curve = EventAccumulator(str(folder)).Reload().Scalars("episode/score")
    assert [point.step for point in curve] == [episode["step"] for episode in episodes]
    assert [point.value for point in curve] == pytest.approx([e["score"] for e in episodes])


def test_kill_at_every_write(harmed, folder):
    small = {"steps": 90, "first_round": 50, "checkpoint_every": 35, "replay_size": 20}
    assert harmed(**small)[0] == 0
    expected = outcome(folder)
    for count in range(1, 100):
        shutil.rmtree(folder)
        status, _ = harmed(processes.kill_at_write, count, **small)
        if status == 0:
            break
        assert status == -signal.SIGKILL
        assert not ((folder / "result.json").exists() and (folder / "checkpoint").exists())
        if not (folder / "config.json").exists():
            assert main(short_command(folder, **small)) == 0
        assert resumed(folder) == expected, f"killed at write {count}"
    assert status == 0
    assert count > 20


@pytest.mark.parametrize(
    "harm", [(processes.limit_file_size_at_step, 12_000, 150), (processes.no_space_at_write, 32)]
)
def test_a_full_disk_leaves_the_last_checkpoint_whole(harm, harmed, folder, unbroken, caplog):
    status, printed = harmed(*harm)
    assert status == 1
    assert "make room" in printed
    assert "Traceback" not in printed
    with caplog.at_level("INFO", "agrl"):
        assert resumed(folder) == outcome(unbroken)
    assert "from step 140" in caplog.text


def test_a_disk_that_fills_before_the_first_checkpoint_says_that_there_is_none(
    harmed, folder, unbroken
):
    status, printed = harmed(processes.limit_file_size_at_step, 3_000, 20)
    assert status == 1
    assert "There is no checkpoint yet" in printed
    assert resumed(folder) == outcome(unbroken)


def test_a_run_that_is_stopped_again_and_again(harmed, folder, unbroken, tmp_path):
    harmed(processes.signal_at_step, signal.SIGTERM, 40)
    for number, step in [(signal.SIGKILL, 120), (signal.SIGINT, 201), (signal.SIGKILL, 290)]:
        harm = (processes.signal_at_step, number, step)
        assert processes.run(["resume", str(folder)], tmp_path / "log", *harm)[0] != 0
    assert resumed(folder) == outcome(unbroken)


def test_a_borrowed_torso_is_not_needed_after_a_checkpoint(harmed, folder, finished):
    flags = ["--agent", "ddqn", "--torso", str(finished), "--no-transfer"]
    harmed(flags=flags)
    expected = outcome(folder)
    shutil.rmtree(folder)
    harmed(processes.signal_at_step, signal.SIGTERM, 80, flags=flags)
    shutil.rmtree(finished)
    assert resumed(folder) == expected


def test_an_environment_that_does_not_replay_gets_a_new_episode(harmed, folder, caplog):
    harmed(processes.signal_at_step, signal.SIGTERM, 120, **{"env.seeded": False})
    assert resumed(folder)["result"]["steps"] == 360
    assert "does not replay from its seed" in caplog.text


@pytest.mark.parametrize(
    "fields",
    [
        {"agent": "ddqn", "hindsight": False},
        {"overrides": {"choose_macros": False}},
        {"overrides": {"priority_exponent": 0.5, "balanced_replay": True}},
        {"preset": "paper", "macros": "repeat"},
        {"env": "ChannelsLast-v0", "preset": "paper", "agent": "ddqn", "macros": "repeat"},
        {"env": "ALE/Qbert-v5"},  # with sticky actions
    ],
    ids=str,
)
def test_a_checkpoint_holds_the_whole_trainer(fields, tmp_path):
    overrides = {"steps": 260, "eval_max_steps": 30, "eval_every": 0, "log_every": 173}
    fields = fields | {"overrides": overrides | fields.get("overrides", {})}
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    agrl.train(short_config(out=whole, **fields))
    with pytest.raises(Stop):
        agrl.train(short_config(out=broken, **fields), callback=stop_after(173))
    assert resumed(broken) == outcome(whole)


def test_two_processes_cannot_write_one_folder(harmed, folder, unbroken, tmp_path):
    harmed(processes.signal_at_step, signal.SIGTERM, 80)
    with RunFolder(folder).locked():
        status, printed = processes.run(["resume", str(folder)], tmp_path / "log")
    assert status == 1
    assert "another process is training" in printed
    assert resumed(folder) == outcome(unbroken)


@pytest.mark.parametrize("name", ["checkpoint/state.*", "checkpoint/steps-*", "metrics.jsonl"])
def test_a_damaged_checkpoint_is_named(name, harmed, folder, capsys):
    harmed(processes.signal_at_step, signal.SIGTERM, 60)
    path = next(folder.glob(name))
    path.write_bytes(path.read_bytes()[:100])
    assert main(["resume", str(folder)]) == 1
    assert str(path) in capsys.readouterr().err


def test_ctrl_c_from_outside(folder):
    command = [
        sys.executable,
        "-m",
        "agrl",
        *short_command(folder, env="rl.toys:Walk-v0", steps=10**7),
    ]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        assert any("Round 1" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        printed = process.stderr.read()
    assert process.returncode == 130
    assert f"Go on with: agrl resume {folder} --env rl.toys:Walk-v0" in printed
    assert "Traceback" not in printed


def test_a_failing_or_changed_environment_is_not_blamed_on_the_checkpoint(
    harmed, folder, unbroken, monkeypatch
):
    harmed(processes.signal_at_step, signal.SIGTERM, 100)
    with monkeypatch.context() as patch:
        patch.setattr(Walk, "on_step", [lambda env, action: [][0]])
        with pytest.raises(RunError, match="the environment failed"):
            resume(folder)
        patch.setattr(Walk, "action_space", Discrete(3))
        with pytest.raises(ValueError, match="have changed"):
            resume(folder)
    assert resumed(folder) == outcome(unbroken)


@pytest.fixture
def stopped(folder):
    """Stopped at step 180, after checkpoints at 70 and 140."""
    with pytest.raises(Stop):
        agrl.train(short_config(out=folder), callback=stop_after(180))
    return folder


def change_one_byte(path):
    data = bytearray(path.read_bytes())
    data[-20] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize("newest", ["state.safetensors", "steps-14*"])
def test_a_changed_byte_sends_the_run_to_the_checkpoint_before(newest, stopped, unbroken, caplog):
    change_one_byte(next((stopped / "checkpoint").glob(newest)))
    with caplog.at_level("INFO", "agrl"):
        assert resumed(stopped) == outcome(unbroken)
    assert "checksum is wrong" in caplog.text
    assert "from step 140" in caplog.text


def test_a_changed_byte_that_both_checkpoints_need_is_named_and_nothing_is_lost(stopped):
    change_one_byte(segment := next((stopped / "checkpoint").glob("steps-7*")))
    before = {path: path.read_bytes() for path in stopped.rglob("*.safetensors")}
    with pytest.raises(ValueError, match=f"{segment.name} is damaged.*No earlier checkpoint"):
        resume(stopped)
    assert {path: path.read_bytes() for path in stopped.rglob("*.safetensors")} == before


def test_a_damaged_model_is_refused_and_its_checkpoint_goes_on(stopped, unbroken):
    change_one_byte(stopped / "model.safetensors")
    with pytest.raises(ValueError, match=r"model\.safetensors is damaged"):
        agrl.load(stopped)
    assert resumed(stopped) == outcome(unbroken)


def test_an_edited_file_is_named_and_the_run_goes_on_once_it_is_put_back(stopped, unbroken):
    for name, old, new, message in [
        ("config.json", '"steps": 360', '"steps": 100', "checkpoint is at step 180"),
        ("config.json", '"demos": []', '"demos": ["0 99"]', "step 2: there is no action 99"),
        ("config.json", '"fixed_macros": []', '"fixed_macros": [[0, 99]]', "no action 99"),
        ("metrics.jsonl", '"episode", "step"', '"episode", "stop"', r"line \d+, is damaged"),
        ("metrics.jsonl", "\n", "\r\n", "is not as it was at the checkpoint"),
    ]:
        whole = (stopped / name).read_bytes()
        (stopped / name).write_bytes(edited := whole.replace(old.encode(), new.encode()))
        with pytest.raises(ValueError, match=f"{name}.*{message}"):
            resume(stopped)
        assert (stopped / name).read_bytes() == edited
        (stopped / name).write_bytes(whole)
    assert resumed(stopped) == outcome(unbroken)


@pytest.mark.parametrize(
    "change", [{"score": "1"}, {"max_frames": []}, {"success_rate": None}, {"moves": [{}]}], ids=str
)
def test_a_damaged_result_is_named(change, finished, capsys):
    path = finished / "result.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert main(["resume", str(finished)]) == 1
    assert f"{path} is damaged" in capsys.readouterr().err


def test_a_failing_device_is_not_blamed_on_the_checkpoint(stopped, unbroken, monkeypatch):
    def fail(*_):
        raise RuntimeError("CUDA error: an illegal memory access was encountered")

    with monkeypatch.context() as patch:
        patch.setattr("torch.nn.Module.load_state_dict", fail)
        with pytest.raises(RuntimeError, match=r"^CUDA error"):
            resume(stopped)
    assert resumed(stopped) == outcome(unbroken)


def test_a_deleted_result_is_scored_again_and_the_model_kept(finished, unbroken):
    model = (finished / "model.safetensors").read_bytes()
    (finished / "result.json").unlink()
    assert resumed(finished) == outcome(unbroken)
    assert (finished / "model.safetensors").read_bytes() == model


def test_a_model_whose_checkpoint_is_gone_is_not_trained_over(stopped):
    model = (stopped / "model.safetensors").read_bytes()
    shutil.rmtree(stopped / "checkpoint")
    with pytest.raises(ValueError, match="--init"):
        resume(stopped)
    assert (stopped / "model.safetensors").read_bytes() == model


def test_an_open_tensorboard_follows_a_run_that_is_cut_back(harmed, folder):
    harmed(processes.signal_at_step, signal.SIGKILL, 205)
    board = EventAccumulator(str(folder)).Reload()
    assert board.Scalars("learning/loss")[-1].step == 180
    resume(folder)
    steps = [point.step for point in board.Reload().Scalars("learning/loss")]
    assert steps == [60, 120, 180, 240, 300, 360]


def test_an_observation_with_nan_never_reaches_the_checkpoint(folder, unbroken, monkeypatch):
    steps = itertools.count(1)

    def poison(env, action):
        env.poison = "observation" if next(steps) == 140 else None

    with monkeypatch.context() as patch:
        patch.setattr(Walk, "on_step", [poison])
        with pytest.raises(
            ValueError, match=r"at step \d+ of an episode, the observation holds NaN"
        ):
            agrl.train(short_config(out=folder))
    assert resumed(folder) == outcome(unbroken)
