import json
import pickle

import numpy as np
import oracles
import pytest
from core.real_data import byte_pair_ids, split
from core.strategies import METHODS, corpora
from hypothesis import given
from hypothesis import strategies as st
from shared_data import shared_file

import grammar

SAVED = {
    "format": "action-grammar-tokenizer",
    "version": 1,
    "kind": "str",
    "tokens": ["a", "b", "c"],
    "rules": [[0, 1], [3, 2]],
}


@pytest.fixture
def tokenizer():
    return grammar.induce("abcabcab").tokenizer()


@given(corpora(), corpora(), st.sampled_from(METHODS))
def test_ids_are_the_fewest_and_spell_the_sequence(sequences, others, method):
    g = grammar.induce_many(sequences, method=method)
    t = g.tokenizer()
    alphabet, patterns = list(dict.fromkeys("".join(sequences))), [r.expand() for r in g.rules]
    assert list(map("".join, t.vocabulary)) == alphabet + patterns
    copy = pickle.loads(pickle.dumps(t))
    assert copy.vocabulary == t.vocabulary
    for text, ids in zip(others, t.encode_many(others, unknown=-1), strict=True):
        assert ids.dtype == np.int32
        assert len(ids) == oracles.fewest_symbols(text, patterns)
        assert copy.encode(text, unknown=-1).tolist() == ids.tolist()
        spelt = "".join("?" if id < 0 else t.decode([id]) for id in ids)
        assert spelt == "".join(char if char in alphabet else "?" for char in text)


@pytest.mark.parametrize(
    "sequence", ["abab", b"abab", [(1, 2), None] * 2, np.array([7, 3, 7, 3], np.uint16)]
)
def test_decode_gives_the_kind_that_expand_does(sequence):
    t = pickle.loads(pickle.dumps(grammar.induce(sequence).tokenizer()))
    assert t.encode(sequence).tolist() == [2, 2]
    assert repr(t.decode(t.encode(sequence))) == repr(sequence)
    assert repr(t.decode([])) == repr(sequence[:0])


def test_a_pickle_leaves_the_input_behind():
    g = grammar.induce(np.random.default_rng(0).integers(0, 4, 20_000), max_rules=10)
    assert len(pickle.dumps(g.tokenizer())) < 1000


def test_an_unknown_token_is_named_or_given_its_id(tokenizer):
    with pytest.raises(ValueError, match="never seen the token 'x'"):
        tokenizer.encode_many(["ab", "axb"])
    assert tokenizer.encode("abxyabc", unknown=5).tolist() == [3, 5, 5, 4]
    for unknown in 2**31, 1.0, "x":
        with pytest.raises((TypeError, ValueError), match="unknown must"):
            tokenizer.encode("ab", unknown=unknown)


@pytest.mark.parametrize(
    ("ids", "cause"),
    [
        ([0, 5], "id 5 at position 1 is out of range"),
        (np.array([-1]), "id -1 at position 0"),
        (np.array([2**32], np.uint64), "id 4294967296 at"),
        ([2**70], "out of range"),
        ([1.0], "not float"),
        ([True], "not bool"),
        ([[0, 1]], "not list"),
        ("01", "not str"),
    ],
)
def test_bad_ids(tokenizer, ids, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        tokenizer.decode(ids)


@pytest.mark.parametrize(
    "batch", [[["a", "b"], ["a"]], [("a", "b"), ("a",)], ["ab", "a"], np.array([["a", "b"]])]
)
def test_a_batch_given_to_encode_names_encode_many(batch):
    g = grammar.induce("abab")
    for encode in g.encode, g.tokenizer().encode:
        with pytest.raises((TypeError, ValueError), match="encode_many"):
            encode(batch)
    assert g.tokenizer().encode_many(batch)[0].tolist() == [2]


@pytest.mark.parametrize("n_rules", [1000, 8000])
def test_held_out_text_takes_fewer_ids_than_with_byte_pair_encoding(n_rules, monkeypatch):
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    learned, held_out = split(shared_file("canterbury/plrabn12.txt").read_text().splitlines())
    alphabet = set("".join(learned))
    held_out = [line for line in held_out if alphabet.issuperset(line)]
    size = len(alphabet) + n_rules
    n_peers = byte_pair_ids(learned, held_out, size)
    for method in "repair", "sequitur":
        t = grammar.induce_many(learned, method=method, max_rules=n_rules).tokenizer()
        assert len(t.vocabulary) <= size
        assert sum(map(len, t.encode_many(held_out))) < n_peers


@given(corpora(), st.permutations("abcdefghijklmnopqrstuvwxyz?"))
def test_an_alphabet_sets_the_ids_and_they_are_kept(tmp_path_factory, sequences, order):
    g = grammar.induce_many(sequences)
    alphabet = list(dict.fromkeys([*order, *"".join(sequences)]))
    t = g.tokenizer(alphabet)
    assert list(map("".join, t.vocabulary)) == alphabet + [rule.expand() for rule in g.rules]
    t.save(path := tmp_path_factory.getbasetemp() / "tokenizer.json")
    text = "".join(sequences) + "?"
    for copy in grammar.Tokenizer.load(path), pickle.loads(pickle.dumps(t)):
        assert copy.vocabulary == t.vocabulary
        assert copy.encode(text).tolist() == t.encode(text).tolist()
        assert "".join(copy.decode(copy.encode(text))) == text


def test_an_action_can_be_its_own_id():
    t = grammar.induce(np.array([3, 1, 3, 1], np.uint8)).tokenizer(range(4))
    assert t.encode([0, 3, 3, 1]).tolist() == [0, 3, 4]
    assert t.decode([4, 2]).dtype == np.uint8


def test_a_stand_in_for_unknown_tokens_is_decoded():
    t = grammar.induce("abab").tokenizer("?ab")
    assert t.decode(t.encode("abx", unknown=0)) == "ab?"


@pytest.mark.parametrize(
    ("alphabet", "cause"), [("abca", "'a' twice"), ("ac", r"lacks .*\['b'\]"), ({"a"}, "no order")]
)
def test_a_bad_alphabet(alphabet, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        grammar.induce("abab").tokenizer(alphabet)


def test_the_saved_file_is_the_vocabulary_alone(tokenizer, tmp_path):
    tokenizer.save(path := tmp_path / "t.json")
    assert json.loads(path.read_text()) == SAVED
    path.write_text(json.dumps(SAVED))
    assert grammar.Tokenizer.load(path).encode("cabc").tolist() == [2, 4]
    with pytest.raises(ValueError, match="not a saved grammar"):
        grammar.load(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"version": 2}, "upgrade"), ({"rules": [[0, 3]]}, "only earlier"), ({"format": 1}, "not a")],
)
def test_a_damaged_file(tmp_path, change, cause):
    (tmp_path / "t.json").write_text(json.dumps(SAVED | change))
    with pytest.raises(ValueError, match=cause):
        grammar.Tokenizer.load(tmp_path / "t.json")
