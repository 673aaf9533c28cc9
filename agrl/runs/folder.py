"""The layout of a run folder, and who may write to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

import filelock

from agrl.errors import InputError, RunError
from agrl.plan import Plan
from agrl.storage import PARTIAL_SUFFIX, read_json, reading, write_json


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.json"
        self.metrics = path / "metrics.jsonl"
        self.events = path / "events.out.tfevents.agrl"
        self.macros = path / "macros.json"
        self.model = path / "model.safetensors"
        self.checkpoint = path / "checkpoint"
        self.result = path / "result.json"
        self._lock = path / ".lock"

    @classmethod
    def unused(cls, plan: Plan) -> "RunFolder":
        """Claim a new folder under `runs/`, named after the plan."""
        env = plan.env.rpartition(":")[2].replace("/", "-")
        name = f"{env}-{plan.agent}-{plan.macros}-seed{plan.seed}"
        parent = Path("runs")
        parent.mkdir(exist_ok=True)
        for number in count(1):
            path = parent / (name if number == 1 else f"{name}-{number}")
            try:
                path.mkdir()
            except FileExistsError:
                continue
            break
        return cls(path)

    def check_unused(self) -> None:
        # A run that was killed before it wrote its configuration leaves nothing worth keeping.
        debris = {self._lock.name, self.config.name + PARTIAL_SUFFIX}
        if self.path.is_file() or {entry.name for entry in self.path.glob("*")} - debris:
            unfinished = self.config.exists() and not self.result.exists()
            advice = f", or go on with: agrl resume {self.path}" if unfinished else ""
            raise FileExistsError(
                f"{self.path} already exists and is never overwritten; choose another --out{advice}"
            )

    def check_is_run(self) -> None:
        if not self.config.is_file():
            raise InputError(
                f"{self.path} is not a run folder, as it has no {self.config.name}; "
                "name a folder that agrl train wrote"
            )

    def check_has_model(self) -> None:
        if not self.model.exists():
            raise InputError(f"{self.path} has no model yet; go on with: agrl resume {self.path}")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer. The system releases the lock however the process ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self._lock)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise RunError(
                f"another process is training in {self.path}; wait for it, or stop it first"
            ) from None
        try:
            yield
        finally:
            lock.release()

    def write_plan(self, plan: Plan) -> None:
        write_json(self.config, asdict(plan))

    def read_plan(self) -> Plan:
        self.check_is_run()
        fields = read_json(self.config)
        del fields["version"]
        with reading(self.config):
            try:
                return Plan.from_dict(fields)
            except InputError as error:
                raise InputError(f"{self.config}: {error}") from None

    def read_result(self) -> dict[str, Any]:
        result = read_json(self.result)
        if missing := {"env", "score", "scores"} - result.keys():
            raise InputError(f"{self.result} has no {min(missing)!r}; restore it from a copy")
        return result
