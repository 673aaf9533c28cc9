"""Where and how torch computes."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from numpy.typing import NDArray

from agrl.errors import InputError, is_out_of_memory
from grammar._core import threads

log = logging.getLogger("agrl")

CPU = torch.device("cpu")


def pick_device(name: str) -> torch.device:
    """`auto` is CUDA where it works, and otherwise the CPU."""
    if name == "auto" and not torch.cuda.is_available():
        return CPU
    try:
        device = torch.device("cuda" if name == "auto" else name)
        # A card can be available and hold memory, though this torch has no kernels for it.
        ones = torch.ones(1, 1, device=device)
        (ones @ ones).relu().item()
    except (AssertionError, ImportError, RuntimeError) as error:  # which one depends on the backend
        if is_out_of_memory(error):
            raise
        cause = str(error).partition("\n")[0]
        if name == "auto":
            log.warning("Using the CPU, because the GPU does not work with this torch (%s).", cause)
            return CPU
        raise InputError(f"cannot use the device {name!r} ({cause}); try --device cpu") from None
    return device


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """The count changes how sums are rounded, so a run fixes it. The caller's comes back after."""
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(count)
        stack.enter_context(threads.limited_to(count))
        if cv2 := sys.modules.get("cv2"):  # one small screen is not worth waking a pool for
            stack.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
        yield


@contextmanager
def seeded_torch(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """Layers draw from torch's global generators, which the caller gets back as they were."""
    before = generator_states(device)
    torch.default_generator.manual_seed(seed)
    if _key(device) in before:
        state = torch.Generator(device).manual_seed(seed).get_state()
        torch.get_device_module(device).set_rng_state(state, device)
    try:
        yield
    finally:
        set_generator_states(device, before)


def generator_states(device: torch.device) -> dict[str, NDArray[Any]]:
    """Of the CPU's generator, and of the device's if it has its own."""
    states = {"cpu": torch.get_rng_state().numpy()}
    if hasattr(module := torch.get_device_module(device), "get_rng_state"):
        states[_key(device)] = module.get_rng_state(device).numpy()
    return states


def set_generator_states(device: torch.device, states: dict[str, NDArray[Any]]) -> None:
    """The state of another kind of device is passed over."""
    if "cpu" in states:
        torch.set_rng_state(torch.tensor(states["cpu"]))
    if _key(device) in states:
        torch.get_device_module(device).set_rng_state(torch.tensor(states[_key(device)]), device)


def _key(device: torch.device) -> str:
    return f"device {device.type}"


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """The moments of idle units decay to numbers so small that a CPU takes a slow path for them."""
    was_flushing = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)
