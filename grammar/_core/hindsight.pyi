from .automaton import Automaton
from .bodies import Flags, Floats, Int32s, Int64s

def match_rows(
    action_set: Automaton,
    steps: Int32s,
    rewards: Floats,
    terminated: Flags,
    ended: Flags,
    gamma: float,
) -> tuple[Int64s, Int64s, Int64s, Floats, Floats]: ...
