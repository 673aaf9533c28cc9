"""Answers that other implementations gave on real sequences."""

import csv
import json

import pytest
from shared_data import shared_file

import grammar


def play(game):
    return [json.loads(shared_file(f"atari-play/{game}.json").read_text())["actions"]]


def songs():
    return shared_file("birdsong/bl26lb16_sequences.txt").read_text().splitlines()


def tool_calls():
    lines = shared_file("tool-calls/tau_airline_gpt4o.jsonl").read_text().splitlines()
    return [json.loads(line)["tools"] for line in lines]


def hospital_cases():
    cases = {}
    with shared_file("process-log/sepsis_events.csv").open(newline="") as file:
        for row in csv.DictReader(file, delimiter=";"):
            cases.setdefault(row["Case ID"], []).append(row["Activity"])
    return list(cases.values())


CORPORA = {
    "PrivateEye": lambda: play("PrivateEye"),
    "Pong": lambda: play("Pong"),
    "Pitfall": lambda: play("Pitfall"),
    "birdsong": songs,
    "tool-calls": tool_calls,
    "process-log": hospital_cases,
}


@pytest.mark.parametrize(
    ("name", "n_rules", "size"),
    [
        ("PrivateEye", 127, 503),
        ("Pong", 196, 892),
        ("Pitfall", 444, 2081),
        ("birdsong", 2060, 11204),
        ("tool-calls", 98, 605),
        ("process-log", 657, 4219),
    ],
)
def test_sequitur(name, n_rules, size):
    g = grammar.induce_many(CORPORA[name]())
    assert (len(g.rules), g.size) == (n_rules, size)


@pytest.mark.parametrize(
    ("name", "flat", "iggi"),
    [
        ("PrivateEye", 16257, 2212),
        ("Pong", 15254, 4412),
        ("Pitfall", 77952, 12770),
        ("birdsong", 243327, 69700),
    ],
)
def test_mdl_needs_fewer_bits_than_iggi(name, flat, iggi):
    sequences = CORPORA[name]()
    g = grammar.induce_many(sequences, method="iggi")
    assert round(g.flat_bits) == flat
    assert g.bits == pytest.approx(iggi, rel=0.02)
    assert grammar.induce_many(sequences, mdl=True).bits < min(iggi, g.bits)


@pytest.mark.parametrize(
    ("name", "thorough"),
    [
        ("canterbury/alice29.txt", 390_134),
        ("canterbury/asyoulik.txt", 355_794),
        ("canterbury/plrabn12.txt", 1_292_816),
        ("system-log/hdfs_normal.txt", 49_671),
        ("system-log/hdfs_abnormal.txt", 255_283),
    ],
)
def test_hurrying_through_long_input_costs_few_bits(name, thorough):
    """`thorough` is what the search for short input reaches."""
    assert grammar.induce(shared_file(name).read_bytes(), mdl=True).bits <= 1.005 * thorough


@pytest.mark.parametrize(
    ("name", "sequitur", "mr_repair"),
    [
        ("alice29.txt", 41749, 38037),
        ("asyoulik.txt", 37832, 34668),
        ("cp.html", 8196, 7322),
        ("fields.c.txt", 3356, 3067),
        ("plrabn12.txt", 124305, 115339),
    ],
)
def test_canterbury_sizes(name, sequitur, mr_repair):
    data = shared_file(f"canterbury/{name}").read_bytes()
    assert grammar.induce(data).size == sequitur
    assert grammar.induce(data, method="repair").size == pytest.approx(mr_repair, rel=0.02)


def test_support_counts_the_data_and_not_the_parse():
    g = grammar.induce_many(hospital_cases())
    (rule,) = (r for r in g.rules if r.expand() == ["ER Triage", "ER Sepsis Triage"])
    assert len(set(rule.occurrences()[:, 0])) == 37
    assert rule.support == 905
