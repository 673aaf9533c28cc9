"""Where a sweep's runs go: to this machine's cores, or to a Ray cluster."""

import logging
import os
from pathlib import Path

from agrl.errors import InputError, RunError
from agrl.machine import available_memory, usable_cores
from agrl.study.sweep.commit import current_commit
from agrl.study.sweep.grid import Job
from agrl.study.sweep.preflight import memory_of_runs
from agrl.study.sweep.schedule import Sweep
from agrl.study.sweep.worker import train_here

log = logging.getLogger("agrl")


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
    return Sweep(jobs, table, train_here, workers_that_fit(jobs, workers)).run()


def workers_that_fit(jobs: list[Job], wanted: int | None) -> int:
    """As many as are wanted, if the largest runs fit in memory together."""
    threads = max(job.plan.settings.run.threads for job in jobs)
    needs = sorted(memory_of_runs(jobs), reverse=True)[: wanted or usable_cores() // threads or 1]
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
        return Sweep(jobs, table, cluster.train_on_cluster, workers or cores).run()
