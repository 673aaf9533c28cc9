from collections.abc import Callable, Hashable
from typing import Any

from .bodies import Int32s, Int64s

def number_integers(values: Int64s, codes: Int32s) -> Int32s: ...
def number_objects(
    tokens: tuple[Any, ...], known: dict[Hashable, int], admit: Callable[[Any], int]
) -> Int32s: ...
