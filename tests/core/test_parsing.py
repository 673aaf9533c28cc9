"""The least-cost parse, against trying every rule at every place."""

import numpy as np
import oracles
from core.strategies import corpora, texts
from hypothesis import given, settings
from hypothesis import strategies as st

from grammar._core.automaton import Automaton
from grammar._core.bodies import without_rules
from grammar._core.parsing import Lexicon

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
