import numpy as np
import oracles
import pytest
from core.strategies import METHODS, corpora
from hypothesis import given, settings
from hypothesis import strategies as st

import grammar


@settings(max_examples=200)
@given(
    corpora(),
    st.sampled_from(METHODS),
    st.integers(1, 4),
    st.none() | st.integers(0, 6),
    st.none() | st.integers(1, 8),
)
def test_every_limit_holds_together(sequences, method, k, max_rules, max_length):
    options = {"method": method, "k": k, "max_rules": max_rules, "max_length": max_length}
    plain, searched = (grammar.induce_many(sequences, mdl=mdl, **options) for mdl in (False, True))
    for g in plain, searched:
        assert ["".join(oracles.spell(start)) for start in g.starts] == sequences
        assert max_rules is None or len(g.rules) <= max_rules
        assert max_length is None or all(rule.length <= max_length for rule in g.rules)
        assert all(rule.count >= max(k, 2) and len(rule.body) >= 2 for rule in g.rules)
    assert searched.bits <= min(plain.bits, plain.flat_bits)
    assert all(rule.bits_saved > 0 for rule in searched.rules)


@pytest.mark.parametrize(("max_rules", "mdl"), [(1200, False), (40, False), (40, True)])
def test_every_limit_holds_on_long_input_with_many_rules(max_rules, mdl):
    """Past 100,000 tokens, and past 1,000 rules, the searches take quicker paths."""
    rng = np.random.default_rng(0)
    data = np.repeat(rng.integers(0, 18, 30_000, np.uint8), rng.geometric(0.25, 30_000)).tobytes()
    g = grammar.induce(data, k=3, max_rules=max_rules, max_length=8, mdl=mdl)
    assert g.expand() == data
    assert 0.9 * max_rules <= len(g.rules) <= max_rules
    assert all(rule.count >= 3 and rule.length <= 8 for rule in g.rules)
    assert not mdl or all(rule.bits_saved > 0 for rule in g.rules)


@given(corpora(), st.sampled_from(METHODS))
def test_caps_that_are_never_reached_change_nothing(sequences, method):
    capped = grammar.induce_many(sequences, method=method, max_rules=10**30, max_length=10**30)
    assert capped == grammar.induce_many(sequences, method=method)


@pytest.mark.parametrize("options", [{}, {"method": "repair"}, {"method": "iggi"}, {"mdl": True}])
def test_short_rules_are_found_inside_a_long_repeat(options):
    text = "pqrstu" * 50
    g = grammar.induce(text, max_length=4, **options)
    assert g.size < 120
    assert g.top(max_length=4) == g.top()
    assert all(rule.expand() in text for rule in g.rules)


@pytest.mark.parametrize("method", METHODS)
def test_the_one_rule_allowed_is_the_long_repeat(method):
    text = "".join(f"abcdefgh{chr(200 + i)}" for i in range(20)) + "xy.xy,xy;"
    assert [rule.expand() for rule in grammar.induce(text, method=method, max_rules=1).rules] == [
        "abcdefgh"
    ]


@pytest.mark.parametrize(
    ("name", "value"),
    [("max_rules", -1), ("max_rules", 2.5), ("max_length", 0), ("max_length", True)],
)
def test_bad_caps(name, value):
    with pytest.raises((TypeError, ValueError), match=f"{name} must be"):
        grammar.induce("abab", **{name: value})
