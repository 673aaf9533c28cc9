import json
import os
import subprocess
from functools import partial

import pytest
from study.samples import TINY

from agrl import Config, api
from agrl.runs.folder import RunFolder
from agrl.runs.planning import resolve
from agrl.runs.runner import Listeners
from agrl.study.sweep import worker
from agrl.study.sweep.commit import current_commit


def git(root, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    return subprocess.check_output(["git", "-C", root, *identity, *arguments], text=True).strip()


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "grammar/_core").mkdir(parents=True)
    (tmp_path / "grammar/_core/kernel.pyx").write_text("pass")
    (tmp_path / ".gitignore").write_text("*.so")
    git(tmp_path, "init", "--quiet")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "--quiet", "--no-gpg-sign", "--message", "Start")
    return tmp_path


def test_a_checkout_has_its_commit_while_only_results_change(checkout):
    (checkout / "atari.csv").write_text("a row")
    (checkout / "grammar/_core/kernel.abi3.so").touch()
    assert current_commit(checkout) == git(checkout, "rev-parse", "HEAD")


@pytest.mark.parametrize("name", ["kernel.pyx", "new.py", "kernel.abi3.so"])
def test_changed_code_or_a_stale_binary_has_no_commit(checkout, name):
    (path := checkout / "grammar/_core" / name).write_text("changed")
    os.utime(path, (0, 0))
    assert current_commit(checkout) == ""


def test_an_installation_has_the_commit_that_it_was_built_from_and_no_other(checkout):
    site = checkout / "site-packages"
    (info := site / "action_grammar-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: action-grammar")
    assert current_commit(site) == ""
    (info / "direct_url.json").write_text(json.dumps({"vcs_info": {"commit_id": "abc"}}))
    assert current_commit(site) == "abc"


@pytest.mark.parametrize("name", ["grammar/_core/shared.pxd", "setup.py"])
def test_a_binary_older_than_a_header_or_the_directives_is_stale(checkout, name):
    (checkout / name).write_text("pass")
    git(checkout, "add", ".")
    git(checkout, "commit", "--quiet", "--no-gpg-sign", "--message", "More")
    (binary := checkout / "grammar/_core/kernel.abi3.so").touch()
    assert current_commit(checkout) != ""
    os.utime(checkout / name, (0, binary.stat().st_mtime + 1))
    assert current_commit(checkout) == ""


@pytest.mark.parametrize(("finisher", "expected"), [("abc", "abc"), ("def", ""), (None, "")])
def test_a_run_has_a_commit_only_if_one_commit_ran_all_of_it(
    tmp_path, monkeypatch, finisher, expected
):
    def cut_off(event):
        if event["event"] == "round":
            raise KeyboardInterrupt

    config = Config("hanoi", steps=20, overrides=TINY | {"checkpoint_every": 10})
    RunFolder(tmp_path).write_plan(plan := resolve(config))
    given = (plan.env, None, plan.env_arguments)
    with monkeypatch.context() as patch:
        patch.setattr(worker, "current_commit", lambda: "abc")
        patch.setattr("agrl.runs.runner.Listeners", partial(Listeners, cut_off))
        with pytest.raises(KeyboardInterrupt):
            worker._train(tmp_path, *given)
    if finisher is None:
        api.resume(tmp_path)
    else:
        monkeypatch.setattr(worker, "current_commit", lambda: finisher)
        worker._train(tmp_path, *given)
    assert RunFolder(tmp_path).result.exists()
    assert worker.commit_of(tmp_path) == expected
