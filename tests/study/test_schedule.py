"""Which runs a sweep starts, and what it records. Training happens in this process, for speed."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from rl.toys import weights_of
from study.samples import STORED, TINY, files_in

import agrl
from agrl.config.presets import preset_settings
from agrl.errors import RunError
from agrl.runs import planning
from agrl.runs.folder import RunFolder
from agrl.study.report.arms import controlled, group
from agrl.study.report.loading import load_runs
from agrl.study.sweep.grid import expand, read_sweep_file
from agrl.study.sweep.schedule import Scheduler, count_outdated, still_to_run
from agrl.study.table import read_table

TORSO = {"macros": "none", "seed": 0}


class Study:
    def __init__(self, folder):
        self.out, self.table = folder / "out", folder / "table.csv"
        self.trained, self.doomed = [], ()

    def jobs(self, **axes):
        tiny = {f"set.{key}": [value] for key, value in TINY.items()}
        return expand({"env": ["hanoi"], "steps": [20]} | tiny | axes, [{}], {}, self.out)

    def run(self, **axes):
        return Scheduler(
            still_to_run(self.jobs(**axes), self.table), self.table, self.train, 1
        ).run()

    def train(self, folder, plan, stop):
        self.trained.append(plan.seed)
        if plan.seed in self.doomed:
            raise RunError("the disk is on fire")
        agrl.resume(folder)

    def seeds(self):
        return [row["seed"] for row in read_table(self.table)]


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


@pytest.fixture
def earlier_preset(monkeypatch):
    def earlier(*arguments):
        return preset_settings(*arguments).changed({"gamma": 0.5})

    @contextmanager
    def in_force():
        with monkeypatch.context() as patch:
            patch.setattr(planning, "preset_settings", earlier)
            yield

    return in_force


def test_the_table_alone_decides_what_is_skipped(study):
    study.run(seed=[1, 2])
    shutil.rmtree(study.out)
    study.run(seed=[1, 2, 3])
    assert study.trained == study.seeds() == [1, 2, 3]
    runs, _ = load_runs([study.table])
    assert [run.summary.evaluations for run in runs] == [[(20, run.score)] for run in runs]


def test_a_finished_folder_without_a_row_is_recorded_and_not_trained_again(study):
    study.run(seed=[1])
    rows = read_table(study.table)
    study.table.unlink()
    study.run(seed=[1])
    assert study.trained == [1]
    assert read_table(study.table) == rows


def test_a_failure_stops_no_other_run_and_is_tried_again(study, caplog):
    study.doomed = [2]
    assert study.run(seed=[1, 2, 3]) == 1
    assert "seed 2: FAILED: the disk is on fire" in caplog.text
    study.doomed = []
    assert study.run(seed=[1, 2, 3]) == 0
    assert study.seeds() == [1, 3, 2]


def test_an_unforeseen_error_stops_no_other_run(study, caplog):
    def train(folder, plan, stop):
        if folder.name.endswith("seed1"):
            raise ZeroDivisionError
        study.train(folder, plan, stop)

    assert Scheduler(study.jobs(seed=[1, 2]), study.table, train, 1).run() == 1
    assert study.seeds() == [2]
    assert "ZeroDivisionError" in caplog.text


def test_names_and_failures_cannot_steer_the_terminal(study, caplog):
    def train(folder, plan, stop):
        raise RunError("no \x1b[2J")

    Scheduler(study.jobs(**{"set.env.name": ["\u202e"]}), study.table, train, 1).run()
    assert r"env.name=\u202e" in caplog.messages[-1]
    assert caplog.messages[-1].endswith(r"FAILED: no \x1b[2J")


def test_two_sweeps_share_the_work(study):
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda _: study.run(seed=[1, 2, 3, 4]), range(2))) == [0, 0]
    assert sorted(study.trained) == sorted(study.seeds()) == [1, 2, 3, 4]


def test_an_unfinished_folder_of_other_settings_is_left_as_it_is(study):
    (job,) = study.jobs()
    job.folder.mkdir(parents=True)
    earlier = job.plan.model_copy(update={"settings": job.plan.settings.changed({"gamma": 0.5})})
    RunFolder(job.folder).write_plan(earlier)
    before = files_in(job.folder)
    assert study.run() == study.run() == 0
    assert files_in(job.folder) == before
    assert study.trained == study.seeds() == [0]


@pytest.mark.parametrize("keeps_folders", [True, False])
def test_after_a_preset_has_changed_runs_are_done_again_and_none_is_lost(
    study, earlier_preset, keeps_folders
):
    axes = {"seed": [1], "macros": ["none", "grammar"]}
    with earlier_preset():
        study.run(**axes)
        assert still_to_run(study.jobs(**axes), study.table) == []
    if not keeps_folders:
        shutil.rmtree(study.out)
    rows, files = read_table(study.table), files_in(study.out)
    assert count_outdated(study.jobs(**axes), study.table) == 2

    assert study.run(**axes) == study.run(**axes) == 0
    assert len(study.trained) == len(study.seeds()) == 4
    assert read_table(study.table)[:2] == rows
    assert files.items() <= files_in(study.out).items()
    runs, _ = load_runs([study.table, study.out])
    assert all(run.summary.evaluations for run in runs)
    old = f" (settings {rows[0]['preset_checksum']})"
    assert [(arm.label, other.label) for arm, other in controlled(group(runs))] == [
        ("AG-SAC", "SAC"),
        (f"AG-SAC{old}", f"SAC{old}"),
    ]


@pytest.mark.parametrize("recorded", ["", "ghghghgh"])
def test_a_folder_shows_that_its_row_is_of_todays_settings(study, recorded):
    """The row has lost its checksum, as in a spreadsheet."""
    study.run()
    (row,) = read_table(study.table)
    study.table.write_text(study.table.read_text().replace(row["preset_checksum"], recorded))
    assert len(load_runs([study.table, study.out])[0]) == 1
    study.run()
    assert study.trained == [0]
    assert read_table(study.table) == [row]


def test_a_sweep_of_release_37552a1_is_added_to_and_loses_nothing(tmp_path):
    study = Study(shutil.copytree(STORED, tmp_path / "stored"))
    study.table = tmp_path / "stored/results.csv"
    before, _ = load_runs([study.table])
    assert [bool(run.summary.evaluations) for run in before] == [True] * 4
    assert len(load_runs([study.table, tmp_path / "stored/run"])[0]) == 4

    jobs = expand(*read_sweep_file(STORED / "sweep.toml"), {}, study.out)
    assert count_outdated(jobs, study.table) == 4
    assert Scheduler(still_to_run(jobs, study.table), study.table, study.train, 1).run() == 0
    after, _ = load_runs([study.table])
    assert [run for run in after if not run.id.preset_checksum] == before
    assert [arm.label for arm in group(after)] == [
        "SAC",
        "SAC (settings unrecorded)",
        "AG-SAC",
        "AG-SAC (settings unrecorded)",
    ]


@pytest.mark.parametrize(
    "planted",
    [{"env": "planted:env"}, {"torso_function": "planted:torso"}, {"env_arguments": {"disks": 9}}],
)
def test_a_sweep_trains_what_its_grid_names_and_not_what_a_folder_does(study, planted):
    (job,) = study.jobs()
    job.folder.mkdir(parents=True)
    RunFolder(job.folder).write_plan(job.plan.model_copy(update=planted))
    assert study.run() == 0
    (result,) = study.out.rglob("result.json")
    assert RunFolder(result.parent).read_plan() == job.plan


def test_runs_wait_for_their_torso(study):
    donor, job = jobs = study.jobs(seed=[1], torso=[TORSO])
    assert Scheduler(jobs, study.table, study.train, workers=2).run() == 0
    lent, borrowed = (weights_of(each.folder)["torsos.0.layer.weight"] for each in (donor, job))
    np.testing.assert_array_equal(lent, borrowed)


def test_a_lost_torso_is_trained_again_only_if_it_is_needed(study):
    study.run(seed=[1], torso=[TORSO])
    shutil.rmtree(study.out)
    study.run(seed=[1], torso=[TORSO])
    assert study.trained == [0, 1]
    study.run(seed=[1, 2], torso=[TORSO])
    assert study.trained == [0, 1, 0, 2]
    assert study.seeds() == [0, 1, 2]


def test_a_failed_torso_fails_its_borrowers(study, caplog):
    study.doomed = [0]
    assert study.run(seed=[1], torso=[TORSO]) == 2
    assert study.trained == [0]
    assert "needs the torso" in caplog.text
