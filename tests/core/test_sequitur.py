import itertools
from collections import Counter

import numpy as np
import oracles
import pytest
from core.strategies import corpora, texts
from hypothesis import given, settings
from hypothesis import strategies as st

import grammar

PAPER = "bafbcdbafecfbafbcdbcfecdbafbcdb"


def expansions(g):
    return {rule.expand() for rule in g.rules}


def assert_invariants(g):
    bodies = oracles.all_bodies(g)
    assert max(oracles.pair_counts(bodies).values(), default=0) <= 1
    uses = Counter(symbol for body in bodies for symbol in body)
    assert all(uses[rule] >= 2 for rule in g.rules)


def test_the_papers_string():
    assert expansions(grammar.induce(PAPER)) == {"bc", "ec", "baf", "bafbcd"}
    assert expansions(grammar.induce(PAPER, k=3)) == {"bc", "baf", "bafbcd"}


@settings(max_examples=300)
@given(corpora())
def test_invariants_and_agreement_with_scikit_sequitur(sequences):
    g = grammar.induce_many(sequences)
    assert_invariants(g)
    assert [oracles.nested(start) for start in g.starts] == oracles.scikit_starts(sequences)


def test_every_short_binary_string_agrees_with_scikit_sequitur():
    for letters in itertools.product("ab", repeat=12):
        text = "a" + "".join(letters)
        assert [oracles.nested(grammar.induce(text).starts[0])] == oracles.scikit_starts([text])


@pytest.mark.parametrize("n_kinds", [2, 5, 300])
def test_agreement_holds_as_the_tables_grow(n_kinds):
    rng = np.random.default_rng(n_kinds)
    tokens = np.repeat(rng.integers(0, n_kinds, 20_000), rng.geometric(0.5, 20_000))
    start = grammar.induce(tokens).starts[0]
    assert [oracles.nested(start)] == oracles.scikit_starts([tokens.tolist()])


def test_a_shortcut_after_a_run_keeps_the_pair_that_scikit_sequitur_takes():
    text = "abababbbbabcbb"
    assert [oracles.nested(grammar.induce(text).starts[0])] == oracles.scikit_starts([text])


@pytest.mark.parametrize("seed", range(4))
def test_agreement_on_input_that_copies_its_own_past(seed):
    """Rules are met again long after they were made, while others grow and dissolve."""
    rng = np.random.default_rng(seed)
    tokens = rng.integers(0, 3, 8).tolist()
    while len(tokens) < 5000:
        start = rng.integers(len(tokens))
        tokens += tokens[start : start + rng.integers(1, 20)]
    assert [oracles.nested(grammar.induce(tokens).starts[0])] == oracles.scikit_starts([tokens])


@pytest.mark.parametrize(
    "text",
    [
        "abbbabcbb",
        "cdddcdadd",
        "caaacabaa",
        "abbbabbb",
        "cbbbacbabbcbbb",
        "bbbababbabbaaaabbbabbaabaaabbaaaa",
    ],
)
def test_overlapping_digrams(text):
    g = grammar.induce(text)
    assert g.expand() == text
    assert_invariants(g)


def test_a_run_cut_short_still_counts_as_a_digram():
    assert expansions(grammar.induce("abbbabcbb")) == {"ab", "bb"}
    assert expansions(grammar.induce("cdddcdadd")) == {"cd", "dd"}


@given(corpora(), st.data())
def test_any_split_of_a_stream_gives_the_grammar_of_one_call(sequences, data):
    stream = grammar.Sequitur()
    for index, text in enumerate(sequences):
        cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=3)))
        for start, stop in itertools.pairwise([0, *cuts, len(text)]):
            stream.extend(text[start:stop])
            assert stream.grammar() == grammar.induce_many([*sequences[:index], text[:stop]])
        stream.end_sequence()
        assert stream.grammar() == grammar.induce_many(sequences[: index + 1])


@given(texts(), st.integers(2, 4), st.booleans())
def test_a_stream_takes_the_same_regularisers(text, k, mdl):
    stream = grammar.Sequitur()
    stream.extend(text)
    assert stream.grammar(k=k, mdl=mdl) == grammar.induce(text, k=k, mdl=mdl)


def test_a_new_stream_is_one_empty_sequence():
    assert grammar.Sequitur().grammar() == grammar.induce([])


def test_a_grammar_does_not_change_as_its_stream_goes_on():
    stream = grammar.Sequitur()
    stream.extend("abab")
    early = stream.grammar()
    stream.extend("xabx")
    assert (early.expand(), stream.grammar().expand()) == ("abab", "ababxabx")


def test_a_refused_piece_leaves_the_stream_as_it_was():
    stream = grammar.Sequitur()
    stream.extend("abab")
    with pytest.raises(ValueError, match="NaN"):
        stream.extend(["x", "y", float("nan")])
    stream.extend("yx")
    assert stream.grammar() == grammar.induce("ababyx")
    assert stream.grammar().expand() == "ababyx"


def test_empty_pieces_do_not_change_the_kind_of_a_stream():
    stream = grammar.Sequitur()
    for piece in [[], "ab", b"", "ab"]:
        stream.extend(piece)
    assert stream.grammar().expand() == "abab"
    stream.extend(["c"])
    assert stream.grammar().expand() == list("ababc")
