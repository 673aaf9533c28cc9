import array
import subprocess
import sys
from collections import deque
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import grammar

# Short input goes through a dict, long input through the compiled table, in several chunks.
any_length = pytest.mark.parametrize("repeats", [2, 30_000])


def shape_of(g):
    return [len(rule.body) for rule in g.rules], g.size, g.bits


@any_length
@pytest.mark.parametrize(
    "unit",
    [
        np.array([3, 1, 3, 2], np.int8),
        np.array([-1, 2**40, -1, -(2**63)], np.int64),
        np.array([2**63, 2**64 - 1, 2**63, 0], np.uint64),
        np.array([3, 1, 3, 256], ">i4"),
        np.array(["up", "down", "up", ""]),
        np.array([b"up", b"down", b"up", b"x"]),
        np.array(["up", "down", "up", "é"], np.dtypes.StringDType()),
        np.array([(1, 2), None, (1, 2), 2**70], object),
    ],
    ids=lambda unit: str(unit.dtype),
)
def test_arrays_come_back_with_their_dtype(unit, repeats):
    tokens = np.tile(unit, repeats)
    g = grammar.induce(tokens)
    assert g.expand().dtype == g.rules[0].expand().dtype == unit.dtype
    assert g.expand().tolist() == tokens.tolist()
    assert g == grammar.induce(tokens.tolist())
    assert shape_of(g) == shape_of(grammar.induce("abac" * repeats))


@any_length
def test_boolean_strided_and_read_only_arrays(repeats):
    tokens = np.tile([True, False, False, True, True], repeats)[::-2]
    tokens.flags.writeable = False
    g = grammar.induce(tokens)
    assert g.expand().dtype == np.bool_
    assert g.expand().tolist() == tokens.tolist()


@any_length
@pytest.mark.parametrize("unit", ["°é°é", "°é°é".encode(), "a\0😀\ud800", b"\0\xff"], ids=ascii)
def test_text_and_bytes_come_back_as_such(unit, repeats):
    g = grammar.induce(unit * repeats)
    assert g.expand() == unit * repeats
    assert type(g.rules[0].expand()) is type(unit)
    assert g == grammar.induce(list(unit * repeats))


@any_length
@pytest.mark.parametrize(
    "convert",
    [
        *(list, tuple, iter, deque, bytearray, pd.Series, pd.Index, pd.Categorical),
        lambda tokens: array.array("h", tokens),
        lambda tokens: pd.Series(tokens, dtype="Int8"),
        lambda tokens: pd.Series(tokens, dtype="category"),
        lambda tokens: pd.Series(tokens, index=tokens[::-1]),
    ],
)
def test_anything_else_comes_back_as_a_list(convert, repeats):
    tokens = [1, 2, 1, 3] * repeats
    assert grammar.induce(convert(tokens)).expand() == tokens


def test_a_series_of_strings():
    assert grammar.induce(pd.Series(["a", "NA", "a"])).expand() == ["a", "NA", "a"]
    assert grammar.induce(pd.Series(["a", None], dtype=object)).expand() == ["a", None]


def test_tensors():
    torch = pytest.importorskip("torch")
    assert grammar.induce(torch.tensor([1, 2, 1, 2])).rules[0].expand() == [1, 2]
    assert grammar.induce_many(torch.tensor([[1, 2], [1, 2]])).rules[0].expand() == [1, 2]
    for floats in [torch.ones(3, requires_grad=True), torch.ones(3, dtype=torch.bfloat16)]:
        with pytest.raises(TypeError, match="floating-point"):
            grammar.induce(floats)
    with pytest.raises(TypeError, match=r"\.item\(\)"):
        grammar.induce(list(torch.tensor([1, 2, 1, 2])))
    with pytest.raises(ValueError, match=r"\.cpu\(\)"):
        grammar.induce(torch.ones(3, dtype=torch.int64, device="meta"))


def test_large_and_negative_integers_are_kept_exactly():
    tokens = [-1, 2**40, 2**63, -2, 2**63 + 1] * 2
    assert grammar.induce(tokens).expand() == tokens


def test_the_first_spelling_of_equal_tokens_stands():
    g = grammar.induce([1.0, "x", True, "x", 1, "x"])
    assert repr(g.expand()) == "[1.0, 'x', 1.0, 'x', 1.0, 'x']"
    assert g.rules[0].count == 3


def test_a_mix_of_kinds_comes_back_as_lists():
    g = grammar.induce_many([b"ab", np.array([97, 98]), "ab"])
    assert [g.expand(i) for i in range(3)] == [[97, 98], [97, 98], ["a", "b"]]
    assert g.rules[0].support == 2
    assert grammar.induce_many([np.array([1], "i1"), np.array([999])]).expand(1) == [999]


def test_string_arrays_of_different_widths_are_one_kind():
    g = grammar.induce_many([np.array(["a"]), np.array(["long"]), np.array(["bb"])])
    assert repr(g.expand(1)) == repr(np.array(["long"]))


def test_a_two_dimensional_array_is_a_sequence_per_row():
    g = grammar.induce_many(np.array([[1, 2, 3], [1, 2, 4]], np.int16))
    assert repr(g.expand(1)) == repr(np.array([1, 2, 4], np.int16))
    assert g.rules[0].expand().tolist() == [1, 2]


@pytest.mark.parametrize(
    ("sequence", "error", "remedy"),
    [
        (np.array([1.0, 2.0]), TypeError, r"astype\(int\)"),
        (pd.Series([1.0, 2.0]), TypeError, r"astype\(int\)"),
        (np.array([1j]), TypeError, "floating-point"),
        (np.array(["2020-01-01"], "M8[D]"), TypeError, r"tolist\(\)"),
        (np.ma.array([1, 2], mask=[0, 1]), ValueError, "compressed"),
        ([1, float("nan")], ValueError, "NaN.*None"),
        ([np.float32("nan")], ValueError, "NaN"),
        ([Decimal("nan")], ValueError, "NaN"),
        ([("a", float("nan"))], ValueError, "NaN"),
        (np.array(["a", np.nan], object), ValueError, "NaN"),
        (pd.Series(["a", np.nan]), ValueError, "dropna"),
        (pd.Series([1, None], dtype="Int64"), ValueError, "dropna"),
        ({1, 2}, TypeError, "no order"),
        (frozenset([1]), TypeError, "no order"),
        ({"a": 1}, TypeError, r"values\(\)"),
        (pd.DataFrame({"a": [1]}), TypeError, "one column"),
        (grammar.induce("abab").starts[0], TypeError, "decode"),
        ([[1, 2], [1, 2]], TypeError, "induce_many"),
        ([np.array([1, 2])], TypeError, "induce_many"),
        ([(1, [2])], TypeError, "hashable"),
        (np.zeros((2, 2), int), ValueError, "induce_many"),
        (np.array(5), ValueError, "0 dimensions"),
        (5, TypeError, "iterable, not int"),
        (None, TypeError, "iterable, not NoneType"),
        (range(10**9), ValueError, "at most 1,000,000,000"),
        (range(10**30), ValueError, "at most 1,000,000,000"),
        (np.broadcast_to(np.int8(1), 2**33), ValueError, "at most 1,000,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_bad_sequences(sequence, error, remedy):
    with pytest.raises(error, match=remedy):
        grammar.induce(sequence)


@pytest.mark.parametrize(
    ("sequences", "error", "remedy"),
    [
        ("abab", TypeError, "call induce"),
        ([1, 2], TypeError, "call induce"),
        (np.array([1, 2]), TypeError, "call induce"),
        ({"ab", "cd"}, TypeError, "no order"),
        ({"x": "ab"}, TypeError, r"values\(\)"),
        (pd.DataFrame({"a": [1]}), TypeError, "grammar.read"),
        (pd.DataFrame({"a": [1], "b": [2]}).groupby("a")["b"], TypeError, "grammar.read"),
        (np.zeros((2, 2, 2), int), ValueError, "reshape"),
        (["ab", [float("nan")]], ValueError, "sequence 1"),
    ],
)
def test_bad_collections_of_sequences(sequences, error, remedy):
    with pytest.raises(error, match=remedy):
        grammar.induce_many(sequences)


def test_importing_needs_numpy_alone():
    program = """
import sys, numpy
before = set(sys.modules)
from grammar import *
induce("abab")
assert "grammar.cli" not in sys.modules
print(*{name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {name for name in imported if "cython" not in name} - {"numpy"} == {"grammar"}


@pytest.mark.parametrize("tokens", [["a", "b", "a", "b"], [1, 2, 1, 2], [1, None] * 2, [True] * 4])
@pytest.mark.parametrize(
    "container",
    [
        pl.Series,
        pa.array,
        lambda tokens: pa.chunked_array([tokens[:1], tokens[1:]]),
        lambda tokens: pa.array(tokens).dictionary_encode(),
    ],
)
def test_arrow_and_polars_are_read_as_lists_are(container, tokens):
    g = grammar.induce(container(tokens))
    assert repr(g.expand()) == repr(tokens)
    assert g.encode(tokens) == grammar.induce(tokens).encode(container(tokens)) == [g.rules[0]] * 2


@pytest.mark.parametrize("container", [pl.Series, pa.array])
def test_a_column_of_lists_is_several_sequences(container):
    sequences = [["a", "b"], [], ["a", "b", "c"]]
    assert grammar.induce_many(container(sequences)) == grammar.induce_many(sequences)


@pytest.mark.parametrize(
    ("sequence", "cause"),
    [
        (pl.Series([0.5, 1.5]), "floating-point"),
        (pl.Series([0.5, None], dtype=pl.Float32), "floating-point"),
        (pa.array([0.5, None]), "floating-point"),
        (pa.array([0.5]).dictionary_encode(), "floating-point"),
        (list(pa.array(["a"])), "as_py"),
    ],
)
def test_what_arrow_and_polars_cannot_give(sequence, cause):
    with pytest.raises(TypeError, match=cause):
        grammar.induce(sequence)


@pytest.mark.parametrize(
    "sequences",
    [
        ["abab", "", "ba"],
        (b"abab", b"", b"ab"),
        [[1, None, 1, None], [], [(1, 2)]],
        np.array([[3, 1, 3, 1], [1, 3, 1, 2]], ">u2"),
        np.array([["a", "bc"], ["a", "bc"]]).T,
        np.zeros((3, 0), int),
        [np.array([5, 6, 5, 6], ">i2"), np.array([6], ">i2")],
        [np.array([5, 6, 5, 6], np.int8), np.array([600])],
        ["abab", ["a", "b"]],
    ],
)
def test_a_batch_read_at_once_is_the_same_as_one_by_one(sequences):
    at_once, one_by_one = grammar.induce_many(sequences), grammar.induce_many(iter(sequences))
    assert at_once == one_by_one
    assert repr(at_once.expand(0)) == repr(one_by_one.expand(0))


def test_a_bad_token_in_a_batch_names_its_sequence():
    with pytest.raises(TypeError, match="in sequence 2"):
        grammar.induce_many([[1, 2], [1], [2, []]])
