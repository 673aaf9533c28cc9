"""Which runs a sweep starts, and what it records. Training happens in this process, for speed."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from rl.toys import SHORT_RUN, weights_of
from study.samples import TINY

import agrl
from agrl.errors import RunError
from agrl.runs.folder import RunFolder
from agrl.study.identity import RunId
from agrl.study.report.loading import load_runs
from agrl.study.sweep.grid import expand
from agrl.study.sweep.schedule import Sweep, still_to_run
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
        return Sweep(still_to_run(self.jobs(**axes), self.table), self.table, self.train, 1).run()

    def train(self, folder, stop):
        self.trained.append(seed := RunFolder(folder).read_plan().seed)
        if seed in self.doomed:
            raise RunError("the disk is on fire")
        agrl.resume(folder)

    def seeds(self):
        return [row["seed"] for row in read_table(self.table)]


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


def test_the_table_alone_decides_what_is_skipped(study):
    study.run(seed=[1, 2])
    shutil.rmtree(study.out)
    study.run(seed=[1, 2, 3])
    assert study.trained == study.seeds() == [1, 2, 3]
    runs, _ = load_runs([study.table])
    assert [run.digest.evaluations for run in runs] == [[(20, run.score)] for run in runs]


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
    def train(folder, stop):
        if folder.name.endswith("seed1"):
            raise ZeroDivisionError
        study.train(folder, stop)

    assert Sweep(study.jobs(seed=[1, 2]), study.table, train, 1).run() == 1
    assert study.seeds() == [2]
    assert "ZeroDivisionError" in caplog.text


def test_two_sweeps_share_the_work(study):
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda _: study.run(seed=[1, 2, 3, 4]), range(2))) == [0, 0]
    assert sorted(study.trained) == sorted(study.seeds()) == [1, 2, 3, 4]


def test_a_folder_from_other_preset_values_is_not_passed_off_as_this_run(study, caplog):
    (job,) = study.jobs()
    job.folder.mkdir(parents=True)
    earlier = job.plan.model_copy(update={"settings": job.plan.settings.changed({"gamma": 0.5})})
    RunFolder(job.folder).write_plan(earlier)
    assert study.run() == 1
    assert "when the preset had other values" in caplog.text
    assert RunFolder(job.folder).read_plan() == earlier
    assert not study.table.exists()


def test_runs_wait_for_their_torso(study):
    donor, job = jobs = study.jobs(seed=[1], torso=[TORSO])
    assert Sweep(jobs, study.table, study.train, workers=2).run() == 0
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


def test_a_sweep_goes_on_with_a_folder_of_version_1(study):
    stored = Path(__file__).parents[1] / "rl" / "version-1" / "gates"
    changes = SHORT_RUN | {"env.strict": False, "hidden_units": 4}
    axes = {"env": ["rl.toys:Gates-v0"]} | {f"set.{key}": [changes[key]] for key in changes}
    (job,) = expand(axes, [{}], {}, study.out)
    shutil.copytree(stored / "stopped", job.folder)
    assert Sweep([job], study.table, study.train, 1).run() == 0
    assert [row["score"] for row in read_table(study.table)] == [
        RunFolder(stored / "finished").read_result()["score"]
    ]


def test_a_folder_under_another_spelling_of_the_run_is_gone_on_with(study):
    (job,) = study.jobs()
    plan = job.plan.model_copy(update={"env": "agrl:agrl/Hanoi-v0"})
    (folder := study.out / RunId(**plan.identity()).folder).mkdir(parents=True)
    RunFolder(folder).write_plan(plan)
    assert study.run() == study.run() == 0
    assert [path.parent for path in study.out.rglob("result.json")] == [folder] != [job.folder]
    assert study.trained == [0]
