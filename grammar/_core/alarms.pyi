from .bodies import Bodies, Flags, Floats, Int64s

def worst_stretches(
    sequences: Bodies, costs: Floats, rarities: Floats, is_strange: Flags, noise_cost: float
) -> tuple[Floats, Int64s]: ...
