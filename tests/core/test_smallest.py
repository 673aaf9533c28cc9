from collections import Counter

import numpy as np
import oracles
import pytest
from core.strategies import corpora
from hypothesis import given, settings
from hypothesis import strategies as st
from shared_data import shared_file

import grammar
from grammar._core import derivation
from grammar.model import view_of


def measure(g):
    return g.size + len(g.rules)


@settings(max_examples=40)
@given(corpora())
def test_it_is_no_larger_than_repair_and_no_rule_costs_symbols(sequences):
    g = grammar.induce_many(sequences, method="smallest")
    assert measure(g) <= measure(grammar.induce_many(sequences, method="repair"))
    uses = Counter(symbol for body in oracles.all_bodies(g) for symbol in body)
    assert all(uses[rule] * len(rule.body) >= uses[rule] + len(rule.body) + 1 for rule in g.rules)


@given(corpora(), st.randoms(use_true_random=False))
def test_rules_are_judged_with_the_earlier_losers_inlined(sequences, rng):
    g = grammar.induce_many(sequences)
    min_savings = np.array([rng.randint(-1, 3) for _ in g.rules], np.int64)
    flags = derivation.saving_rules(view_of(g).bodies, min_savings)
    assert flags.tolist() == oracles.saving_rules(g, min_savings)


# The first two are what the local search of Benz and Kötzing (2013) finds.
@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("fields.c.txt", 3336),
        ("cp.html", 7882),
        ("alice29.txt", 38_739),
        ("asyoulik.txt", 36_058),
        ("plrabn12.txt", 115_895),
    ],
)
def test_canterbury_files(name, most):
    data = shared_file(f"canterbury/{name}").read_bytes()
    g = grammar.induce(data, method="smallest")
    assert g.expand() == data
    assert measure(g) <= most
