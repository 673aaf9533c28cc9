import math
import pickle
from collections import Counter

import numpy as np
import oracles
import pytest
from core.strategies import METHODS, corpora, texts
from hypothesis import given
from hypothesis import strategies as st

import grammar

any_method = st.sampled_from(METHODS)


@given(corpora(), any_method)
def test_description_lengths(sequences, method):
    g = grammar.induce_many(sequences, method=method)
    bodies = oracles.all_bodies(g)
    assert g.size == sum(map(len, bodies))
    assert g.bits == pytest.approx(oracles.bits_of(bodies))
    assert g.flat_bits == pytest.approx(oracles.bits_of(sequences))
    for rule in g.rules:
        assert rule.bits_saved == pytest.approx(oracles.bits_without(g, rule) - g.bits, abs=1e-8)
    counts = Counter(symbol for body in bodies for symbol in [*body, oracles.END])
    expected = [
        sum(math.log2(counts.total() / counts[symbol]) for symbol in [*start, oracles.END])
        for start in g.starts
    ]
    assert g.sequence_bits.tolist() == pytest.approx(expected)


def test_bits_worked_by_hand():
    g = grammar.induce("abab")  # a b END, R R END
    assert g.bits == pytest.approx(6 * math.log2(6) - 2 - 2)
    assert g.flat_bits == pytest.approx(5 * math.log2(5) - 2 - 2)


@given(corpora(), any_method)
def test_where_rules_occur(sequences, method):
    g = grammar.induce_many(sequences, method=method)
    for rule, uses in oracles.uses_in_derivation(g).items():
        text = "".join(oracles.spell(rule.body))
        assert (rule.expand(), rule.length, rule.count) == (text, len(text), len(uses))
        assert rule.occurrences().tolist() == uses
        assert rule.occurrences(anywhere=True).tolist() == oracles.matches(text, sequences)
        assert rule.support == sum(text in sequence for sequence in sequences)


def test_matching_over_a_large_alphabet():
    """Large enough that the automaton keeps its moves in a hash table."""
    rng = np.random.default_rng(0)
    words = [rng.integers(0x100, 0x1100, rng.integers(1, 6)) for _ in range(1500)]
    sequences = [
        "".join(chr(code) for word in rng.integers(0, 1500, 150) for code in words[word])
        for _ in range(40)
    ]
    g = grammar.induce_many(sequences)
    patterns = [rule.expand() for rule in g.rules]
    assert len(set("".join(sequences))) * len(set("".join(patterns))) > 2**22
    assert [rule.support for rule in g.rules] == [sum(p in s for s in sequences) for p in patterns]
    assert len(g.encode(sequences[0])) == oracles.fewest_symbols(sequences[0], patterns)


@given(corpora(), st.integers(0, 6), st.none() | st.integers(1, 8), st.integers(1, 3))
def test_top(sequences, n, max_length, min_support):
    g = grammar.induce_many(sequences)
    allowed = [
        rule
        for rule in g.rules
        if rule.length <= (max_length or math.inf) and rule.support >= min_support
    ]
    allowed.sort(key=lambda rule: (-rule.bits_saved, -rule.count * rule.length, rule.id))
    assert g.top(n, max_length=max_length, min_support=min_support) == allowed[:n]


@given(corpora(), texts(), any_method)
def test_encode_is_shortest_and_decode_undoes_it(sequences, text, method):
    g = grammar.induce_many(["", *sequences], method=method)
    symbols = g.encode(text)
    assert len(symbols) == oracles.fewest_symbols(text, [rule.expand() for rule in g.rules])
    assert g.decode(symbols) == text


def test_encode_is_not_greedy():
    g = grammar.induce_many(["ab", "ab", "bcd", "bcd"])
    assert g.encode("abcd") == ["a", g.rules[1]]


def test_unknown_tokens_stay_tokens():
    g = grammar.induce("abab")
    assert g.encode(["a", "b", 7, "?"]) == [g.rules[0], 7, "?"]
    assert g.decode([g.rules[0], "?"]) == "ab?"
    assert g.decode([g.rules[0], 7, "word"]) == ["a", "b", 7, "word"]


@pytest.mark.parametrize(
    ("known", "new", "expected"),
    [
        (b"\x01", 255, b"\x01\xff"),
        (b"\x01", 256, [1, 256]),
        (np.array([1], np.int8), 100, np.array([1, 100], np.int8)),
        (np.array([1], np.int8), 1000, [1, 1000]),
        (np.array([1], np.int8), 2.5, [1, 2.5]),
        (np.array([1], np.int8), "2", [1, "2"]),
        (np.array([True]), 5, [True, 5]),
        (np.array(["a"]), "long", np.array(["a", "long"])),
        (np.array(["a"]), 5, ["a", 5]),
    ],
)
def test_decode_never_squeezes_a_token_into_the_wrong_type(known, new, expected):
    g = grammar.induce(known)
    decoded = g.decode([*g.starts[0], new])
    assert repr(decoded) == repr(expected)


def test_decode_refuses_the_rules_of_another_grammar():
    g = grammar.induce("abab")
    assert g.decode(grammar.induce("abab").starts[0]) == "abab"
    with pytest.raises(ValueError, match="another grammar"):
        g.decode(grammar.induce("xyxy").starts[0])


def test_equality():
    g = grammar.induce("abab")
    assert g == grammar.induce(list("abab"))
    assert len({g, grammar.induce("abab")}) == 1
    assert g != grammar.induce("baba")
    assert g != grammar.induce("abab", k=3)
    assert grammar.induce_many(["ab", ""]) != grammar.induce_many(["", "ab"])
    assert g.rules[0] == grammar.induce("abab").rules[0]
    assert g.rules[0] != grammar.induce("xyxy").rules[0]
    assert g.rules[0] != 0


def test_rules_and_starts_act_as_sequences():
    g = grammar.induce_many(["abab", "cdcd", "efef"])
    assert [rule.id for rule in g.rules[::-1]] == [2, 1, 0]
    assert g.rules[-1].expand() == "ef"
    assert g.rules[np.int64(1)] in g.starts[1]
    assert g.rules == list(g.rules)
    assert pickle.loads(pickle.dumps((g.rules, g.starts))) == (tuple(g.rules), tuple(g.starts))
    assert g.expand(-1) == "efef"
    with pytest.raises(IndexError, match="no rule 3"):
        g.rules[3]
    with pytest.raises(IndexError, match="no sequence 3"):
        g.expand(3)
    with pytest.raises(ValueError, match=r"3 sequences.*expand\(i\)"):
        g.expand()


def test_a_grammar_cannot_be_changed():
    tokens = np.array([1, 2, 1, 2])
    g = grammar.induce(tokens)
    tokens[:] = 0
    g.expand()[:] = 0
    assert g.expand().tolist() == [1, 2, 1, 2]
    with pytest.raises(ValueError, match="read-only"):
        g.sequence_bits[0] = 0
    with pytest.raises(AttributeError):
        g.bits = 0
    with pytest.raises(AttributeError):
        g.rules[0].id = 1


def test_thousands_of_rules_deep():
    depth = 3000
    sequences = [np.arange(length) for length in range(2, depth + 2)]
    g = grammar.induce_many([*sequences, sequences[-1]])
    deepest = g.rules[-1]
    assert deepest.body == (g.rules[-2], depth)
    assert deepest.expand().tolist() == list(range(depth + 1))
    assert g.rules[0].support == g.rules[0].count == len(g.rules[0].occurrences()) == depth + 1
    assert g.encode(sequences[-1]) == [deepest]


@pytest.mark.parametrize("method", ["sequitur", "repair"])
def test_a_few_ids_of_a_large_grammar_are_spelt_as_each_is_alone(method):
    """Their expansion remembers fewer rules than the grammar has."""
    rng = np.random.default_rng(0)
    g = grammar.induce(rng.integers(0, 2, 20_000).tolist(), method=method)
    spelt = [[token] for token in dict.fromkeys(g.expand())]
    for rule in g.rules:
        parts = (spelt[2 + s.id] if isinstance(s, grammar.Rule) else [s] for s in rule.body)
        spelt.append([token for part in parts for token in part])
    for ids in rng.integers(0, len(spelt), (200, 3)).tolist():
        assert g.tokenizer().decode(ids * 2) == [t for id in ids * 2 for t in spelt[id]]
