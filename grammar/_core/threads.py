"""Spreads the pieces of a large call over the cores.

Where an input is cut depends on the input alone, so no result depends on the number of threads.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")

# Tokens. That is some milliseconds of work: long against starting a thread, short for Ctrl-C.
MAX_PIECE = 1 << 18

_limits: ContextVar[tuple[int, ...]] = ContextVar("limits", default=())


@contextmanager
def limited_to(n_threads: int) -> Iterator[None]:
    """For the calls that this thread makes meanwhile."""
    token = _limits.set((*_limits.get(), n_threads))
    try:
        yield
    finally:
        _limits.reset(token)


def even_cuts(n_tokens: int, max_pieces: int = sys.maxsize) -> list[int]:
    """Where to cut an input into equal pieces. Their number is a power of two, to share evenly."""
    n_pieces = min(1 << (max(n_tokens - 1, 0) // MAX_PIECE).bit_length(), max_pieces)
    return [n_tokens * piece // n_pieces for piece in range(1, n_pieces)]


def map_in_threads(function: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """`function` must change nothing that it shares. No pool is kept, so a fork inherits none."""
    if len(pieces) < 2 or (n_threads := min(count(), len(pieces))) < 2:
        return list(map(function, pieces))
    waiting = deque(range(len(pieces)))
    results: dict[int, Result] = {}

    def work() -> None:
        try:
            for index in _taken_from(waiting):
                results[index] = function(pieces[index])
        finally:
            waiting.clear()  # after an error, no other thread should go on

    pool, others = ThreadPoolExecutor(n_threads - 1, "grammar"), []
    try:
        with suppress(RuntimeError):  # no thread can start: a limit is reached, or Python exits
            for _ in range(n_threads - 1):
                others.append(pool.submit(work))
        work()  # this thread is already on a core, whose cache has the tables
        for other in others:
            other.result()
    except BaseException:
        # Other threads cannot hear Ctrl-C, so their pieces are left to end by themselves.
        waiting.clear()
        pool.shutdown(wait=False)
        raise
    pool.shutdown()
    return [results[index] for index in range(len(pieces))]


def count() -> int:
    """The most threads that a call may use now."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # OpenMP takes a count for each level of nesting, and passes over a value that is none.
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    asked = [int(limit)] if limit.isdecimal() and int(limit) else []
    return min([cores or 1, *asked, *_limits.get()])


def _taken_from(waiting: deque[int]) -> Iterator[int]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()
