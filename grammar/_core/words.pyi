from .bodies import Floats, Int32s, Int64s

def count_tokens(codes: Int32s) -> Int64s: ...
def shuffled(codes: Int32s, reach: int, n_sweeps: int) -> Int32s: ...
def frequent_words(
    codes: Int32s,
    positions: Int32s,
    after: Floats,
    own: Floats,
    n_tokens: int,
    min_count: int,
    min_length: int,
    max_length: int,
) -> tuple[Int32s, Int32s]: ...
