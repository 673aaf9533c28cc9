from collections.abc import Callable, Hashable
from typing import Any, final

from numpy.typing import NDArray

from .bodies import Int32s, Int64s

@final
class IntegerNumbering:
    def number(self, values: NDArray[Any], codes: Int32s) -> Int32s: ...

def renumber(codes: Int32s, new_codes: Int32s) -> None: ...
def count_codes(codes: Int32s, n_kinds: int) -> Int64s: ...
def number_objects(
    tokens: tuple[Any, ...],
    known: dict[Hashable, int],
    distinct: list[Hashable],
    check: Callable[[Any], object],
) -> Int32s: ...
def interruptible_int(digits: str) -> int: ...
