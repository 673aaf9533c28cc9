"""The calls beyond plain Sequitur, each against a simpler one."""

import pytest
from racing import Race, Report
from shared_data import shared_file
from workloads import MILLION, TYPICAL, held_buttons, random_symbols

import grammar

CANTERBURY = "alice29.txt", "asyoulik.txt", "plrabn12.txt", "cp.html", "fields.c.txt"


@pytest.mark.parametrize("name", TYPICAL)
def test_mdl(race: Race, report: Report, name: str) -> None:
    array = TYPICAL[name]()
    report["mdl=True: bits"][name] = grammar.induce(array, mdl=True).bits
    report["mdl=True: time as a multiple of plain Sequitur's"][name] = race(
        lambda: grammar.induce(array), lambda: grammar.induce(array, mdl=True), rounds=5
    )


@pytest.mark.parametrize("name", CANTERBURY)
def test_smallest(race: Race, report: Report, name: str) -> None:
    data = shared_file(f"canterbury/{name}").read_bytes()
    grammars = {}

    def induce(method: str) -> None:
        grammars[method] = grammar.induce(data, method=method)

    report["smallest: time as a multiple of Re-Pair's"][name] = race(
        lambda: induce("repair"), lambda: induce("smallest"), rounds=5
    )
    for method, g in grammars.items():
        report[f"{method}: size + len(rules)"][name] = g.size + len(g.rules)


@pytest.mark.parametrize("name", TYPICAL)
@pytest.mark.parametrize("kind", ["an array", "lists"])
def test_short_sequences(race: Race, report: Report, kind: str, name: str) -> None:
    array = TYPICAL[name]()
    rows = array[: len(array) // 10 * 10].reshape(-1, 10)
    many = rows.tolist() if kind == "lists" else rows
    report[f"induce_many on {kind} of 10 tokens: time as a multiple of one array's"][name] = race(
        lambda: grammar.induce(array), lambda: grammar.induce_many(many)
    )


@pytest.mark.parametrize("method", ["iggi", "smallest"])
def test_growth_of_a_search(race: Race, report: Report, method: str) -> None:
    long = held_buttons(10 * MILLION)
    report["Ten million held buttons: time a token, over that at one million"][method] = 0.1 * race(
        lambda: grammar.induce(long[:MILLION], method=method),
        lambda: grammar.induce(long, method=method),
        rounds=3,
    )


@pytest.mark.parametrize("anywhere", [False, True])
def test_growth_of_occurrences(race: Race, report: Report, anywhere: bool) -> None:
    short, long = (grammar.induce(random_symbols(4, n)) for n in (MILLION // 10, MILLION))

    def locate_all(g: grammar.Grammar) -> int:
        return sum(len(rule.occurrences(anywhere=anywhere)) for rule in g.rules)

    growth = race(lambda: locate_all(short), lambda: locate_all(long), rounds=3)
    report["occurrences() of every rule: time a row, at ten times the input"][f"{anywhere=}"] = (
        growth * locate_all(short) / locate_all(long)
    )
