"""The least-cost parse, against trying every rule at every place."""

from unittest import mock

import numpy as np
import oracles
from core.strategies import corpora, texts
from hypothesis import given, settings
from hypothesis import strategies as st

from grammar._core import threads
from grammar._core.automaton import Automaton
from grammar._core.bodies import without_rules
from grammar._core.parsing import Lexicon
from grammar.parsing import pieces

LETTERS = "abcde"
pattern_lists = st.lists(texts(max_pieces=2).filter(lambda text: len(text) > 1), unique=True)


def coded(sequences, n_terminals=5):
    codes = [np.array([LETTERS.index(letter) for letter in text], np.int32) for text in sequences]
    return without_rules(n_terminals, codes)


# With ten million terminals, an automaton keeps its moves in a hash table.
@settings(max_examples=50)
@given(pattern_lists, corpora(), st.sampled_from([5, 10**7]))
def test_the_longest_match_at_each_token(patterns, sequences, n_terminals):
    found = Automaton(coded(patterns, n_terminals)).longest_matches(coded(sequences))
    assert [patterns[index] if index >= 0 else "" for index in found] == [
        max(filter(text[: stop + 1].endswith, patterns), key=len, default="")
        for text in sequences
        for stop in range(len(text))
    ]


@settings(max_examples=50)
@given(pattern_lists, corpora(), st.randoms(use_true_random=False), st.booleans())
def test_no_parse_costs_less(patterns, sequences, rng, are_the_rules):
    costs = {word: float(rng.randint(1, 9)) for word in [*LETTERS, *patterns]}
    sequences = patterns if are_the_rules else sequences
    lexicon = Lexicon(Automaton(coded(patterns)), np.array(list(costs.values())), len(patterns))
    symbols, offsets = lexicon.cheapest_parse(coded(sequences), are_the_rules)
    assert len(offsets) == len(sequences) + 1
    for text, start, stop in zip(sequences, offsets, offsets[1:], strict=False):
        words = [list(costs)[symbol] for symbol in symbols[start:stop]]
        allowed = {word: cost for word, cost in costs.items() if word != text or not are_the_rules}
        assert "".join(words) == text
        assert sum(allowed[word] for word in words) == oracles.least_cost(text, allowed)


@settings(max_examples=100)
@given(st.integers(0, 2**32), st.integers(1, 4), st.integers(1, 60), st.integers(1, 5))
def test_a_parse_in_pieces_is_the_whole_one(seed, n_kinds, n_patterns, n_sequences):
    """Few kinds and few patterns give parses that a far-off token decides."""
    rng = np.random.default_rng(seed)
    period = rng.integers(0, n_kinds, rng.integers(1, 9))
    is_noise = rng.random(6000) < rng.choice([0.001, 0.02, 1])
    codes = np.where(is_noise, rng.integers(0, n_kinds, 6000), np.resize(period, 6000))
    codes = codes.astype(np.int32)
    starts, lengths = rng.integers(0, 5000, n_patterns), rng.integers(2, 12, n_patterns)
    patterns = [codes[start : start + n] for start, n in zip(starts, lengths, strict=True)]
    costs = rng.integers(1, 3, n_kinds + n_patterns).astype(float)
    lexicon = Lexicon(Automaton(without_rules(n_kinds, patterns)), costs, n_patterns)
    ends = np.sort(rng.choice([0, 750, 1500, 1501, 3100, 6000], n_sequences - 1))
    sequences = without_rules(n_kinds, np.split(codes, ends))
    with mock.patch.object(threads, "MAX_PIECE", 750):
        in_pieces = pieces.cheapest_parse(lexicon, sequences)
    np.testing.assert_equal(in_pieces, lexicon.cheapest_parse(sequences))
