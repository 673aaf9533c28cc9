"""Users' tokens to int32 codes, and back to the kind of sequence they came in."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from grammar._core import coding
from grammar._core.bodies import Bodies, Int32s, joined, without_rules
from grammar.sequences.inputs import (
    as_sequence,
    check_token,
    check_total,
    each_sequence,
    end_to_end,
    known_length,
)

# What `expand` gives back; a dtype stands for an array.
Kind = Literal["str", "bytes", "list"] | np.dtype[Any]

# Temporary copies of this many tokens stay in the cache, and Ctrl-C is heard between them.
_CHUNK = 1 << 16
# Below this many tokens, a dict is quicker than setting up the compiled table.
_FEW = 512


class Alphabet:
    """Gives each distinct token a code, in order of first appearance."""

    def __init__(self) -> None:
        self.tokens: list[Hashable] = []
        self._codes: dict[Hashable, int] = {}

    def encode(self, source: Any, n_earlier: int = 0) -> tuple[Int32s, Kind]:
        """Check a sequence and return its codes. `n_earlier` tokens count toward the limit."""
        sequence = as_sequence(source)
        check_total(n_earlier + known_length(sequence))
        if isinstance(sequence, str):
            return self._encode_array(sequence), "str"
        if isinstance(sequence, bytes):
            return self._encode_array(np.frombuffer(sequence, np.uint8)), "bytes"
        if isinstance(sequence, np.ndarray):
            kind: Kind = sequence.dtype if isinstance(source, np.ndarray) else "list"
            return self._encode_array(sequence), kind
        return joined(list(self._encode_stream(sequence, n_earlier))), "list"

    def encode_each(self, sources: Any, *, for_one: str) -> tuple[Bodies, Kind]:
        """The codes of several sequences. `for_one` tells a user who has just one what to do."""
        if batch := end_to_end(sources):
            tokens, offsets = batch
            with suppress(TypeError, ValueError):  # the loop below says which sequence is at fault
                codes, own_kind = self.encode(tokens)
                if len(codes) == offsets[-1]:  # a list may have changed meanwhile
                    return Bodies(len(self.tokens), 0, codes, offsets), own_kind
            self.truncate(0)
        encoded: list[Int32s] = []
        kind: Kind = "list"
        total = 0
        for source in each_sequence(sources, for_one):
            try:
                codes, own_kind = self.encode(source, total + 1)
            except (TypeError, ValueError) as error:
                error.add_note(f"This is in sequence {len(encoded)}; for a single one, {for_one}.")
                raise
            kind = common_kind(kind, own_kind) if encoded else own_kind
            encoded.append(codes)
            total += len(codes) + 1
        return without_rules(len(self.tokens), encoded), kind

    def truncate(self, size: int) -> None:
        """Forget all but the first `size` tokens."""
        while len(self._codes) > size:
            self._codes.popitem()
        del self.tokens[size:]

    def _encode_array(self, array: str | NDArray[Any]) -> Int32s:
        if len(array) < _FEW:
            return self._encode_objects(array if isinstance(array, str) else array.tolist())
        codes = np.empty(len(array), np.int32)
        chunks = [slice(start, start + _CHUNK) for start in range(0, len(codes), _CHUNK)]
        if not isinstance(array, str) and array.dtype.kind not in "iub":
            for chunk in chunks:
                codes[chunk] = self._encode_objects(array[chunk].tolist())
            return codes
        numbering = coding.IntegerNumbering()
        renumbered = joined(
            [self._encode_objects(_number(array[c], numbering, codes[c])) for c in chunks]
        )
        if not np.array_equal(renumbered, np.arange(len(renumbered))):
            coding.renumber(codes, renumbered)
        return codes

    def _encode_stream(self, tokens: Iterable[Any], n_earlier: int) -> Iterator[Int32s]:
        remaining = iter(tokens)
        while chunk := tuple(islice(remaining, _CHUNK)):
            n_earlier += len(chunk)
            check_total(n_earlier)
            yield self._encode_objects(chunk)

    def _encode_objects(self, tokens: Iterable[Any]) -> Int32s:
        return coding.number_objects(tuple(tokens), self._codes, self.tokens, check_token)


def _number(
    chunk: str | NDArray[Any], numbering: coding.IntegerNumbering, codes: Int32s
) -> Iterable[Any]:
    """Fill `codes` without a Python object for each token, and return the new tokens."""
    if isinstance(chunk, str):
        if chunk.isascii():
            points = np.frombuffer(chunk.encode(), np.uint8)
        else:
            points = np.frombuffer(chunk.encode("utf-32-le", "surrogatepass"), "<u4")
        return map(chr, _number(points, numbering, codes))
    # A copy, which no other thread can change.
    values = chunk.astype(np.uint8 if chunk.itemsize == 1 else np.int64)
    return list(values[numbering.number(values, codes)].astype(chunk.dtype).tolist())


def common_kind(first: Kind, second: Kind) -> Kind:
    """The kind that can hold sequences of both kinds."""
    if isinstance(first, str) or isinstance(second, str):
        return first if isinstance(first, type(second)) and first == second else "list"
    if first.kind == second.kind and first.kind in "US":  # their width is an accident of the data
        return first if first.itemsize >= second.itemsize else second
    return first if first == second else "list"


def fitting_kind(tokens: Sequence[Any], kind: Kind) -> Kind:
    """`kind`, if such a sequence can hold these tokens unchanged, and otherwise a list."""
    if isinstance(kind, str):
        if kind == "str":
            fits = all(isinstance(token, str) and len(token) == 1 for token in tokens)
        else:
            fits = all(isinstance(token, int) and 0 <= token < 256 for token in tokens)
        return kind if fits else "list"
    try:
        dtype = np.dtype(kind.kind) if kind.kind in "US" else kind
        array = _objects(tokens).astype(dtype)
    except (TypeError, ValueError, OverflowError):
        return "list"
    return common_kind(kind, array.dtype) if array.tolist() == list(tokens) else "list"


class Spelling:
    """Turns codes back into a sequence of the given kind."""

    def __init__(self, tokens: Sequence[Hashable], kind: Kind) -> None:
        self.tokens = tuple(tokens)
        self.kind = kind

    @cached_property
    def codes(self) -> dict[Hashable, int]:
        return {token: code for code, token in enumerate(self.tokens)}

    def spell(self, codes: Int32s) -> Any:
        values = self._table[codes]
        if not isinstance(self.kind, str):
            return values
        if self.kind == "str":
            return values.tobytes().decode("utf-32-le", "surrogatepass")
        return values.tobytes() if self.kind == "bytes" else values.tolist()

    def tuples(self, sequences: Bodies) -> list[tuple[Hashable, ...]]:
        """The tokens of each sequence of a grammar without rules."""
        tokens = _objects(self.tokens)[sequences.symbols].tolist()
        return [tuple(tokens[start:stop]) for start, stop in pairwise(sequences.offsets.tolist())]

    @cached_property
    def _table(self) -> NDArray[Any]:
        if not isinstance(self.kind, str):
            return _objects(self.tokens).astype(self.kind)
        if self.kind == "str":
            return np.array([ord(str(token)) for token in self.tokens], "<u4")
        return np.array(self.tokens, np.uint8) if self.kind == "bytes" else _objects(self.tokens)


def _objects(tokens: Sequence[Any]) -> NDArray[np.object_]:
    return np.fromiter(tokens, object, len(tokens))  # np.array would unpack tuples
