"""The memory and the cores that this process may use, in a container too."""

import os
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")


def available_memory() -> int:
    """In bytes."""
    limits = _numbers("memory.max") + _numbers("memory/memory.limit_in_bytes")
    in_use = psutil.Process().memory_info().rss
    return min([int(psutil.virtual_memory().available), *(limit - in_use for limit in limits)])


def usable_cores() -> int:
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1
    match _numbers("cpu.max") or _numbers("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"):
        case [quota, period]:
            return max(1, min(cores, quota // period))
    return cores


def _numbers(*names: str) -> list[int]:
    """What these files of the control group hold. No limit is written `max` or -1, and left out."""
    paths = [_CGROUP / name for name in names]
    words = [word for path in paths if path.is_file() for word in path.read_text().split()]
    return [int(word) for word in words if word.isdigit()]
