"""Decides what counts as a sequence, a token or a valid argument, and says why not."""

import operator
import reprlib
import sys
from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sized
from collections.abc import Set as AbstractSet
from itertools import chain
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from grammar._core.bodies import MAX_TOKENS, Int32s

_PLAIN_SEQUENCES = (str, bytes, list, tuple)
_ALWAYS_VALID = (str, int, bytes, type(None))
_MOST_USES_OF_A_LETTER = 4  # on average, in a name
_MANY = "induce_many (or a tokenizer's encode_many)"
LOST_INDEX = object()  # that of a stored grammar's sequences, which may have had any


class NotAToken:
    """The base of classes whose objects may not be tokens."""

    __slots__ = ()


def as_sequence(sequence: Any) -> str | bytes | NDArray[Any] | Iterable[Any]:
    """The input as text, bytes, a one-dimensional array or a plain iterable."""
    if isinstance(sequence, _PLAIN_SEQUENCES):
        return sequence
    if isinstance(sequence, np.ndarray):
        return _checked_array(sequence)
    _refuse_unordered(sequence, "tokens")
    if _is_instance(sequence, "torch", "Tensor"):
        return _checked_array(_tensor_to_array(sequence))
    if _is_instance(sequence, "pandas", "Series") or _is_instance(sequence, "pandas", "Index"):
        if sequence.hasnans and any(token is not None for token in sequence[sequence.isna()]):
            raise ValueError(
                "the Series has missing values (NaN), which equal nothing; "
                "drop them with .dropna() or name them with .fillna()"
            )
        if sequence.dtype.kind in "iubfc":
            return _checked_array(sequence.to_numpy())
    if _is_instance(sequence, "polars", "Series"):
        if sequence.dtype.is_float() or (sequence.dtype.is_integer() and not sequence.has_nulls()):
            return _checked_array(sequence.to_numpy())
    elif _is_instance(sequence, "pyarrow", "ListScalar") and sequence.is_valid:  # a row of lists
        return _from_arrow(sequence.values)
    elif any(_is_instance(sequence, "pyarrow", name) for name in ("Array", "ChunkedArray")):
        return _from_arrow(sequence)
    return sequence if isinstance(sequence, Iterable) else _iterate(sequence, "tokens")


def last_tokens(sequence: Any, n: int) -> Any:
    """What can be sliced is not read any further back."""
    try:
        return sequence[-n:]
    except (TypeError, LookupError):
        return deque(as_sequence(sequence), n)


def each_sequence(sequences: Any, for_one: str) -> Iterator[Any]:
    if isinstance(sequences, str | bytes | bytearray):
        raise TypeError(
            f"expected several sequences, not one {type(sequences).__name__}; "
            f"pass a list of them, or for a single one, {for_one}"
        )
    _refuse_unordered(sequences, "sequences")
    if isinstance(sequences, np.matrix):  # its rows would stay two-dimensional
        sequences = np.asarray(sequences)
    if isinstance(sequences, np.ndarray) and sequences.ndim > 2:
        raise ValueError(
            f"the array has {sequences.ndim} dimensions; reshape it to one sequence per row"
        )
    return _iterate(sequences, "sequences")


def end_to_end(sequences: Any) -> tuple[Iterable[Any], Int32s] | None:
    """Sequences of one plain type as one, with their offsets, which spares a call for each."""
    if type(sequences) is np.ndarray and sequences.ndim == 2 and sequences.size:
        check_total(sequences.size + len(sequences))
        return sequences.ravel(), np.arange(len(sequences) + 1, dtype=np.int32) * sequences.shape[1]
    if not isinstance(sequences, list | tuple):
        return None
    sequences = tuple(sequences)
    types = set(map(type, sequences))
    if types == {np.ndarray}:
        if {(row.ndim, row.dtype) for row in sequences} != {(1, sequences[0].dtype)}:
            return None
    elif len(types) != 1 or not types.issubset(_PLAIN_SEQUENCES):
        return None
    ends = np.cumsum(np.fromiter(map(len, sequences), np.int64, len(sequences)))
    check_total(int(ends[-1]) + len(sequences))
    offsets = np.append(0, ends).astype(np.int32)
    if types == {np.ndarray}:
        return np.concatenate(sequences, dtype=sequences[0].dtype), offsets
    if types in ({str}, {bytes}):
        return types.pop()().join(sequences), offsets
    return chain.from_iterable(sequences), offsets


def refuse_events(sequences: Any) -> None:
    """A column of names that keep recurring holds events, and mining their letters is no use.

    Unlike a name, a sequence such as DNA has no spaces and uses each of its letters many times.
    """
    if len(getattr(sequences, "shape", ())) != 1:
        return
    words = [str(value) for value in sequences if isinstance(value, str) and value]
    recurring = {word: count for word, count in Counter(words).items() if count > 1}
    n_names = sum(
        count
        for word, count in recurring.items()
        if " " in word or len(word) < _MOST_USES_OF_A_LETTER * len(set(word))
    )
    if words and 2 * n_names >= len(words):
        raise TypeError(
            f"each string would be a sequence of characters, but this column looks like events, "
            f"such as {reprlib.repr(words[0])}; pass lists of tokens, as from "
            "grammar.read(frame, column='event', by='case'), or for a single one, call induce. "
            "If the characters are meant, pass a list of the strings"
        )


def index_of(values: Any) -> Any:
    """The index of a pandas Series, and otherwise None."""
    return values.index if _is_instance(values, "pandas", "Series") else None


def as_labels(
    labels: Any, n_sequences: int, sequence_index: Any, noun: str = "label"
) -> list[Hashable]:
    """A plain value for each sequence. Unlike tokens, labels may be floats, and may not be None."""
    _refuse_unordered(labels, f"{noun}s")
    if isinstance(labels, str | bytes):
        raise TypeError(f"{noun}s needs a value for each sequence, not the one name {labels!r}")
    if index_of(labels) is not None:
        labels = _aligned(labels, sequence_index)
    # NumPy, torch and pandas; polars; pyarrow
    converters = [name for name in ("tolist", "to_list", "to_pylist") if hasattr(labels, name)]
    values = list(_iterate(getattr(labels, converters[0])() if converters else labels, f"{noun}s"))
    if len(values) != n_sequences:
        raise ValueError(
            f"there are {len(values):,} {noun}s for {n_sequences:,} sequences; "
            "give one for each, in the same order"
        )
    for index, label in enumerate(values):
        if type(label) in (str, int, bool):
            continue
        if not isinstance(label, Hashable) or _is_instance(label, "torch", "Tensor"):
            raise TypeError(f"{noun} {index} is a {type(label).__name__}; give a single value")
        # pandas.NA compared with itself gives NA.
        if label is None or not isinstance(same := label == label, bool | np.bool_) or not same:
            raise ValueError(
                f"the {noun} of sequence {index} is missing ({label!r}); "
                f"leave that sequence out, or give it a {noun} such as 'unknown'"
            )
    return values


def check_token(token: Any) -> Hashable:
    """Refuse a token that could not be recognised when it comes again."""
    if isinstance(token, _ALWAYS_VALID):
        return token
    if isinstance(token, NotAToken):
        raise TypeError("a Rule cannot be a token; pass grammar.decode(symbols), or rule.id")
    if _is_instance(token, "torch", "Tensor"):
        raise TypeError(
            "a tensor cannot be a token, as no two are equal as dict keys; "
            f"use its .item(), or {_MANY} for several sequences"
        )
    if _is_instance(token, "pyarrow", "Scalar"):
        raise TypeError(
            "a pyarrow scalar cannot be a token, as it equals no plain value; "
            f"pass the array itself, use its .as_py(), or use {_MANY} for several sequences"
        )
    if not isinstance(token, Hashable):
        raise TypeError(
            f"a token must be hashable, and {type(token).__name__} is not; "
            f"use {_MANY} for several sequences, or make each token a tuple"
        )
    if isinstance(token, tuple):
        for part in token:
            check_token(part)
    elif isinstance(differs := token != token, bool | np.bool_) and differs:
        raise ValueError(
            "NaN cannot be a token, as it does not equal itself; "
            "drop missing values, or replace them with None"
        )
    return token


def check_total(n_tokens: int) -> None:
    if n_tokens > MAX_TOKENS:
        raise ValueError(
            f"a grammar holds at most {MAX_TOKENS:,} tokens, each sequence counting as one more; "
            "split the input"
        )


def known_length(sequence: object) -> int:
    try:
        return len(sequence) if isinstance(sequence, Sized) else 0
    except OverflowError:
        return sys.maxsize


def whole_number(value: SupportsIndex, name: str, *, minimum: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    number = operator.index(value)
    if number < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {number}")
    return number


def _is_instance(value: object, package: str, name: str) -> bool:
    """`isinstance` for a class of a package that we must not import."""
    return isinstance(value, getattr(sys.modules.get(package), name, ()))


def _aligned(labels: Any, index: Any) -> Any:
    """A Series in the order of `index`, which is None if the sequences had only their positions."""
    if index is LOST_INDEX:
        raise ValueError(
            "a loaded or unpickled grammar has no index to match a Series with; put the Series "
            "in the sequences' order, and pass its values, as in labels.tolist()"
        )
    if index is None:
        if labels.index.tolist() == list(range(len(labels))):
            return labels
    elif labels.index.equals(index):
        return labels
    elif labels.index.is_unique and index.isin(labels.index).all():
        return labels.reindex(index)
    raise ValueError(
        "the labels' index is not that of the sequences, so they cannot be matched; induce from a "
        "Series with the same index, or if they are in the sequences' order, pass labels.tolist()"
    )


def _iterate(values: Any, what: str) -> Iterator[Any]:
    try:
        return iter(values)  # type: ignore[no-any-return]
    except TypeError:
        raise TypeError(
            f"expected {what} in a list or another iterable, not {type(values).__name__}"
        ) from None


def _refuse_unordered(values: object, what: str) -> None:
    name = type(values).__name__
    if isinstance(values, AbstractSet):
        raise TypeError(f"a {name} has no order; pass the {what} as a list")
    if isinstance(values, Mapping):
        raise TypeError(f"a {name} is a mapping; pass list(it.values()) or list(it.keys())")
    is_grouped = hasattr(type(values), "ngroups")
    if is_grouped or (hasattr(type(values), "columns") and hasattr(values, "shape")):
        raise TypeError(
            f"a {name} is not a sequence; pass one column, or give induce_many "
            "one column of each group, as from grammar.read(frame, column='event', by='case')"
        )


def _tensor_to_array(tensor: Any) -> NDArray[Any]:
    if tensor.device.type != "cpu":
        raise ValueError(f"the tensor is on {tensor.device}; move it with .cpu()")
    if tensor.is_floating_point() or tensor.is_complex():
        tensor = tensor.detach().abs().double()  # NumPy lacks some of these types; all are refused
    return np.asarray(tensor.numpy())


def _from_arrow(array: Any) -> NDArray[Any] | list[Any]:
    """Plain values, since iterating would give pyarrow's scalars."""
    types = sys.modules["pyarrow"].types
    if types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if types.is_floating(array.type) or (types.is_integer(array.type) and not array.null_count):
        return _checked_array(np.asarray(array))
    return list(array.to_pylist())


def _checked_array(array: NDArray[Any]) -> NDArray[Any] | list[Any]:
    if array.ndim != 1:
        raise ValueError(
            f"the array has {array.ndim} dimensions and a sequence has one; "
            f"use {_MANY} for a sequence per row, or .ravel() for a single one"
        )
    if type(array) is not np.ndarray:
        if np.ma.is_masked(array):
            raise ValueError("the array has masked values; use .compressed() or .filled(value)")
        array = np.asarray(array)
    if array.dtype.kind in "iubUSTO":
        return array
    if not array.size:  # np.array([]) is floating-point by accident
        return []
    if array.dtype.kind in "fc":
        raise TypeError(
            "floating-point values seldom repeat exactly; convert whole numbers with "
            ".astype(int), or put measurements in bins with numpy.digitize"
        )
    raise TypeError(f"an array of {array.dtype} is not supported; pass its .tolist()")
