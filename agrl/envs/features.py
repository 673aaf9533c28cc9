"""Readers for the parts of an observation. Each checks its part, and turns it into numbers."""

import math
import zlib
from functools import lru_cache
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agrl.errors import InputError

SMALL_BYTE = 16  # a grid of bytes that are all below this holds categories, and no pixels
_BYTES = np.arange(256)[:, np.newaxis]


class Reader(Protocol):
    size: int
    scale: float  # what brings the numbers near [0, 1]

    def __call__(self, part: Any) -> NDArray[Any]: ...


class Numbers:
    """A Box, in its own shape: bytes stay bytes, and all else becomes float32."""

    def __init__(self, shape: tuple[int, ...], is_bytes: bool, scale: float = 1.0) -> None:
        self.size, self.scale = math.prod(shape), scale
        self._shape, self._is_bytes = shape, is_bytes

    def __call__(self, part: Any) -> NDArray[Any]:
        array = np.asarray(part, None if self._is_bytes else np.float32)
        if array.shape != self._shape:
            raise InputError(
                f"expected an observation of shape {self._shape}, not {array.shape}; "
                "preprocess the environment as in training"
            )
        if not self._is_bytes:
            if not np.isfinite(array).all():
                raise InputError("the observation holds NaN, or a number too large for float32")
        elif array.dtype != np.uint8:
            if not ((array >= 0) & (array <= 255) & (array % 1 == 0)).all():
                raise InputError(
                    "expected an observation of whole numbers from 0 to 255, as its space is a "
                    f"Box of shape {self._shape} and dtype uint8; correct the space, or do not "
                    "scale the observation"
                )
            array = array.astype(np.uint8)
        return array


class OneHot:
    """Categories, each from `starts` to below `starts + counts`."""

    scale = 1.0

    def __init__(self, counts: ArrayLike, starts: ArrayLike = 0) -> None:
        self._counts, self._starts = np.asarray(counts), np.asarray(starts)
        self._offsets = np.cumsum(self._counts) - self._counts.ravel()
        self.size = int(self._counts.sum())

    def __call__(self, part: Any) -> NDArray[Any]:
        array = np.asarray(part)
        is_whole = array.dtype.kind in "biu" or (array.dtype.kind == "f" and not (array % 1).any())
        if is_whole and array.size == self._counts.size:
            places = array.astype(np.int64).reshape(self._counts.shape) - self._starts
            if ((places >= 0) & (places < self._counts)).all():
                features = np.zeros(self.size, np.uint8)
                features[self._offsets + places.ravel()] = 1
                return features
        raise InputError(
            f"expected an observation of whole numbers from {self._starts} to "
            f"{self._starts + self._counts - 1}, as its space says, not {part!r}"
        )


class ByteCodes:
    """Each byte becomes its row of `codes`, (256, width)."""

    def __init__(self, shape: tuple[int, ...], codes: NDArray[Any], scale: float = 1.0) -> None:
        self._check, self._codes = Numbers(shape, is_bytes=True), codes.astype(np.uint8)
        self.size, self.scale = math.prod(shape) * codes.shape[1], scale

    def __call__(self, part: Any) -> NDArray[Any]:
        codes: NDArray[Any] = self._codes[self._check(part)]
        return codes


def small_bytes(shape: tuple[int, ...]) -> ByteCodes:
    """Bytes that stand for an unknown number of categories.

    The low four bits are one-hot. The high four follow as they are, so no value is ever confused.
    """
    low = np.arange(SMALL_BYTE) == _BYTES % SMALL_BYTE
    return ByteCodes(shape, np.hstack([low, _BYTES >> np.arange(4, 8) & 1]))


def categories_or_amounts(shape: tuple[int, ...]) -> ByteCodes:
    """Bytes that could be either, such as a board declared from 0 to 255, or a tiny picture.

    Each is followed by a flag for each small value.
    """
    return ByteCodes(shape, np.hstack([_BYTES, 255 * (np.arange(SMALL_BYTE) == _BYTES)]), 1 / 255)


class Words:
    """A sentence, as a flag for the hash of each word and each pair of words.

    Two clauses that change places can keep all of those. If `ordered`, a second set of flags has
    each word with its place.
    """

    scale = 1.0
    _FLAGS = 128

    def __init__(self, ordered: bool) -> None:
        self.size, self._ordered = self._FLAGS * (1 + ordered), ordered
        self._flags_of = lru_cache(maxsize=64)(self._flags)  # a mission lasts a whole episode

    def __call__(self, part: Any) -> NDArray[Any]:
        return self._flags_of(str(part))

    def _flags(self, sentence: str) -> NDArray[Any]:
        words = sentence.split()
        groups = [[*words, *map(" ".join, pairwise(words))]]
        if self._ordered:
            groups.append([f"{place} {word}" for place, word in enumerate(words)])
        flags = np.zeros((len(groups), self._FLAGS), np.uint8)
        for row, terms in zip(flags, groups, strict=True):
            row[[zlib.crc32(term.encode()) % self._FLAGS for term in terms]] = 1
        return flags.ravel()
