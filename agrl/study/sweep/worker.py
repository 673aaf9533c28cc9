"""The process that brings one run folder to its end, and the handle on it."""

import json
import logging
import math
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import filelock

from agrl.config.plan import Plan
from agrl.errors import AgrlError, RunError, came_from_environment
from agrl.runs.folder import RunFolder, read_json, write_json
from agrl.runs.records import ORIGIN, Origin
from agrl.study.sweep.commit import current_commit

LOG = "log.txt"
_ORIGIN_FILE = "origin.json"
_LEASH = ".sweep.lock"
_POLL_SECONDS = 0.1
_SECONDS_TO_SAVE = 120
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


class Worker:
    """It saves and exits when its owner lets go of a lock, as the system does if the owner dies.

    A pipe would tell it as much, but on Windows a pending read of one blocks the loading of DLLs.
    """

    def __init__(self, folder: Path, plan: Plan) -> None:
        """`plan` is the sweep's own. It names the code to run, which a folder must never do."""
        self._leash = filelock.FileLock(folder / _LEASH, thread_local=False)
        self._leash.acquire()
        self._log = folder / LOG
        self._deadline = math.inf
        # With -P and this path, it imports what its owner does, whatever the working folder holds.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        environment |= _ONE_THREAD
        given = json.dumps([plan.env, plan.torso_function, plan.env_arguments])
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, given, folder],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
                start_new_session=True,  # Ctrl-C is for the owner, who passes it on
            )

    def stop(self) -> None:
        self._leash.release()
        self._deadline = min(self._deadline, time.monotonic() + _SECONDS_TO_SAVE)

    def has_ended(self, timeout: float) -> bool:
        try:
            self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            if time.monotonic() > self._deadline:  # it is stuck, and its last checkpoint is whole
                self._process.kill()
            return False
        self.stop()
        return True

    def failure(self) -> str:
        """Why a process that has ended left no result."""
        if (status := self._process.returncode) < 0:
            return f"its process was ended by signal {-status} ({signal.strsignal(-status)})"
        last_line = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
        return last_line if status == 1 else f"its process ended with status {status}"


def train_here(folder: Path, plan: Plan, stop: threading.Event) -> None:
    worker = Worker(folder, plan)
    while not worker.has_ended(_POLL_SECONDS):
        if stop.is_set():
            worker.stop()
    if not (RunFolder(folder).result.exists() or stop.is_set()):
        raise RunError(worker.failure())


def commit_of(folder: Path) -> str:
    """The commit that ran a finished run from its first step to its last, or nothing."""
    origin = _read_origin(folder)
    return origin.commit if origin.finished else ""


def _read_origin(folder: Path) -> Origin:
    path = folder / _ORIGIN_FILE
    return (
        ORIGIN.load(read_json(path), path) if path.exists() else Origin(commit="", finished=False)
    )


def _write_origin(folder: Path, commit: str, finished: bool) -> None:
    write_json(folder / _ORIGIN_FILE, ORIGIN.dump(Origin(commit=commit, finished=finished)))


def _train(folder: Path, env: str, torso: str | None, env_arguments: dict[str, Any]) -> None:
    commit = current_commit()
    # These import torch, which the sweep's own process does not need.
    from agrl.runs.reopening import Given
    from agrl.runs.runner import Listeners, resume_run

    run = RunFolder(folder)
    if (run.checkpoint.exists() or run.model.exists()) and _read_origin(folder).commit != commit:
        commit = ""
    _write_origin(folder, commit, finished=False)
    try:
        resume_run(run, Given(env, torso, env_arguments), Listeners())
    finally:  # a signal may arrive just as the run ends
        if run.result.exists():
            _write_origin(folder, commit, finished=True)


def _stop_when_released(folder: Path) -> None:
    with suppress(OSError), filelock.FileLock(folder / _LEASH).acquire(poll_interval=_POLL_SECONDS):
        pass
    signal.raise_signal(signal.SIGTERM)


def _main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    given, folder = sys.argv[1:]
    try:
        threading.Thread(target=_stop_when_released, args=[Path(folder)], daemon=True).start()
        _train(Path(folder), *json.loads(given))
    except (AgrlError, OSError) as error:
        if came_from_environment(error):
            raise
        sys.exit(" ".join(str(error).split()))


if __name__ == "__main__":
    _main()
