"""Runs what the table lacks, some at a time, and records each run as it finishes."""

import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

import filelock
import joblib

from agrl.config.plan import Plan
from agrl.errors import AgrlError, InputError, RunError, printable
from agrl.machine import available_memory
from agrl.runs.folder import RunFolder
from agrl.runs.metrics import describe_score
from agrl.runs.signals import deferred_signals
from agrl.study.identity import RunId
from agrl.study.summaries import add_summary, summary_of
from agrl.study.sweep.commit import current_commit
from agrl.study.sweep.grid import Job
from agrl.study.sweep.preflight import memory_of_runs
from agrl.study.sweep.worker import LOG, commit_of, train_here
from agrl.study.table import add_row, record_checksum, recorded_runs

log = logging.getLogger("agrl")

# Brings a run folder to its result, or to a checkpoint once the event is set, or raises RunError.
Train = Callable[[Path, Plan, threading.Event], None]

_POLL_SECONDS = 0.2


def still_to_run(jobs: list[Job], table: Path) -> list[Job]:
    """The runs that have no row, and the donors that they need and this machine does not have."""
    recorded = recorded_runs(table)
    donors = {job.donor.id for job in jobs if job.donor and job.id not in recorded}
    return [
        job for job in jobs if job.id not in recorded or (job.id in donors and not _has_result(job))
    ]


def count_outdated(jobs: list[Job], table: Path) -> int:
    """How many of them have a row only of other settings, or of unrecorded ones."""
    recorded = recorded_runs(table)
    requests = {run.request for run in recorded}
    return sum(job.id not in recorded and job.id.request in requests for job in jobs)


class Scheduler:
    """Several sweeps may share a folder and a table: a run goes to the one that claims it first."""

    def __init__(self, jobs: list[Job], table: Path, train: Train, workers: int) -> None:
        self._waiting = list(jobs)
        self._table = table
        self._train = train
        self._workers = workers
        self._donors = {job.donor.id for job in jobs if job.donor}
        self._running: dict[Future[str | None], Job] = {}
        self._stop = threading.Event()
        self._failed = 0
        self._total = len(jobs)

    def run(self) -> int:
        """The number of runs that failed. Ctrl-C and SIGTERM take effect once all are saved."""
        with ThreadPoolExecutor(self._workers) as pool, deferred_signals() as request:
            try:
                while self._running or (self._waiting and not self._stop.is_set()):
                    if request.signal is None:
                        self._start_what_can_start(pool)
                    elif not self._stop.is_set():
                        log.warning("Saving the runs. The same command goes on from here.")
                        self._stop.set()
                    self._collect()
            finally:
                self._stop.set()
        return self._failed

    def _start_what_can_start(self, pool: ThreadPoolExecutor) -> None:
        for job in list(self._waiting):
            if len(self._running) == self._workers:
                return
            if job.donor in (*self._waiting, *self._running.values()):
                continue
            if claim := _claim(job):
                self._waiting.remove(job)
                self._running[pool.submit(self._complete, job, claim)] = job

    def _complete(self, job: Job, claim: filelock.BaseFileLock) -> str | None:
        """The score, or None for a run that was stopped or that another sweep has recorded."""
        try:
            if job.id in recorded_runs(self._table) and job.id not in self._donors:
                return None
            if job.donor and not _has_result(job.donor):
                raise RunError(f"it needs the torso of {job.donor.folder}, which did not finish")
            folder = _prepare(job)
            was_finished = folder.result.exists()
            if not was_finished:
                log.info("%s %s", "Resuming" if folder.checkpoint.exists() else "Starting", job.id)
                self._train(job.folder, job.plan, self._stop)
            if not folder.result.exists():
                return None
            result = folder.read_result() | {"preset_checksum": job.id.preset_checksum}
            add_summary(self._table, summary_of(folder))  # first, since a run with a row is done
            if was_finished:
                record_checksum(self._table, result)
            add_row(self._table, result, commit_of(job.folder))
            return describe_score(result)
        finally:
            claim.release()

    def _collect(self) -> None:
        if not self._running:
            time.sleep(_POLL_SECONDS)
        for future in wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done:
            job = self._running.pop(future)
            count = f"[{self._total - len(self._waiting) - len(self._running)}/{self._total}]"
            try:
                if (score := future.result()) is not None:
                    log.info("%s %s: scored %s", count, job.id, score)
            except Exception as error:  # whatever it is, the other runs go on
                cause = error if isinstance(error, AgrlError | OSError) else repr(error)
                self._failed += 1
                details = f"\n  See {job.folder / LOG}" if (job.folder / LOG).exists() else ""
                log.error("%s %s: FAILED: %s%s", count, job.id, printable(str(cause)), details)


def _has_result(job: Job) -> bool:
    return RunFolder(job.folder).result.exists()


def _claim(job: Job) -> filelock.BaseFileLock | None:
    job.folder.parent.mkdir(parents=True, exist_ok=True)
    claim = filelock.FileLock(job.folder.with_name(f".{job.folder.name}.lock"), thread_local=False)
    try:
        claim.acquire(blocking=False)
    except filelock.Timeout:
        return None
    return claim


def _prepare(job: Job) -> RunFolder:
    folder = RunFolder(job.folder)
    with folder.locked():
        if not folder.config.exists():
            folder.check_unused()
        elif not job.is_planned_in(job.folder) or (
            folder.result.exists() and RunId.finished_in(folder) != job.id
        ):
            raise RunError(f"{job.folder} holds another run; move it away, or choose another --out")
        if not folder.result.exists():
            folder.write_plan(job.plan)  # its device, or the path to its torso, may have changed
    return folder


def run_jobs(jobs: list[Job], table: Path, workers: int | None, ray_address: str | None) -> int:
    """Returns the number of runs that failed."""
    table.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(table.resolve().parent, os.W_OK):
        raise InputError(f"cannot write to the folder of {table}; choose another --table")
    if ray_address is not None:
        return _run_on_ray(jobs, table, workers, ray_address)
    if not current_commit():
        log.warning(
            "The commit column will be blank: this code is neither a clean checkout "
            "nor installed from a git URL."
        )
    return Scheduler(jobs, table, train_here, workers_that_fit(jobs, workers)).run()


def workers_that_fit(jobs: list[Job], wanted: int | None) -> int:
    """As many as are wanted, if the largest runs fit in memory together."""
    threads = max(job.plan.settings.run.threads for job in jobs)
    wanted = wanted or joblib.cpu_count() // threads or 1
    needs = sorted(memory_of_runs(jobs), reverse=True)[:wanted]
    available, asked = available_memory(), len(needs)
    if needs[0] > available:
        raise RunError(
            f"a run needs about {needs[0] / 1e9:,.1f} GB of memory and {available / 1e9:,.1f} GB "
            "is available; lower it with --set replay_size=N"
        )
    while sum(needs) > available:
        needs.pop()
    if len(needs) < asked:
        log.warning("Running %d at a time, as %d would not fit in memory.", len(needs), asked)
    return len(needs)


def _run_on_ray(jobs: list[Job], table: Path, workers: int | None, address: str) -> int:
    if address.startswith(("127.0.0.1:", "localhost:", "[::1]:")):
        # Read when Ray is imported. Without it, Ray swaps loopback for an outward address.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    from agrl.study.sweep import cluster

    with cluster.connected(address) as cores:
        for job in jobs:
            cluster.resources_for(job.plan, cluster.node_resources())
        return Scheduler(jobs, table, cluster.train_on_cluster, workers or cores).run()
