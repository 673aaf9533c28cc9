import numpy as np
import oracles
import pytest
from core.strategies import METHODS, corpora
from hypothesis import given
from hypothesis import strategies as st

import grammar


def independent(rng):
    n_kinds = rng.integers(2, 20)
    return [rng.choice(n_kinds, 5000, p=rng.dirichlet(np.ones(n_kinds)))]


def walk(rng, transitions, state, length):
    cumulative, states = transitions.cumsum(axis=1), []
    for draw in rng.random(length):
        states.append(state)
        state = int(cumulative[state].searchsorted(draw))
    return states


def first_order_chain(rng):
    n_kinds = rng.integers(2, 12)
    return [walk(rng, rng.dirichlet(np.full(n_kinds, 0.3), n_kinds), 0, 3000)]


def held_buttons(rng, length=10_000):
    return [np.repeat(rng.integers(0, 18, length // 3), rng.geometric(0.25, length // 3))[:length]]


def short_sequences(rng):
    return rng.integers(0, 4, (500, 8))


def short_with_a_start_token(rng):
    """The first token is frequent just where a long pattern has room."""
    return np.column_stack([np.full(1000, 9), rng.integers(0, 2, (1000, 4))])


def ended_by_the_chain(rng):
    """Most sequences end at their first 1, so a long one is all but sure to begin with 0s."""
    tokens = rng.choice(2, 8000, p=[0.7, 0.3])
    return np.split(tokens, 1 + np.flatnonzero((tokens == 1) & (rng.random(8000) < 0.9)))


@pytest.mark.parametrize(
    "noise",
    [
        independent,
        first_order_chain,
        held_buttons,
        short_sequences,
        short_with_a_start_token,
        ended_by_the_chain,
    ],
)
def test_at_most_one_noise_in_twenty_has_any_evidence(noise):
    searches = [{}, {"method": "repair"}, {"mdl": True}]
    n_found = 0
    for seed in range(60):
        g = grammar.induce_many(noise(np.random.default_rng(seed)), **searches[seed % 3])
        n_found += any(rule.evidence > 0 for rule in g.rules)
    assert n_found <= 3


def test_a_motif_in_a_million_held_buttons_is_all_that_stands_out():
    rng = np.random.default_rng(0)
    (buttons,), motif = held_buttons(rng, 1_000_000), rng.integers(0, 18, 12)
    for place in 12 * rng.choice(len(buttons) // 12, 40, replace=False):
        buttons[place : place + 12] = motif
    g = grammar.induce(buttons, mdl=True)
    assert len(g.rules) > 100
    assert [rule.expand().tolist() for rule in g.top(by="evidence")] == [motif.tolist()]


@given(corpora(), st.sampled_from(METHODS))
def test_evidence_is_its_formula(sequences, method):
    for rule in grammar.induce_many(sequences, method=method).rules:
        assert rule.evidence == pytest.approx(oracles.evidence(rule.expand(), sequences))
        assert rule.length > 2 or rule.evidence < 0


def test_top_gives_the_rules_above_0_within_its_filters():
    rng = np.random.default_rng(0)
    words = ["abcabd", "dcbadcab", *"abcd" * 3]
    g = grammar.induce_many(["".join(rng.choice(words, 30)) for _ in range(50)])
    ranked = sorted((r for r in g.rules if r.evidence > 0), key=lambda rule: -rule.evidence)
    filtered = [rule for rule in ranked if rule.length <= 6 and rule.support >= 45]
    assert 0 < len(filtered) < len(ranked) < len(g.rules)
    assert g.top(len(g.rules), by="evidence") == ranked
    assert g.top(99, by="evidence", max_length=6, min_support=45) == filtered
    with pytest.raises(ValueError, match="'bits_saved' or 'evidence'"):
        g.top(by="count")
