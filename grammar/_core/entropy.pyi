from .bodies import Int64s

__pyx_capi__: dict[str, object]

def description_length(counts: Int64s) -> float: ...
