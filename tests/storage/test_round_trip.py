import copy
import enum
import errno
import os
import pickle
from collections import namedtuple
from fractions import Fraction
from pathlib import Path

import handmade
import numpy as np
import pytest
from core.strategies import METHODS
from hypothesis import given
from hypothesis import strategies as st

import grammar

PAPER = "bafbcdbafecfbafbcdbcfecdbafbcdb"
VERSION_1 = Path(__file__).with_name("version-1.json")
VERSION_1_PICKLE = Path(__file__).with_name("version-1.pickle")
ODD_TOKENS = [
    *["R0", "", "\ud83d\ude00", "\U0001f600", "\udc80", b"", b"\xff\0", None, True, False],
    *[-1, 2**40, 2**63, 2.5, float("inf"), float("-inf"), (), ("a", (3, b"b"))],
    *[np.int8(-7), np.uint64(2**64 - 1), np.float32(0.1), np.str_("s"), np.bytes_(b"t")],
]
Colour = enum.IntEnum("Colour", "RED GREEN")
Point = namedtuple("Point", "x y")


def typed(token):
    return (tuple, [*map(typed, token)]) if type(token) is tuple else (type(token), token)


@pytest.fixture(params=["file", "pickle", "oldest pickle"])
def again(request, tmp_path):
    def through_file(g):
        g.save(tmp_path / "g.json")
        return grammar.load(tmp_path / "g.json")

    if request.param == "file":
        return through_file
    return lambda g: pickle.loads(pickle.dumps(g, 0 if "oldest" in request.param else -1))


@pytest.mark.parametrize(
    "sequence",
    [
        *["", PAPER, "°é°é", "\ud83d\ude00" * 2, "°é°é".encode(), b"", []],
        *[ODD_TOKENS * 2, [-(10**4000), 1.0, np.False_] * 2],
    ],
    ids=lambda sequence: f"{type(sequence).__name__}-{len(sequence)}",
)
def test_sequences_and_tokens_keep_their_types(again, sequence):
    g = grammar.induce(sequence)
    loaded = again(g)
    assert loaded == g
    assert type(loaded.expand()) is type(sequence)
    assert [*map(typed, loaded.expand())] == [*map(typed, sequence)]


@pytest.mark.parametrize(
    "dtype",
    [
        *["?", "i1", ">i2", "u8", "U9", ">U2", "S3", "O", "T"],
        np.dtypes.StringDType(na_object=None, coerce=True),
        np.dtypes.StringDType(na_object=np.nan),
    ],
    ids=str,
)
@pytest.mark.parametrize("values", [[1, 0, 1, 0, 1], []])
def test_arrays_keep_their_dtype(again, dtype, values):
    array = np.array(values, object).astype(dtype)
    expanded = again(grammar.induce(array)).expand()
    assert expanded.dtype == array.dtype
    assert expanded.tolist() == array.tolist()


def test_only_absurd_padding_is_narrowed(again):
    assert again(grammar.induce(np.array(["a"], "U100000"))).expand().dtype == "U4096"
    assert again(grammar.induce(np.array(["a" * 5000]))).expand().dtype == "U5000"


@pytest.mark.parametrize("sequences", [[], [""], ["", "abab", "", "ab"]])
def test_empty_sequences_keep_their_places(again, sequences):
    loaded = again(grammar.induce_many(sequences))
    assert [loaded.expand(i) for i in range(len(loaded.starts))] == sequences


@given(
    st.lists(st.text("abc", max_size=60), max_size=4),
    st.sampled_from(METHODS),
    st.integers(1, 4),
    st.booleans(),
)
def test_whatever_is_induced_loads_unchanged(tmp_path_factory, sequences, method, k, mdl):
    g = grammar.induce_many(sequences, method=method, k=k, mdl=mdl)
    path = tmp_path_factory.getbasetemp() / "any.json"
    g.save(path)
    assert grammar.load(path) == g


def test_pruned_rules_have_consecutive_ids(again):
    g = again(grammar.induce(PAPER, k=3))
    assert [(rule.id, rule.expand()) for rule in g.rules] == [(0, "baf"), (1, "bc"), (2, "bafbcd")]
    assert g.expand() == PAPER


def test_a_deep_grammar(again, tmp_path):
    g = again(handmade.load(tmp_path, handmade.ladder(5000)))
    assert g.expand() == ("ab" * 2501)[:5001] * 2


def test_another_numbering_loads_as_the_same_grammar(tmp_path):
    shuffled = handmade.document(list("dcba"), [[1, 0], [3, 2]], [[5, 5, 4, 4]], "str")
    assert handmade.load(tmp_path, shuffled) == grammar.induce("ababcdcd")


def test_version_1_always_loads():
    for g in grammar.load(VERSION_1), pickle.loads(VERSION_1_PICKLE.read_bytes()):
        assert [*map(typed, g.expand(0))] == [*map(typed, ODD_TOKENS * 2)]
        assert (g.expand(1), g.expand(2)) == ([], list(PAPER))
        assert (len(g.rules), g.size) == (5, 46)


def test_a_version_1_grammar_is_a_model_too():
    fresh = grammar.induce_many([ODD_TOKENS * 2, [], list(PAPER)])
    for g in grammar.load(VERSION_1), pickle.loads(VERSION_1_PICKLE.read_bytes()):
        np.testing.assert_equal(g.table([0, 1, 1]), fresh.table([0, 1, 1]))
        np.testing.assert_equal(vars(g.score([PAPER])), vars(fresh.score([PAPER])))
        assert g.tokenizer().vocabulary == fresh.tokenizer().vocabulary


@pytest.mark.parametrize("token", [Colour.RED, Point(1, 2), Fraction(1, 3), (1, frozenset())])
def test_other_tokens_pickle_but_leave_a_saved_file_alone(tmp_path, token):
    g = grammar.induce([token, "a"] * 2)
    assert type(pickle.loads(pickle.dumps(g)).expand()[0]) is type(token)
    path = tmp_path / "g.json"
    path.write_text("precious")
    with pytest.raises(TypeError, match="use pickle"):
        g.save(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("precious", [path])


def test_what_is_nested_too_deeply_to_load_is_not_saved(tmp_path):
    token = ()
    for _ in range(99):
        token = (token,)
    grammar.induce([token]).save(tmp_path / "g.json")
    with pytest.raises(ValueError, match="nested more than 100"):
        grammar.induce([(token,)]).save(tmp_path / "g.json")
    assert grammar.load(tmp_path / "g.json").expand() == [token]


def test_rules_pickle_and_copy():
    g = grammar.induce(PAPER)
    rules = pickle.loads(pickle.dumps(g.top()))
    assert rules == g.top()
    assert g.decode(rules[:1]) == "bafbcd"
    anonymous = grammar.induce([object(), object()] * 2)
    assert copy.deepcopy([anonymous, anonymous.rules[0]]) == [anonymous, anonymous.rules[0]]


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = tmp_path / "g.json"
    path.write_text("precious")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*g\.json"):
        grammar.induce(PAPER).save(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("precious", [path])


def test_saving_follows_a_link_and_keeps_the_permissions(tmp_path):
    target, link = tmp_path / "target.json", tmp_path / "link.json"
    target.touch(0o600)
    link.symlink_to(target)
    grammar.induce(PAPER).save(link)
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600
    assert grammar.load(target).expand() == PAPER


def test_a_missing_folder_is_reported_by_the_users_path(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent/g\.json"):
        grammar.induce(PAPER).save(tmp_path / "absent" / "g.json")
