"""Sequitur against itself: other kinds of input, longer input, and two threads."""

import time
import tracemalloc
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor

import pytest
from racing import Race, Report
from workloads import MILLION, TYPICAL, Symbols, held_buttons

import grammar

KINDS: dict[str, Callable[[Symbols], Iterable[Hashable]]] = {
    "str": lambda array: array.tobytes().decode("latin-1"),
    "bytes": lambda array: array.tobytes(),
    "a list of ints": lambda array: array.tolist(),
    # Each string is its own object, as after reading a file.
    "a list of strings": lambda array: [f"event {code}" for code in array.tolist()],
}


@pytest.mark.parametrize("name", TYPICAL)
@pytest.mark.parametrize("kind", KINDS)
def test_input_kind(race: Race, report: Report, kind: str, name: str) -> None:
    array = TYPICAL[name]()
    sequence = KINDS[kind](array)
    report[f"Sequitur on {kind}: time as a multiple of the array's"][name] = race(
        lambda: grammar.induce(array), lambda: grammar.induce(sequence)
    )


def test_ten_million_symbols(race: Race, report: Report) -> None:
    long = held_buttons(10 * MILLION)
    figures = report["Sequitur on ten million held buttons"]
    figures["time a symbol, x"] = 1 / race(
        lambda: grammar.induce(long),
        lambda: [grammar.induce(part).size for part in long.reshape(10, MILLION)],
    )
    tracemalloc.start()  # it sees all the kernels' memory, which NumPy allocates
    grammar.induce(long)
    figures["bytes a symbol"] = tracemalloc.get_traced_memory()[1] / len(long)
    tracemalloc.stop()


@pytest.mark.parametrize("name", TYPICAL)
def test_two_threads(race: Race, report: Report, name: str) -> None:
    array = TYPICAL[name]()
    inputs = [array, array[::-1].copy()]

    def work(sequence: Symbols) -> None:
        for _ in range(4):
            grammar.induce(sequence)

    with ThreadPoolExecutor(2) as two, ThreadPoolExecutor(1) as one:
        report["Two threads: throughput as a multiple of one's"][name] = race(
            lambda: list(two.map(work, inputs)),
            lambda: list(one.map(work, inputs)),
            clock=time.perf_counter,
        )
