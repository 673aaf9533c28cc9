"""The inputs that the benchmarks induce from, as arrays of bytes."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from shared_data import shared_file

Symbols = NDArray[np.uint8]

MILLION = 1_000_000


def english_text() -> Symbols:
    """Five files of the Canterbury corpus, 0.8 million bytes."""
    files = sorted(shared_file("canterbury").iterdir())
    return np.frombuffer(b"".join(file.read_bytes() for file in files), np.uint8)


def random_symbols(n_kinds: int, length: int = MILLION) -> Symbols:
    return np.random.default_rng(0).integers(0, n_kinds, length, np.uint8)


def held_buttons(length: int = MILLION) -> Symbols:
    """18 symbols, in runs of geometric length with mean 4."""
    rng = np.random.default_rng(0)
    n_runs = length // 3 + 100
    buttons = rng.integers(0, 18, n_runs, np.uint8)
    return np.repeat(buttons, rng.geometric(0.25, n_runs))[:length]


def fibonacci_word() -> Symbols:
    shorter, longer = b"a", b"ab"
    while len(longer) < MILLION:
        shorter, longer = longer, longer + shorter
    return np.frombuffer(longer[:MILLION], np.uint8)


def hanoi_solution(n_disks: int = 20) -> Symbols:
    """Each move as `3 * source rod + target rod`."""
    move = np.arange(1, 2**n_disks)
    return (3 * ((move & (move - 1)) % 3) + ((move | (move - 1)) + 1) % 3).astype(np.uint8)


TYPICAL: dict[str, Callable[[], Symbols]] = {
    "text": english_text,
    "random-4": lambda: random_symbols(4),
    "random-18": lambda: random_symbols(18),
    "held": held_buttons,
}
REPETITIVE: dict[str, Callable[[], Symbols]] = {
    "one-run": lambda: np.zeros(MILLION, np.uint8),
    "fibonacci": fibonacci_word,
    "hanoi": hanoi_solution,
}
