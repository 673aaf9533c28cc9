from .bodies import Floats, Int64s

def upper_tails(
    inside: Int64s, outside: Int64s, n_inside: Int64s, n_outside: Int64s, odds: Floats
) -> Floats: ...
