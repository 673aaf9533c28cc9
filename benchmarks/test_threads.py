"""What a second thread adds, by the wall clock. It needs two idle cores."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from racing import Race, Report
from workloads import TYPICAL, Symbols

import grammar
from grammar._core import threads
from grammar.model import grammar_of, view_of

Call = Callable[[], object]


@pytest.fixture(autouse=True)
def one_thread() -> None:
    """In place of the limit that the other benchmarks have."""
    if threads.count() < 2:
        pytest.skip("only one thread may be used")


def rows_of(array: Symbols) -> Symbols:
    return array[: len(array) // 1000 * 1000].reshape(-1, 1000)


def tokenizer_of(array: Symbols) -> grammar.Tokenizer:
    return grammar.induce(array, method="repair", max_rules=8000).tokenizer()


def afresh(g: grammar.Grammar, method: str, *arguments: object) -> Call:
    """A grammar remembers what it has worked out, so each run gets a new one."""
    view = view_of(g)
    return lambda: getattr(grammar_of(view.bodies, view.spelling), method)(*arguments)


# Each call's rounds, and how to prepare it.
CALLS: dict[str, tuple[int, Callable[[Symbols], Call]]] = {
    "encode": (31, lambda a: partial(tokenizer_of(a).encode, a)),
    "encode_many": (31, lambda a: partial(tokenizer_of(a).encode_many, rows_of(a))),
    "score(sequences)": (7, lambda a: partial(grammar.induce_many(rows_of(a)).score, rows_of(a))),
    "score(sequences), first call": (
        5,
        lambda a: afresh(grammar.induce_many(rows_of(a)), "score", rows_of(a)),
    ),
    "score(), first call": (5, lambda a: afresh(grammar.induce_many(rows_of(a)), "score")),
    "routines": (9, lambda a: afresh(grammar.induce(a), "routines")),
    "mdl=True": (7, lambda a: partial(grammar.induce, a, mdl=True)),
    "smallest": (3, lambda a: partial(grammar.induce, a, method="smallest")),
}


@pytest.mark.parametrize("name", TYPICAL)
@pytest.mark.parametrize("call", CALLS)
def test_one_call(race: Race, report: Report, call: str, name: str) -> None:
    rounds, prepare = CALLS[call]
    work = prepare(TYPICAL[name]())

    def run(n_threads: int) -> None:
        with threads.limited_to(n_threads):
            work()

    report[f"{call}: times faster with two threads"][name] = race(
        partial(run, 2), partial(run, 1), rounds=rounds, clock=time.perf_counter
    )


@pytest.mark.parametrize("name", TYPICAL)
def test_two_calls(race: Race, report: Report, name: str) -> None:
    array = TYPICAL[name]()
    inputs = [array, array[::-1].copy()]

    def work(sequence: Symbols) -> None:
        for _ in range(4):
            grammar.induce(sequence)

    with ThreadPoolExecutor(2) as two, ThreadPoolExecutor(1) as one:
        report["Two calls of Sequitur: times faster side by side"][name] = race(
            lambda: list(two.map(work, inputs)),
            lambda: list(one.map(work, inputs)),
            clock=time.perf_counter,
        )
