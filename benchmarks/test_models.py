"""Evidence, tables and scores, against the `mdl` induction of the same data, and as they grow."""

import tracemalloc
from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pytest
from racing import Race, Report
from workloads import MILLION, Symbols, english_text, held_buttons, random_symbols

import grammar
from grammar.model import grammar_of, view_of

SEQUENCE_LENGTH = 1000
INPUTS: dict[str, Callable[[int], Symbols]] = {
    "text": lambda length: english_text(),
    "random-18": partial(random_symbols, 18),
    "held": held_buttons,
}
CALLS: dict[str, Callable[[grammar.Grammar, Symbols], object]] = {
    "evidence": lambda g, rows: g.top(by="evidence"),
    "table(labels)": lambda g, rows: g.table(np.arange(len(rows)) % 2),
    "score()": lambda g, rows: g.score(),
    "score(sequences)": lambda g, rows: g.score(rows),
}


each_call = pytest.mark.parametrize("call", CALLS)
each_search = pytest.mark.parametrize("mdl", [True, False])


@cache
def induced(name: str, length: int, mdl: bool) -> tuple[grammar.Grammar, Symbols]:
    tokens = INPUTS[name](length)
    rows = tokens[: len(tokens) - len(tokens) % SEQUENCE_LENGTH].reshape(-1, SEQUENCE_LENGTH)
    return grammar.induce_many(rows, mdl=mdl), rows


def afresh(call: str, g: grammar.Grammar, rows: Symbols) -> None:
    """A grammar remembers what it has worked out, so each run gets a new one."""
    view = view_of(g)
    CALLS[call](grammar_of(view.bodies, view.spelling), rows)


@pytest.mark.parametrize("name", INPUTS)
@each_search
@each_call
def test_against_mdl_induction(race: Race, report: Report, call: str, mdl: bool, name: str) -> None:
    g, rows = induced(name, MILLION, mdl)
    report[f"{call}, {mdl=}: time as a multiple of mdl induction"][name] = 1 / race(
        lambda: afresh(call, g, rows), lambda: grammar.induce_many(rows, mdl=True), rounds=3
    )


@each_search
@each_call
def test_growth(race: Race, report: Report, call: str, mdl: bool) -> None:
    short, long = (induced("held", length, mdl) for length in (MILLION, 10 * MILLION))
    figures = report[f"{call}, {mdl=}: ten million held buttons against one million"]
    figures["time a token, x"] = 0.1 * race(
        lambda: afresh(call, *short), lambda: afresh(call, *long), rounds=3
    )
    for size, (g, rows) in ("1M", short), ("10M", long):
        tracemalloc.start()
        afresh(call, g, rows)
        figures[f"bytes a token, {size}"] = tracemalloc.get_traced_memory()[1] / rows.size
        tracemalloc.stop()
