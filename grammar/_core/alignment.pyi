from typing import final

from .bodies import Int32s

MAX_STEPS: int
MISSING: int
EXTRA: int
SWAPPED: int

@final
class Aligner:
    def __new__(cls, after: Int32s, own: Int32s, match: int, slip: int) -> Aligner: ...
    def copy(self) -> Aligner: ...
    def align(self, codes: Int32s, steps: Int32s, entry: int) -> tuple[Int32s, Int32s, int]: ...

def find_slips(codes: Int32s, steps: Int32s, starts: Int32s, stops: Int32s) -> Int32s: ...
