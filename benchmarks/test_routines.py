"""How often routines are recovered and invented, and what finding them costs."""

import tracemalloc
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pytest
from core.planting import planted, without_routines
from core.real_data import birdsong, process_log, system_log
from racing import Race, Report
from workloads import MILLION, TYPICAL

import grammar
from grammar.model import grammar_of, view_of

N_SEEDS = 20


def with_ten_routines(length: int) -> list[Any]:
    """A fifth of the tokens are in them."""
    shape = {"n_routines": 10, "n_uses": length // 600, "n_random": length * 4 // 5}
    return [planted(0, 12, 0.2, **shape)[1]]


def resampled(read: Callable[[], Sequence[Sequence[str]]], length: int = MILLION) -> list[Any]:
    sequences, codes = read(), {}
    coded = [np.array([codes.setdefault(token, len(codes)) for token in s]) for s in sequences]
    n_drawn = length * len(sequences) // sum(map(len, sequences))
    return [coded[i] for i in np.random.default_rng(0).integers(0, len(coded), n_drawn)]


INPUTS: dict[str, Callable[[], list[Any]]] = {
    **{name: lambda make=make: [make()] for name, make in TYPICAL.items()},
    "planted": partial(with_ten_routines, MILLION),
    "birdsong": partial(resampled, birdsong),
    "system log": partial(resampled, partial(system_log, "normal")),
    "process log": partial(resampled, process_log),
}


def afresh(g: grammar.Grammar) -> None:
    """A grammar remembers its routines, so each run gets a new one."""
    view = view_of(g)
    grammar_of(view.bodies, view.spelling).routines()


@pytest.mark.parametrize("name", INPUTS)
def test_against_mdl_induction(race: Race, report: Report, name: str) -> None:
    sequences = INPUTS[name]()
    g = grammar.induce_many(sequences)
    report["routines(): time as a multiple of mdl induction"][name] = 1 / race(
        lambda: afresh(g), lambda: grammar.induce_many(sequences, mdl=True), rounds=5
    )


@pytest.mark.parametrize("make", [with_ten_routines, partial(resampled, process_log)])
def test_growth(race: Race, report: Report, make: Callable[[int], list[Any]]) -> None:
    short, long = (grammar.induce_many(make(length)) for length in (MILLION, 10 * MILLION))
    name = "planted" if make is with_ten_routines else "process log"
    figures = report[f"routines(), {name}: ten million tokens against one million"]
    figures["time a token, x"] = 0.1 * race(lambda: afresh(short), lambda: afresh(long), rounds=3)
    for size, g in (1, short), (10, long):
        tracemalloc.start()
        afresh(g)
        figures[f"bytes a token, {size}M"] = tracemalloc.get_traced_memory()[1] / size / MILLION
        tracemalloc.stop()


@pytest.mark.parametrize("n_kinds", [4, 8, 20, 50])
@pytest.mark.parametrize("slip_rate", [0.1, 0.3])
def test_recovery(report: Report, slip_rate: float, n_kinds: int) -> None:
    figures = report[f"of {5 * N_SEEDS} planted routines: {n_kinds} kinds, {slip_rate:.0%} slips"]
    figures["others"] = 0
    for n_steps in 6, 10, 20:
        figures[f"{n_steps} steps, whole"] = 0
        for seed in range(N_SEEDS):
            routines, tokens = planted(seed, n_steps, slip_rate, n_kinds=n_kinds)
            found = {routine.steps for routine in grammar.induce(tokens).routines()}
            figures[f"{n_steps} steps, whole"] += len(found & set(routines))
            figures["others"] += len(found - set(routines))


def test_chance(report: Report) -> None:
    def with_favourites(seed: int) -> list[Any]:
        rng = np.random.default_rng(seed)
        return [rng.choice(20, 100, p=shares) for shares in rng.dirichlet(np.full(20, 0.3), 200)]

    for name, make in ("one source", without_routines), ("a source each", with_favourites):
        n_with = sum(bool(grammar.induce_many(make(seed)).routines()) for seed in range(200))
        report["of 200 inputs of independent tokens, those with a routine"][name] = n_with
