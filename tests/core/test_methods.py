"""The contract that every method keeps, with and without regularisers."""

import os
import subprocess
import sys

import numpy as np
import oracles
import pytest
from core.strategies import METHODS, corpora
from hypothesis import given
from hypothesis import strategies as st

import grammar

each_method = pytest.mark.parametrize("method", METHODS)


@each_method
@given(sequences=corpora(), k=st.integers(1, 5), mdl=st.booleans())
def test_contract(method, sequences, k, mdl):
    g = grammar.induce_many(sequences, method=method, k=k, mdl=mdl)
    assert [g.expand(i) for i in range(len(g.starts))] == sequences
    assert ["".join(oracles.spell(start)) for start in g.starts] == sequences
    assert g == grammar.induce_many(sequences, method=method, k=k, mdl=mdl)
    for index, rule in enumerate(g.rules):
        assert rule.id == index
        assert len(rule.body) >= 2
        assert all(s.id < index for s in rule.body if isinstance(s, grammar.Rule))
        assert rule.count >= max(k, 2)
    if mdl:
        assert g.bits <= g.flat_bits
        assert g.bits <= grammar.induce_many(sequences, method=method, k=k).bits + 1e-9
        assert all(rule.bits_saved > 0 for rule in g.rules)
        assert all(oracles.bits_without(g, rule) > g.bits for rule in g.rules)


@each_method
@given(sequences=corpora(), k=st.integers(3, 6))
def test_k_keeps_exactly_the_rules_used_that_often(method, sequences, k):
    def rules(**options):
        g = grammar.induce_many(sequences, method=method, **options)
        return sorted((rule.expand(), rule.count) for rule in g.rules)

    assert rules(k=k) == [(text, count) for text, count in rules() if count >= k]


@each_method
@pytest.mark.parametrize("text", ["aaababababbabab", "baaabbaaaabaa"])
def test_k_loses_nothing(method, text):
    assert grammar.induce(text, method=method, k=3).expand() == text


@each_method
@pytest.mark.parametrize("mdl", [False, True])
def test_empty_and_tiny_input(method, mdl):
    empty = grammar.induce("", method=method, mdl=mdl)
    assert (list(empty.starts), empty.expand(), empty.bits, empty.flat_bits) == ([()], "", 0, 0)
    nothing = grammar.induce_many([], method=method, mdl=mdl)
    assert (len(nothing.starts), nothing.bits, nothing.flat_bits, nothing.top()) == (0, 0, 0, [])
    assert grammar.induce("a", method=method, mdl=mdl).expand() == "a"
    sequences = ["", "abc" * 30, "", "", "abc", ""]
    g = grammar.induce_many(sequences, method=method, mdl=mdl)
    assert [g.expand(i) for i in range(6)] == sequences


@each_method
def test_no_rule_spans_two_sequences(method):
    assert len(grammar.induce_many(["a", "b"] * 50, method=method).rules) == 0


@each_method
@given(seed=st.integers(0, 2**32))
def test_planted_repeats_shorten_the_encoding(method, seed):
    rng = np.random.default_rng(seed)
    motif = rng.integers(0, 20, 12)
    tokens = np.concatenate([part for _ in range(30) for part in (motif, rng.integers(0, 20, 5))])
    g = grammar.induce(tokens, method=method, mdl=True)
    assert g.size < len(tokens) / 2
    assert g.bits < 0.7 * g.flat_bits


@pytest.mark.parametrize("method", ["sequitur", "repair"])
@pytest.mark.parametrize("n_kinds", [1, 4])
def test_ten_million_symbols(method, n_kinds):
    """Anything much worse than linear would not finish."""
    data = np.random.default_rng(0).integers(0, n_kinds, 10**7, np.uint8).tobytes()
    g = grammar.induce(data, method=method)
    assert g.expand() == data
    assert g.size < (100 if n_kinds == 1 else 2 * 10**6)


def test_the_hash_seed_does_not_matter():
    program = f"""
import grammar
words = "to be or not to be or to not be or not to or be".split() * 3
for method in {METHODS}:
    for mdl in False, True:
        g = grammar.induce(words, method=method, mdl=mdl)
        print([rule.body for rule in g.rules], g.starts[0], [rule.id for rule in g.top()])
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second
    assert first.count(b"\n") == 2 * len(METHODS)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        (
            {"method": "re-pair"},
            ValueError,
            "'sequitur', 'repair', 'iggi', 'smallest', not 're-pair'",
        ),
        ({"method": ["repair"]}, ValueError, "method must be one of"),
        ({"k": 0}, ValueError, "k must be at least 1"),
        ({"k": 2.5}, TypeError, "k must be a whole number"),
        ({"k": True}, TypeError, "k must be a whole number"),
        ({"mdl": "no"}, TypeError, "mdl must be True or False"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        grammar.induce("abab", **options)


def test_any_k_is_allowed():
    assert len(grammar.induce("ab" * 50, k=10**30, mdl=True).rules) == 0
    assert grammar.induce("ab" * 50, k=np.int8(3)) == grammar.induce("ab" * 50, k=3)
