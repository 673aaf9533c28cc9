"""What the benchmarks share: the clock, and the way to run a peer's binary."""

import resource
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import pytest

Report = dict[str, dict[str, float]]


class Race(Protocol):
    def __call__(
        self,
        ours: Callable[[], object],
        peer: Callable[[], object],
        rounds: int = ...,
        clock: Callable[[], float] = ...,
    ) -> float:
        """How many times longer the peer takes: the median over rounds that run both."""


def cpu_time() -> float:
    """Seconds of CPU used by this process and the programs it has run."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def peer_binary(config: pytest.Config, option: str) -> Path:
    path: Path | None = config.getoption(option)
    if path is None:
        pytest.skip(f"no {option}=PATH was given")
    return path.resolve()


def run_quietly(command: list[str | Path], stdin: Path) -> None:
    with stdin.open("rb") as source:
        subprocess.run(
            command, stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
        )
