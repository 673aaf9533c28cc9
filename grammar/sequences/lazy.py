"""A read-only sequence whose items are made when they are asked for."""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import NoReturn, SupportsIndex, TypeVar, overload

Item = TypeVar("Item")

_MAX_SHOWN = 10


class LazySequence(Sequence[Item]):
    def __init__(self, length: int, make: Callable[[int], Item], noun: str) -> None:
        self._length = length
        self._make = make
        self._noun = noun

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: SupportsIndex) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Item, ...]: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Item | tuple[Item, ...]:
        if isinstance(index, slice):
            return tuple(map(self._make, range(self._length)[index]))
        return self._make(position(index, self._length, self._noun))

    def __iter__(self) -> Iterator[Item]:
        return map(self._make, range(self._length))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LazySequence | list | tuple):
            return NotImplemented
        return len(self) == len(other) and all(map(operator.eq, self, other))

    @property
    def ndim(self) -> NoReturn:
        """pandas takes any sequence but a list or a tuple for an array, and asks for this."""
        raise AttributeError("this is not an array; for a data frame of the rules, use g.table()")

    def __reduce__(self) -> tuple[type, tuple[list[Item]]]:
        return tuple, (list(self),)

    def __repr__(self) -> str:
        shown = [repr(item) for item in self[:_MAX_SHOWN]]
        if self._length > _MAX_SHOWN:
            shown.append(f"... {self._length - _MAX_SHOWN:,} more")
        return f"[{', '.join(shown)}]"


def position(index: SupportsIndex, length: int, noun: str) -> int:
    """An index, which may count from the end, as a position from the start."""
    number = operator.index(index)
    if not -length <= number < length:
        raise IndexError(f"there is no {noun} {number}: the grammar has {length:,}")
    return number % length
