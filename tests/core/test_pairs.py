"""Each choice of the pair-replacement engine, checked against counting from scratch."""

from collections import Counter
from itertools import takewhile

import numpy as np
import oracles
import pytest
from core.strategies import corpora
from hypothesis import given
from hypothesis import strategies as st

import grammar
from grammar._core.bodies import without_rules
from grammar._core.pairs import replace_pairs
from grammar._core.priorities import MostFrequent, MostSaving


def steps(sequences, priority, **caps):
    """The rules and the start bodies before each replacement, and the pair; at the end, None."""
    starts = [[ord(letter) - ord("a") for letter in text] for text in sequences]
    result = replace_pairs(
        without_rules(5, [np.array(s, np.int32) for s in starts]), priority, **caps
    )
    rules = []
    for rule in range(result.n_rules):
        pair = tuple(result.body(rule).tolist())
        yield rules, starts, pair
        rules = [*rules, pair]
        starts = [oracles.replace_pair(start, pair, 5 + rule) for start in starts]
    assert starts == [result.body(result.n_rules + i).tolist() for i in range(len(starts))]
    yield rules, starts, None


@given(corpora())
def test_repair_always_takes_a_most_frequent_pair(sequences):
    for _, starts, pair in steps(sequences, MostFrequent()):
        counts = oracles.pair_counts(starts)
        most = max(counts.values(), default=0)
        assert most <= 1 if pair is None else counts[pair] == most >= 2


@given(corpora(), st.integers(1, 6))
def test_under_a_cap_it_takes_a_most_frequent_pair_that_fits(sequences, max_length):
    for rules, starts, pair in steps(sequences, MostFrequent(), max_length=max_length):
        lengths = [1] * 5
        for left, right in rules:
            lengths.append(lengths[left] + lengths[right])
        counts = oracles.pair_counts(starts)
        counts = {p: n for p, n in counts.items() if lengths[p[0]] + lengths[p[1]] <= max_length}
        most = max(counts.values(), default=0)
        assert most <= 1 if pair is None else counts[pair] == most >= 2


@given(corpora(), st.integers(0, 5))
def test_it_stops_just_before_it_has_too_many_shared_rules(sequences, max_rules):
    def n_shared(rules, starts, _):
        uses = Counter(symbol for body in rules + starts for symbol in body)
        return sum(uses[5 + rule] > 1 for rule in range(len(rules)))

    expected = takewhile(
        lambda step: n_shared(*step) <= max_rules, steps(sequences, MostFrequent())
    )
    capped = steps(sequences, MostFrequent(), max_rules=max_rules)
    assert [step[:2] for step in capped] == [step[:2] for step in expected]


@given(corpora())
def test_iggi_always_takes_the_pair_that_lowers_bits_most(sequences):
    for rules, starts, pair in steps(sequences, MostSaving()):
        now = oracles.bits_of(rules + starts)
        after = {p: oracles.bits_with_pair(rules + starts, p) for p in oracles.pair_counts(starts)}
        least = min([now, *after.values()])
        assert (now if pair is None else after[pair]) == pytest.approx(least, abs=1e-7)
        assert pair is None or after[pair] < now


@given(corpora())
def test_iggi_with_a_shortlist_takes_pairs_that_lower_bits_until_none_does(sequences):
    for rules, starts, pair in steps(sequences, MostSaving(max_exact=0)):
        now = oracles.bits_of(rules + starts)
        after = {p: oracles.bits_with_pair(rules + starts, p) for p in oracles.pair_counts(starts)}
        assert min([now, *after.values()]) > now - 1e-7 if pair is None else after[pair] < now


@given(corpora())
def test_repair_inlines_rules_used_once(sequences):
    g = grammar.induce_many(sequences, method="repair")
    uses = Counter(symbol for body in oracles.all_bodies(g) for symbol in body)
    assert all(uses[rule] >= 2 for rule in g.rules)


def test_a_maximal_repeat_is_one_rule():
    g = grammar.induce("abcdef-abcdef", method="repair")
    assert [rule.body for rule in g.rules] == [tuple("abcdef")]
