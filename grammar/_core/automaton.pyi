from typing import Self

from typing_extensions import disjoint_base

from .bodies import Bodies, Int32s

@disjoint_base
class Automaton:
    def __new__(cls, patterns: Bodies) -> Self: ...
    def longest_matches(self, sequences: Bodies) -> Int32s: ...
