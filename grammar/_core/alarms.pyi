from .bodies import Bodies, Flags, Floats, Int64s

def find_faults(
    sequences: Bodies, costs: Floats, rarities: Floats, is_strange: Flags, noise_cost: float
) -> tuple[Floats, Floats, Int64s]: ...
