"""A folder is data: opening one imports and calls nothing that it names."""

import json
import shlex
import sys
from functools import partial

import gymnasium as gym
import pytest
from rl.toys import Walk, short_config, walk_for

import agrl
from agrl.cli import main


@pytest.fixture
def trap(tmp_path, monkeypatch):
    """A module, `trap`, which the test fails for importing."""
    (tmp_path / "trap.py").write_text("def write(*_, **__): ...")
    monkeypatch.syspath_prepend(tmp_path)
    yield
    assert sys.modules.pop("trap", None) is None


def edit(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    (folder / "result.json").unlink(missing_ok=True)


@pytest.mark.parametrize("command", ["evaluate", "resume"])
@pytest.mark.parametrize(
    ("changes", "flags"),
    [
        ({"env": "trap:write", "env_arguments": {"count": 1}}, "--env trap:write"),
        ({"env": "trap:Walk-v0"}, "--env trap:Walk-v0"),
        ({"torso_function": "trap:write"}, "--torso trap:write"),
        ({"env_arguments": {"poison": "trap:write"}}, "--set 'env.poison=\"trap:write\"'"),
        ({"env_arguments": {"poison": ["trap"]}}, "--set 'env.poison=[\"trap\"]'"),
        ({"env_arguments": {"poison": "a/b.so"}}, "--set 'env.poison=\"a/b.so\"'"),
    ],
)
def test_code_that_a_folder_names_must_be_given_again(
    command, changes, flags, finished, trap, capsys
):
    edit(finished, **changes)
    with pytest.raises(ValueError, match=r"give (it|them) again"):
        getattr(agrl, command)(finished)
    assert main([command, str(finished)]) == 1
    assert f"agrl {command} {finished} {flags}" in capsys.readouterr().err


def test_load_init_and_demos_run_nothing_that_a_folder_names(finished, trap, tmp_path):
    edit(finished, env="trap:write")
    macros = agrl.load(finished).action_set
    agrl.train(
        short_config(init=finished, demos=finished, macros="none", steps=5, out=tmp_path / "new")
    )
    assert agrl.load(tmp_path / "new").action_set == macros
    edit(finished, torso_function="trap:write")
    with pytest.raises(ValueError, match="torso function"):
        agrl.train(short_config(init=finished, out=tmp_path / "other"))


def test_the_command_in_the_message_works(tmp_path, capsys):
    config = short_config("rl.toys:Walk-v0", {"env.poison": "a/b"}, steps=5, out=tmp_path)
    result, command = agrl.train(config), ["evaluate", str(tmp_path)]
    for _ in range(2):  # the module, and then the argument
        assert main(command) == 1
        command = shlex.split(capsys.readouterr().err.partition("with: agrl ")[2])
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["scores"] == result["scores"]


def test_python_gives_an_argument_again_in_a_partial(tmp_path):
    def env(poison):
        return gym.wrappers.TimeLimit(Walk(poison=poison), 37)

    result = agrl.train(short_config(env, {"env.poison": "a/b"}, steps=5, out=tmp_path))
    assert agrl.evaluate(tmp_path, env=partial(env, poison="a/b"))["scores"] == result["scores"]


@pytest.mark.parametrize(
    ("trained", "given"),
    [
        ("rl.toys:Walk-v0", "Walk-v0"),
        ("Walk-v0", "rl.toys:Walk-v0"),
        ("Walk-v0", partial(gym.make, "Walk-v0", disable_env_checker=True)),
        ("rl.toys:walk_for", partial(walk_for, seeded=True)),
    ],
)
def test_any_spelling_of_a_runs_environment_gets_its_arguments(trained, given, tmp_path, caplog):
    result = agrl.train(short_config(trained, {"env.max_episode_steps": 3}, steps=5, out=tmp_path))
    (tmp_path / "result.json").unlink()
    assert agrl.evaluate(tmp_path, env=given)["max_frames"] == 3
    assert agrl.resume(tmp_path, env=given)["scores"] == result["scores"]
    assert "does not get" not in caplog.text


def test_a_function_stands_in_for_an_id_that_is_not_registered_here(finished, caplog):
    scores = agrl.evaluate(finished)["scores"]
    edit(finished, env="Elsewhere-v0", env_arguments={"size": 3})
    assert agrl.evaluate(finished, env=walk_for)["scores"] == scores
    assert "does not get this run's arguments for 'Elsewhere-v0': ['size']" in caplog.text


def test_a_folders_text_stays_text_in_an_error(finished, capsys):
    edit(finished, env_arguments={"x\x1b[2J": 1})
    assert main(["evaluate", str(finished)]) == 1
    assert "\x1b" not in capsys.readouterr().err


def test_a_registered_id_with_plain_arguments_opens_by_itself(tmp_path):
    arguments = {"env.map_name": "8x8", "env.is_slippery": False}
    result = agrl.train(short_config("FrozenLake-v1", arguments, steps=5, out=tmp_path))
    assert agrl.evaluate(tmp_path)["moves"] == result["moves"]


def test_a_run_does_not_resume_on_another_task(finished):
    edit(finished)
    with pytest.raises(ValueError, match="train with --init"):
        agrl.resume(finished, env="CartPole-v1")
