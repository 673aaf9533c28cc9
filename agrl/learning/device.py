"""Where and how torch computes."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from agrl.errors import InputError, is_out_of_memory


def pick_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (AssertionError, ImportError, RuntimeError) as error:  # which one depends on the backend
        if is_out_of_memory(error):
            raise
        cause = str(error).splitlines()[0].partition(". ")[0]
        raise InputError(f"cannot use the device {name!r} ({cause}); try --device cpu") from None
    return device


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """The count changes how sums are rounded, so a run fixes it. The caller's comes back after."""
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(count)
        if cv2 := sys.modules.get("cv2"):  # one small screen is not worth waking a pool for
            stack.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
        yield


@contextmanager
def seeded_torch(seed: int) -> Iterator[None]:
    """Layers draw from torch's global generator, which the caller gets back as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """The moments of idle units decay to numbers so small that a CPU takes a slow path for them."""
    was_flushing = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)
