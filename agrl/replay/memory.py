"""Refusing a replay that cannot fit, before the system kills the run for it."""

from pathlib import Path

import psutil

from agrl.errors import RunError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def check_fits(size: int) -> None:
    available = min([psutil.virtual_memory().available, *_container_limits()])
    if size > available:
        raise RunError(
            f"the replay needs {size / 1e9:,.1f} GB of memory and {available / 1e9:,.1f} GB is "
            "available; lower it with --set replay_size=N"
        )


def _container_limits() -> list[int]:
    texts = [path.read_text().strip() for path in map(Path, _CONTAINER_LIMITS) if path.is_file()]
    return [int(text) for text in texts if text.isdigit()]
