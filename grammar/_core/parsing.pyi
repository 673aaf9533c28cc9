from typing import Self, final

from .automaton import Automaton
from .bodies import Bodies, Floats, Int32s

@final
class Lexicon:
    def __new__(cls, rules: Automaton, costs: Floats, max_candidates: int) -> Self: ...
    def cheapest_parse(
        self, sequences: Bodies, are_the_rules: bool = ...
    ) -> tuple[Int32s, Int32s]: ...
