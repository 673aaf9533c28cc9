"""Sequitur against itself: other kinds of input, and longer input."""

import os
import subprocess
import sys
import tracemalloc
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Any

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


@pytest.mark.parametrize("options", [{}, {"method": "repair"}, {"mdl": True}], ids=str)
def test_a_hundred_million_symbols(report: Report, options: dict[str, Any], tmp_path: Path) -> None:
    """Once, in a process of its own, whose peak of memory includes Python and the input."""
    held_buttons(100 * MILLION).tofile(file := tmp_path / "input")
    program = f"""
import time, numpy, grammar
array, induce = numpy.fromfile({str(file)!r}, numpy.uint8), grammar.induce
start = time.process_time()
induce(array, **{options})
print(time.process_time() - start, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
    seconds, kilobytes = subprocess.check_output(
        [sys.executable, "-c", program], env=one_thread
    ).split()
    file.unlink()
    report[f"A hundred million held buttons, {options}"] |= {
        "seconds": float(seconds),
        "peak GB": int(kilobytes) * 1024 / 1e9,
    }
