import json
import pickle

import handmade
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import grammar

SOUND = handmade.document(["a", "b"], [[0, 1]], [[2, 2]])


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def restored(cls, state):
    blank = cls.__new__(cls)
    blank.__setstate__(state)
    return blank


def exercise(g):
    """Runs every kernel that would trust a bad grammar."""
    sequences = [g.expand(i) for i in range(len(g.starts))]
    for sequence in sequences:
        assert list(g.decode(g.encode(sequence))) == list(sequence)
    for rule in g.top():
        assert len(rule.occurrences(anywhere=True)) >= len(rule.occurrences()) == rule.count
        assert 1 <= rule.support <= len(sequences)
    assert len(str(g).splitlines()) == len(g.rules) + len(sequences)
    assert pickle.loads(pickle.dumps(g)) == g


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": "other"}, "not a saved grammar"),
        ({"version": 2, "tokens": None}, "version 2.*upgrade"),
        ({"version": True}, "version is not"),
        ({"rules": [[2, 0]]}, "cycle"),
        ({"rules": [[3, 0], [2, 1]]}, "cycle"),
        ({"starts": [[2, 3]]}, "symbol 3 is dangling"),
        ({"starts": [[2, -1]]}, "symbol -1 is dangling"),
        ({"starts": [[2, 2**32 + 2]]}, "dangling"),
        ({"starts": [[2, 2**70]]}, "dangling"),
        ({"starts": [[2, True]]}, "whole numbers"),
        ({"starts": [[2, 1.0]]}, "whole numbers"),
        ({"starts": [2, 2]}, "whole numbers"),
        ({"starts": None}, '"starts" must be a list'),
        ({"rules": [[]]}, "fewer than two"),
        ({"rules": [[0]]}, "fewer than two"),
        ({"starts": [[0, 1]]}, "no sequence uses rule 0"),
        ({"tokens": ["a", "b", "c"], "starts": [[3, 3]]}, "no sequence uses token 2"),
        ({"tokens": [1, True]}, "tokens 0 and 1 are equal"),
        ({"tokens": [1, float("nan")]}, "NaN"),
        ({"tokens": [1, [{"float": "nan"}]]}, "NaN"),
        ({"tokens": [1, nested(101)]}, "nested more than 100"),
        ({"tokens": [1, {"bytes": "f"}]}, "not a token"),
        ({"tokens": [1, {"codepoints": [2**21]}]}, "not a token"),
        ({"tokens": [1, {"numpy": "int8", "value": 300}]}, "does not fit"),
        ({"tokens": [1, {"numpy": "float16", "value": 1e30}]}, "does not fit"),
        ({"tokens": [1, {"numpy": "bytes", "value": 10**12}]}, "does not fit"),
        ({"kind": "set"}, "not a kind"),
        ({"kind": {"dtype": "<f8"}}, "not a kind"),
        ({"kind": {"dtype": "(9999,9999)i8"}}, "not a kind"),
        ({"kind": {"dtype": "<U9999999999999"}}, "not a kind"),
        ({"kind": {"dtype": "<U99999999"}}, "far wider"),
        ({"kind": "bytes"}, "do not fit"),
        ({"kind": "str", "tokens": ["a", "bc"]}, "do not fit"),
        ({"kind": {"dtype": "|i1"}, "tokens": [1, 128]}, "do not fit"),
        ({"kind": {"dtype": "<U1"}, "tokens": ["a", "bc"]}, "do not fit"),
        ({"kind": {"dtype": "<U2"}, "tokens": ["a", "a\0"]}, "do not fit"),
        ({"source": []}, '"source" must be'),
        (handmade.doubling(29), "limit of 1,000,000,000 tokens"),
        (handmade.doubling(5000), "limit of 1,000,000,000 tokens"),
        ({**handmade.doubling(28), "starts": [[29, 29]] * 2}, "limit of 1,000,000,000 tokens"),
    ],
)
def test_the_error_names_the_file_and_the_cause(tmp_path, changes, cause):
    with pytest.raises(ValueError, match=f"handmade.json: .*{cause}"):
        handmade.load(tmp_path, {**SOUND, **changes})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"[" * 100_000, "nested too deeply"),
        (b"\x80\x04binary", "not JSON"),
        (b"[]", "not a saved grammar"),
        (b'{"version": 1, "version": 1}', "same key twice"),
    ],
    ids=["deep", "binary", "list", "repeated key"],
)
def test_other_files(tmp_path, data, cause):
    (tmp_path / "g.json").write_bytes(data)
    with pytest.raises(ValueError, match=cause):
        grammar.load(tmp_path / "g.json")


def test_a_file_cut_off_anywhere(tmp_path):
    path = tmp_path / "g.json"
    grammar.induce("abab").save(path)
    whole = path.read_bytes().rstrip()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="cut off"):
            grammar.load(path)


def int32s(*values):
    return np.array(values, "<i4").tobytes()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 2}, "upgrade"),
        ({"symbols": int32s(2, 1, 2, 2)}, "cycle"),
        ({"symbols": int32s(0, 1, 2, 9)}, "dangling"),
        ({"symbols": b"abc"}, "multiple of element size"),
        ({"symbols": [0, 1, 2, 2]}, "wrong type"),
        ({"offsets": int32s(0, 2, 5)}, "do not add up"),
        ({"offsets": int32s()}, "do not add up"),
        ({"offsets": int32s(0, 9, 4)}, "overlap"),
        ({"n_rules": 3}, "do not add up"),
        ({"n_rules": -1}, "do not add up"),
        ({"tokens": ("a", [])}, "unhashable"),
        ({"kind": np.dtype("f8")}, "cannot hold"),
        ({"kind": np.dtype("U99999999")}, "far wider"),
    ],
)
def test_a_damaged_pickle(changes, cause):
    with pytest.raises(ValueError, match=f"cannot unpickle.*{cause}"):
        restored(grammar.Grammar, {**grammar.induce("abab").__getstate__(), **changes})


@pytest.mark.parametrize("id", [-1, 1, "0"])
def test_a_pickled_rule_must_be_in_its_grammar(id):
    with pytest.raises(ValueError, match="cannot unpickle"):
        restored(grammar.Rule, (grammar.induce("abab"), id))


KEYS = ["bytes", "int", "float", "codepoints", "numpy", "value", "dtype", "coerce", "missing"]
WORDS = ["str", "bytes", "list", "inf", "nan", "0xff", "ff", "int8", "float16", "bool", "T", "a"]
DTYPES = ["<U1", "|S1", "|b1", "<u8", "|O", "|i8", "|U1", "<O"]
values = st.recursive(
    st.sampled_from([None, *WORDS, *DTYPES, "\ud800"])
    | st.booleans()
    | st.integers()
    | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=5,
)
kinds = st.sampled_from(
    [*WORDS[:3], *({"dtype": name} for name in DTYPES), {"dtype": "T", "coerce": True}]
)


def loads_soundly_or_is_refused(folder, members):
    try:
        g, message = handmade.load(folder, members), None
    except ValueError as error:
        g, message = None, str(error)
    if g is None:
        assert message.startswith("cannot load")
        assert message.isprintable()
    else:
        exercise(g)


@settings(max_examples=200)
@given(st.sampled_from(sorted(SOUND)), values)
def test_fuzzed_members(tmp_path_factory, member, value):
    loads_soundly_or_is_refused(tmp_path_factory.getbasetemp(), {**SOUND, member: value})


@settings(max_examples=300)
@given(values, values, kinds)
def test_fuzzed_tokens_and_kinds(tmp_path_factory, first, second, kind):
    members = {**SOUND, "tokens": [first, second], "kind": kind}
    loads_soundly_or_is_refused(tmp_path_factory.getbasetemp(), members)


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 1), st.integers(-1, 6)), max_size=3))
def test_fuzzed_symbols(tmp_path_factory, edits):
    bodies = [[0, 1], [2, 0], [3, 2], [4, 3, 1, 4]]
    for body, place, symbol in edits:
        bodies[body][place] = symbol
    members = handmade.document(["a", "b"], bodies[:3], bodies[3:])
    loads_soundly_or_is_refused(tmp_path_factory.getbasetemp(), members)
