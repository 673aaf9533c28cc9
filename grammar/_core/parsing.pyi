from .automaton import Automaton
from .bodies import Bodies, Floats, Int32s

def cheapest_parse(
    rules: Automaton, sequences: Bodies, costs: Floats, are_the_rules: bool, max_candidates: int
) -> tuple[Int32s, Int32s]: ...
