"""Run folders that a release wrote must open in every later one. Never regenerate these."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from rl.toys import weights_of

import agrl
from agrl import resume
from agrl.agent.network import get_weights
from agrl.cli import main
from agrl.runs.assembly import Assembly
from agrl.runs.checkpoint import Checkpoint
from agrl.runs.folder import RunFolder
from agrl.runs.metrics import read_metrics
from agrl.runs.reopening import Given, saved_run
from agrl.study.identity import RunId
from agrl.study.table import read_table

STORED = Path(__file__).with_name("version-1")
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


def env_of(folder):
    return RunFolder(folder).read_plan().env


def screens():
    return (np.arange(4 * 25 * 25).reshape(4, 25, 25) ** 2 % 251).astype(np.uint8)


def test_a_finished_atari_run_gives_the_same_values(stored):
    expected = EXPECTED["finished"]
    _, agent = saved_run(RunFolder(stored / "finished"), Given(device="cpu"))
    values = agent.look(agent.encoder.state(screens()))["q"].tolist()
    assert values == pytest.approx(expected["values"], abs=1e-4)
    loaded = agrl.load(stored / "finished")
    assert loaded.action_set == list(map(tuple, expected["action_set"]))
    assert loaded.act(screens()) == np.argmax(expected["values"])


def test_a_finished_run_can_be_played_reported_and_borrowed_from(stored, tmp_path, capsys):
    folder = stored / "finished"
    assert main(["evaluate", str(folder), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["n_macros"] == EXPECTED["finished"]["n_macros"]

    table = stored / "results.csv"
    assert [row["score"] for row in read_table(table)] == [resume(folder)["score"]]
    assert main(["report", str(folder), str(table), "--out", str(tmp_path / "report")]) == 0
    assert "| Qbert | AG-DDQN |" in (tmp_path / "report" / "report.md").read_text()

    settings = {"screen_size": 25, "hidden_units": 8, "eval_max_steps": 5}
    flags = {"steps": 40, "eval_episodes": 1, "rounds": 0, "out": tmp_path / "new"}
    config = agrl.Config(
        "Qbert", macros=folder / "macros.json", torso=folder, overrides=settings, **flags
    )
    agrl.train(config)
    assert agrl.load(tmp_path / "new").action_set == agrl.load(folder).action_set


def test_a_checkpoint_is_restored_whole(stored):
    folder, expected = RunFolder(stored / "stopped"), EXPECTED["stopped"]
    assembly, checkpoint = Assembly(folder.read_plan()), Checkpoint(folder.checkpoint)
    with assembly.open_env() as env:
        trainer = assembly.trainer(assembly.agent(folder.read_model().interface), env)
        checkpoint.restore(lambda state: trainer)
        assert (trainer.step, trainer.episode.length) == (expected["step"], expected["game_length"])
        np.testing.assert_equal(get_weights(trainer.agent.network), weights_of(folder.path))
        batch = trainer.replay.sample()
        assert batch.action.tolist() == expected["batch_actions"]
        assert batch.discount.tolist() == pytest.approx(expected["batch_discounts"])
        # The target network is in the first loss, and Adam's moments are in the second.
        losses = [trainer.optimiser.update(batch, trainer.step / 360)[0]["loss"] for _ in range(2)]
        assert losses == pytest.approx(expected["losses"], rel=1e-4)


def test_a_stopped_run_goes_on_to_its_end(stored, caplog):
    folder = RunFolder(stored / "stopped")
    events, macros = read_metrics(folder.metrics), agrl.load(folder.path).action_set
    assert resume(folder.path)["steps"] == 360
    assert "does not replay" not in caplog.text
    assert read_metrics(folder.metrics)[: len(events)] == events
    assert agrl.load(folder.path).action_set[: len(macros)] == macros


@pytest.mark.parametrize("name", ["finished", "gates/finished", "cue/finished"])
def test_a_finished_run_evaluates_to_its_own_scores(name, stored):
    result = json.loads((stored / name / "result.json").read_text())
    scores = agrl.evaluate(stored / name, env=env_of(stored / name))
    assert (scores["scores"], scores["moves"]) == (result["scores"], result["moves"])


@pytest.mark.parametrize("name", ["gates", "cue"])
@pytest.mark.parametrize("model_is_damaged", [False, True])
def test_a_run_that_ignored_masks_or_categories_ends_as_it_would_have(
    name, model_is_damaged, stored
):
    stopped, finished = stored / name / "stopped", stored / name / "finished"
    if model_is_damaged:
        (stopped / "model.safetensors").write_bytes(b"damaged")
    assert resume(stopped, env=env_of(stopped))["moves"] == resume(finished)["moves"]
    for key, weights in weights_of(finished).items():
        np.testing.assert_allclose(weights_of(stopped)[key], weights, atol=1e-4)


def test_a_finished_run_that_lost_its_result_keeps_its_model(stored):
    folder = RunFolder(stored / "cue" / "finished")
    result, model = folder.read_result(), folder.model.read_bytes()
    folder.result.unlink()
    assert resume(folder.path, env="rl.toys:Cue-v0")["scores"] == result["scores"]
    assert folder.model.read_bytes() == model


@pytest.fixture
def second(tmp_path):
    return shutil.copytree(STORED.with_name("version-2"), tmp_path / "second")


SECOND = {
    "babyai": {},
    "cartpole": {},
    "dawn": {"env": "rl.toys:Dawn-v0"},
    "gates-in-view": {"env": "rl.toys:GatesInView-v0"},
    "qbert": {},
    "stacked-last": {"env": "rl.toys:StackedLast-v0"},
    "tightrope": {"env": "chance_tasks:Tightrope"},
    "walk": {"env": "rl.toys:Walk-v0", "torso": "rl.toys:linear_torso"},
}


@pytest.mark.parametrize("name", SECOND)
def test_a_run_of_version_2_evaluates_to_its_own_scores(name, second):
    result = json.loads((second / name / "finished" / "result.json").read_text())
    scores = agrl.evaluate(second / name / "finished", **SECOND[name])
    assert (scores["scores"], scores["moves"]) == (result["scores"], result["moves"])


def test_a_new_run_goes_on_from_one_of_version_2_whose_agent_chose_macros(second, tmp_path):
    donor = second / "cartpole" / "finished"
    units = RunFolder(donor).read_plan().settings.network.hidden_units
    settings = {"hidden_units": units, "warmup_steps": 10, "eval_episodes": 1}
    agrl.train(
        agrl.Config("CartPole-v1", init=donor, steps=5, overrides=settings, out=tmp_path / "new")
    )
    assert agrl.load(tmp_path / "new").action_set == agrl.load(donor).action_set
    np.testing.assert_equal(weights_of(tmp_path / "new"), weights_of(donor))


@pytest.mark.parametrize("name", ["gates-in-view", "tightrope", "walk"])
def test_a_stopped_run_of_version_2_ends_as_it_would_have(name, second):
    stopped, finished = second / name / "stopped", second / name / "finished"
    assert resume(stopped, **SECOND[name])["moves"] == resume(finished, **SECOND[name])["moves"]
    for key, weights in weights_of(finished).items():
        np.testing.assert_allclose(weights_of(stopped)[key], weights, atol=1e-4)


def test_arms_of_version_2_are_of_one_edition_whatever_they_vary(second):
    assert {
        RunId.finished_in(RunFolder(path)).preset_checksum for path in second.glob("*/finished")
    } == {""}
