"""Training on a Ray cluster that shares no disk with the caller.

The caller's run folder is the true one. A node gets a copy, and sends back each checkpoint, so
that any node can go on with the run.
"""

import logging
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agrl.config.plan import Plan
from agrl.errors import InputError, RunError, naming_the_extra
from agrl.runs.folder import RunFolder
from agrl.study.sweep.mirror import Files, Mirror, read_files, write_files
from agrl.study.sweep.worker import Worker

with naming_the_extra():
    import ray

log = logging.getLogger("agrl")

_ATTEMPTS = 3
_CONNECT_SECONDS = 10
_POLL_SECONDS = 1.0


@contextmanager
def connected(address: str) -> Iterator[int]:
    """Join a running cluster, and yield how many CPUs it has."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise InputError(f"--ray takes the HOST:PORT of a running cluster, not {address!r}")
    try:
        # Ray itself would go on trying a wrong address for many minutes.
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError, ValueError) as error:
        raise RunError(
            f"cannot join a Ray cluster at {address} ({error}); "
            "docs/studies.md shows how to start one"
        ) from None
    try:
        yield max(1, int(ray.cluster_resources().get("CPU", 0)))
    finally:
        ray.shutdown()


def node_resources() -> list[dict[str, float]]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call,unused-ignore]


def resources_for(plan: Plan, nodes: list[dict[str, float]]) -> dict[str, int]:
    """What to ask Ray for. It would wait for ever for what no node has."""
    has_gpu = any(node.get("GPU") for node in nodes)
    cpus = plan.settings.run.threads
    gpus = int(plan.device.startswith("cuda") or (plan.device == "auto" and has_gpu))
    if not any(node.get("CPU", 0) >= cpus and node.get("GPU", 0) >= gpus for node in nodes):
        raise RunError(
            f"no node of the cluster has the {cpus} CPU and {gpus} GPU that a run needs; "
            "add one, or change threads or --device"
        )
    return {"num_cpus": cpus, "num_gpus": gpus}


def device_on_node(device: str) -> str:
    """Ray picks the GPU, and a worker sees only that one."""
    return "cuda" if device.startswith("cuda") else device


def train_on_cluster(path: Path, plan: Plan, stop: threading.Event) -> None:
    folder = RunFolder(path)
    with folder.locked():
        for _ in range(_ATTEMPTS):
            try:
                return _attempt(folder, plan, stop)
            except ray.exceptions.RayError as error:
                cause = str(error).strip().splitlines()[-1]
                log.warning("Lost the Ray worker of %s: %s", path, cause)
                if stop.is_set():
                    return None
    raise RunError(f"its Ray worker was lost {_ATTEMPTS} times, last with: {cause}")


def _attempt(folder: RunFolder, plan: Plan, stop: threading.Event) -> None:
    torso = {}
    if plan.torso is not None and not folder.checkpoint.exists():
        donor = RunFolder(Path(plan.torso))
        torso = {path.name: path.read_bytes() for path in (donor.config, donor.model)}
    resources = resources_for(plan, node_resources())
    node: Any = ray.remote(_Node).options(**resources).remote()
    try:
        placed = node.is_placed.remote()
        while not ray.wait([placed], timeout=_POLL_SECONDS)[0]:
            if stop.is_set():
                return
        ray.get(node.start.remote(plan, read_files(folder.path), torso))
        failure = None
        while failure is None:
            changes, failure = ray.get(node.poll.remote(stop.is_set()))
            write_files(folder.path, changes)
    finally:
        ray.kill(node)
    if not (folder.result.exists() or stop.is_set()):
        raise RunError(failure)


class _Node:
    """The Ray actor that minds one worker process."""

    def is_placed(self) -> bool:
        return True

    def start(self, plan: Plan, files: Files, torso: Files) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="agrl-")
        folder, donor = (Path(self._scratch.name, name) for name in ("run", "torso"))
        write_files(folder, files)
        write_files(donor, torso)
        places = {"device": device_on_node(plan.device), "torso": plan.torso and str(donor)}
        RunFolder(folder).write_plan(plan.model_copy(update=places))
        self._mirror = Mirror(folder)
        self._worker = Worker(folder, plan)

    def poll(self, stop: bool) -> tuple[Files, str | None]:
        """The files that changed, and once the worker has ended, what would explain a failure."""
        if stop:
            self._worker.stop()
        if not self._worker.has_ended(_POLL_SECONDS):
            return self._mirror.new_checkpoint(), None
        with self._scratch:
            return self._mirror.changes(), self._worker.failure()
