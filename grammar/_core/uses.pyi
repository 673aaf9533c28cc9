from typing import Self, final

from .bodies import Bodies, Int32s, Int64s

@final
class UseIndex:
    def __new__(cls, bodies: Bodies, lengths: Int64s) -> Self: ...
    def locate(self, rule: int) -> Int32s: ...
