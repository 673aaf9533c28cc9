"""Where and how torch computes."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import torch

from agrl.errors import InputError


def pick_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (AssertionError, ImportError, RuntimeError) as error:  # which one depends on the backend
        cause = str(error).splitlines()[0].partition(". ")[0]
        raise InputError(f"cannot use the device {name!r} ({cause}); try --device cpu") from None
    return device


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """The count changes how sums are rounded, so a run fixes it. The caller's comes back after."""
    torch_count, opencv_count = torch.get_num_threads(), cv2.getNumThreads()
    torch.set_num_threads(count)
    cv2.setNumThreads(1)  # one small image is not worth waking a pool for
    try:
        yield
    finally:
        torch.set_num_threads(torch_count)
        cv2.setNumThreads(opencv_count)


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """The moments of idle units decay to numbers so small that a CPU takes a slow path for them."""
    was_flushing = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)
