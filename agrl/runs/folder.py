"""The layout of a run folder, and who may write to it."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import filelock

from agrl.config.plan import Plan
from agrl.envs.making import is_label, names_code
from agrl.errors import InputError, RunError, printable
from agrl.formats import PARTIAL_SUFFIX, Document, parse_json, write_atomically
from agrl.macros.recordings import IN_A_RUN, SUCCESSES
from agrl.runs.arrays import read_arrays, write_arrays
from agrl.runs.records import CONFIG, MODEL, RESULT, Model


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.json"
        self.metrics = path / "metrics.jsonl"
        self.macros = path / "macros.json"
        self.successes = path / SUCCESSES
        self.page = path / "macros.html"
        self.model = path / "model.safetensors"
        self.checkpoint = path / "checkpoint"
        self.result = path / "result.json"
        self._lock = path / ".lock"

    def episodes_of_round(self, number: int) -> Path:
        return self.path / IN_A_RUN.format(number)

    @classmethod
    def unused(cls, plan: Plan) -> "RunFolder":
        """Claim a new folder under `runs/`, named after the plan."""
        env = re.sub("[<>]", "", plan.env.rpartition(":")[2].replace("/", "-"))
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

    def command(self, verb: str, *flags: str) -> str:
        """The command line that opens this run, with the code that it names given again."""
        plan, words = self.read_plan(), ["agrl", verb, str(self.path)]
        for flag, name in [("--env", plan.env), ("--torso", plan.torso_function or "")]:
            words += [flag, name] if names_code(name) and not is_label(name) else []
        return printable(shlex.join([*words, *flags]))

    def how_to_resume(self) -> str:
        """A function without an import path can be given again only from Python."""
        plan = self.read_plan()
        code = {"env": plan.env, "torso": plan.torso_function or ""}
        if not any(map(is_label, code.values())):
            return self.command("resume")
        arguments = "".join(f", {key}=..." for key, name in code.items() if names_code(name))
        return printable(f"agrl.resume({str(self.path)!r}{arguments})")

    def check_unused(self) -> None:
        # A run that was killed before it wrote its configuration leaves nothing worth keeping.
        debris = {self._lock, *self._partial_files()}
        if self.path.is_file() or set(self.path.glob("*")) - debris:
            unfinished = self.config.exists() and not self.result.exists()
            advice = f", or go on with: agrl resume {self.path}" if unfinished else ""
            raise FileExistsError(
                f"{self.path} already exists and is never overwritten; choose another --out{advice}"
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
            for path in self._partial_files():
                path.unlink()
            yield
        finally:
            lock.release()

    def write_plan(self, plan: Plan) -> None:
        write_json(self.config, CONFIG.dump(plan))

    def read_plan(self) -> Plan:
        if not self.config.is_file():
            raise InputError(
                f"{self.path} is not a run folder, as it has no {self.config.name}; "
                "name a folder that agrl train wrote"
            )
        return CONFIG.load(read_json(self.config), self.config)

    def write_model(self, model: Model) -> None:
        write_arrays(self.model, MODEL.dump(model))

    def read_model(self) -> Model:
        self.check_has_model()
        return MODEL.load(read_arrays(self.model), self.model)

    def write_result(self, result: Document) -> None:
        write_json(self.result, {"version": RESULT.version, **result})

    def read_result(self) -> Document:
        result: Document = read_json(self.result)
        RESULT.load(result, self.result)
        return result

    def _partial_files(self) -> list[Path]:
        """What a killed process left of its last write."""
        places = ("", "checkpoint/", "rounds/*/")
        return [path for place in places for path in self.path.glob(f"{place}.*{PARTIAL_SUFFIX}")]


def write_json(path: Path, document: Document) -> None:
    write_atomically(path, f"{json.dumps(document, indent=2)}\n".encode())


def read_json(path: Path) -> Any:
    return parse_json(path.read_bytes(), path)
