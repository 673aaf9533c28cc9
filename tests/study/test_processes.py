"""The command, with real workers that are stopped and killed."""

import json
import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path

import psutil
import pytest
from study.braked import ENV
from study.samples import TINY, wait_for, workers_under

import agrl
from agrl.cli import main
from agrl.runs.folder import RunFolder
from agrl.runs.planning import resolve
from agrl.study.sweep.worker import train_here
from agrl.study.table import read_table

SETTINGS = TINY | {"steps": 1200, "checkpoint_every": 40}
FLAGS = ["--env", ENV, "--workers", "1", "--set", *(f"{k}={v}" for k, v in SETTINGS.items())]
STATE = "*/*/checkpoint/state.safetensors"


@contextmanager
def running(*command, log, **options):
    with log.open("ab") as file:
        process = subprocess.Popen(
            [sys.executable, "-m", *map(str, command)], stdout=file, stderr=file, **options
        )
    try:
        yield process
    finally:
        descendants = []
        if process.poll() is None:
            descendants = psutil.Process(process.pid).children(recursive=True)
            process.kill()
        process.wait()
        for each in descendants:
            with suppress(psutil.NoSuchProcess):
                each.kill()


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def starting_steps(folder):
    return [int(step) for step in re.findall(r"from step (\d+)", (folder / "log.txt").read_text())]


@pytest.fixture
def brake(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    monkeypatch.setenv("BRAKE", str(brake := tmp_path / "brake"))
    brake.touch()
    return brake


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    agrl.train(agrl.Config(ENV, out=out, overrides=SETTINGS))
    return (out / "metrics.jsonl").read_text()


def test_a_sweep_goes_on_after_ctrl_c_sigterm_and_kills(tmp_path, brake, unbroken):
    out, log = tmp_path / "out", tmp_path / "log"

    def checkpoint():
        with suppress(FileNotFoundError):
            return [path.stat().st_mtime_ns for path in out.glob(STATE)]

    for harm, status in [
        (lambda sweep, worker: os.killpg(sweep.pid, signal.SIGINT), 130),
        (lambda sweep, worker: sweep.terminate(), 143),
        (lambda sweep, worker: worker.kill(), 1),
        (lambda sweep, worker: sweep.kill(), -signal.SIGKILL),
    ]:
        before = checkpoint()
        with running("agrl", "sweep", *FLAGS, "--out", out, log=log, process_group=0) as sweep:
            wait_for(lambda: checkpoint() not in (before, None), sweep)  # noqa: B023
            (worker,) = workers_under(sweep.pid)
            assert worker.environ()["OMP_NUM_THREADS"] == "1"
            if sys.platform == "linux":  # on Windows, reading a pipe there would block imports
                assert Path(f"/proc/{worker.pid}/fd/0").samefile(os.devnull)
            harm(sweep, worker)
            assert sweep.wait() == status
            assert status < 0 or not worker.is_running()
            wait_for(lambda: has_ended(worker))  # noqa: B023
    assert "FAILED: its process was ended by signal 9" in log.read_text()
    assert "Traceback" not in log.read_text()

    brake.unlink()
    assert main(["sweep", *FLAGS, "--out", str(out)]) == 0
    (folder,) = out.glob("*/sac*")
    saved = re.findall(r"Saved at step (\d+)", (folder / "log.txt").read_text())
    first, second, third, _, fifth = starting_steps(folder)  # a killed worker saved nothing
    assert [first, second, third, fifth] == [0, *map(int, saved)]
    assert (folder / "metrics.jsonl").read_text() == unbroken
    assert len(read_table(out / "results.csv")) == 1
    assert json.loads((folder / "origin.json").read_text())["finished"]


def test_a_worker_runs_the_code_that_its_grid_names_and_not_its_folder(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("raise SystemExit('the folder was obeyed')")
    monkeypatch.syspath_prepend(tmp_path)
    # An argument with a path in it is never taken from a folder.
    settings = TINY | {"steps": 20, "env.note": "a/b.txt"}
    plan = resolve(agrl.Config("study.braked:noted", overrides=settings))
    planted = {"env": "planted:env", "env_arguments": {"x": 1}}
    (folder := tmp_path / "run").mkdir()
    RunFolder(folder).write_plan(plan.model_copy(update=planted))
    train_here(folder, plan, threading.Event())
    assert "a/b.txt" in (folder / "log.txt").read_text()


@pytest.fixture
def cluster(tmp_path, brake):
    """A Ray head that is kept to loopback, started as docs/studies.md says."""
    pytest.importorskip("ray")
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        port, client_port = a.getsockname()[1], b.getsockname()[1]
    # The paths of Ray's sockets must be short.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment = os.environ | {
            "HOME": home,
            "TMPDIR": home,
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_REPORT_URL": "",
        }
        flags = f"""--head --block --node-ip-address 127.0.0.1 --port {port} --num-cpus 1
            --include-dashboard false --disable-usage-stats --no-monitor
            --ray-client-server-port {client_port} --min-worker-port 0 --max-worker-port 0
            --object-store-memory 100000000"""
        log = tmp_path / "ray.log"
        command = ("ray.scripts.scripts", "start", *flags.split())
        with running(*command, log=log, env=environment | {"PYTHONUNBUFFERED": "1"}) as head:
            wait_for(lambda: "block forever" in log.read_text(), head)
            yield head, f"127.0.0.1:{port}", environment


def addresses_in_use(pid):
    found = set()
    for process in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            for connection in process.net_connections():
                found |= {end.ip for end in (connection.laddr, connection.raddr) if end}
    return {ip_address(ip.removeprefix("::ffff:")) for ip in found}


def test_on_ray_a_killed_worker_costs_only_the_steps_since_its_checkpoint(
    tmp_path, cluster, brake, unbroken
):
    head, address, environment = cluster
    out, log = tmp_path / "out", tmp_path / "log"
    command = ("agrl", "sweep", *FLAGS, "--out", out, "--ray", address)
    with running(*command, log=log, env=environment) as sweep:
        wait_for(lambda: list(out.glob(STATE)), sweep)
        (worker,) = workers_under(head.pid)
        assert not Path(worker.cmdline()[-1]).is_relative_to(tmp_path)
        for process in (worker.parent(), worker):
            process.kill()
        brake.unlink()
        addresses = addresses_in_use(head.pid)
        assert sweep.wait() == 0, log.read_text()
    assert addresses
    assert all(each.is_loopback for each in addresses)
    assert "Lost the Ray worker" in log.read_text()
    (folder,) = out.glob("*/sac*")
    first, second = starting_steps(folder)
    assert first == 0 < second
    assert (folder / "metrics.jsonl").read_text() == unbroken
    assert not (folder / "checkpoint").exists()
    assert agrl.load(folder).action_set
    assert len(read_table(out / "results.csv")) == 1


def test_a_wrong_ray_address_is_refused(tmp_path, capsys, monkeypatch):
    pytest.importorskip("ray")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        for wrong, message in [("local", "HOST:PORT"), (address, "cannot join")]:
            assert main(["sweep", *FLAGS, "--out", str(tmp_path), "--ray", wrong]) == 1
            assert message in capsys.readouterr().err
