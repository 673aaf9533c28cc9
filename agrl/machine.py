"""The memory that this process may use, in a container too."""

from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")


def available_memory() -> int:
    """In bytes."""
    limits = _numbers("memory.max", "memory/memory.limit_in_bytes")
    in_use = psutil.Process().memory_info().rss
    return min([int(psutil.virtual_memory().available), *(limit - in_use for limit in limits)])


def _numbers(*names: str) -> list[int]:
    """What these files of the control group hold. No limit is written `max`, and left out."""
    paths = [_CGROUP / name for name in names]
    words = [word for path in paths if path.is_file() for word in path.read_text().split()]
    return [int(word) for word in words if word.isdigit()]
