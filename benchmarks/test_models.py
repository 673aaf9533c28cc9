"""Evidence, tables and scores, against the `mdl` induction of the same data."""

import tracemalloc
from collections.abc import Callable

import numpy as np
import pytest
from racing import Report, cpu_time
from workloads import MILLION, Symbols, english_text, held_buttons, random_symbols

import grammar
from grammar.model import grammar_of, view_of

SEQUENCE_LENGTH = 1000
INPUTS: dict[str, Callable[[], Symbols]] = {
    "text": english_text,
    "random-18, 1M": lambda: random_symbols(18),
    "random-18, 10M": lambda: random_symbols(18, 10 * MILLION),
    "held, 1M": held_buttons,
    "held, 10M": lambda: held_buttons(10 * MILLION),
}
CALLS: dict[str, Callable[[grammar.Grammar, Symbols], object]] = {
    "evidence": lambda g, rows: g.top(by="evidence"),
    "table(labels)": lambda g, rows: g.table(np.arange(len(rows)) % 2),
    "score()": lambda g, rows: g.score(),
    "score(sequences)": lambda g, rows: g.score(rows),
}


def seconds_and_bytes(call: Callable[..., object], *arguments: object) -> tuple[float, int]:
    """Two runs, since tracing the memory slows a call that makes many objects."""
    start = cpu_time()
    call(*arguments)
    seconds = cpu_time() - start
    tracemalloc.start()
    call(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def afresh(g: grammar.Grammar, call: str, rows: Symbols) -> None:
    """A grammar remembers what it has worked out, so each run gets a new one."""
    view = view_of(g)
    CALLS[call](grammar_of(view.bodies, view.spelling), rows)


@pytest.mark.parametrize("name", INPUTS)
def test_against_mdl_induction(report: Report, name: str) -> None:
    tokens = INPUTS[name]()
    rows = tokens[: len(tokens) - len(tokens) % SEQUENCE_LENGTH].reshape(-1, SEQUENCE_LENGTH)
    grammars = {"Sequitur's": grammar.induce_many(rows)}
    mdl_seconds, mdl_peak = seconds_and_bytes(
        lambda: grammars.update({"mdl's": grammar.induce_many(rows, mdl=True)})
    )
    for rules, g in grammars.items():
        for call in CALLS:
            seconds, peak = seconds_and_bytes(afresh, g, call, rows)
            title = f"{call} with {rules} rules"
            report[f"{title}: time as a multiple of mdl induction"][name] = seconds / mdl_seconds
            report[f"{title}: memory as a multiple of mdl induction"][name] = peak / mdl_peak
