"""The input as routines see it: a code for each run of one token, and walls between sequences."""

import numpy as np

from grammar._core.bodies import Bodies, Int32s, Int64s

_GOLDEN = (5**0.5 - 1) / 2


class Runs:
    """`codes` begins and ends with a wall, which is the first code that no token has."""

    def __init__(self, sequences: Bodies) -> None:
        walled = np.insert(sequences.symbols, sequences.offsets, sequences.n_terminals)
        self._walls = sequences.offsets + np.arange(len(sequences.offsets), dtype=np.int32)
        self._places = np.flatnonzero(np.append(True, walled[1:] != walled[:-1])).astype(np.int32)
        self.codes: Int32s = walled[self._places]

    def spans(self, starts: Int32s, stops: Int32s) -> Int64s:
        """Stretches of `codes` as rows of (sequence, start, stop) in the input."""
        starts, stops = self._places[starts], self._places[stops]
        sequences = np.searchsorted(self._walls, starts) - 1
        firsts = self._walls[sequences] + 1
        return np.column_stack([sequences, starts - firsts, stops - firsts])


def each_position(starts: Int32s, stops: Int32s) -> Int32s:
    """The positions in some stretches, one stretch after another."""
    lengths = stops - starts
    before = np.cumsum(lengths, dtype=np.int32) - lengths
    return np.repeat(starts - before, lengths) + np.arange(lengths.sum(), dtype=np.int32)


def sample(codes: Int32s, starts: Int32s, stops: Int32s, n: int, margin: int) -> tuple[Int32s, int]:
    """The codes in and around `n` of some sorted stretches, and how many stretches those hold."""
    chosen = np.arange(min(len(starts), n))
    if n < len(starts):  # steps of the golden ratio are even, and fall in with no period
        chosen = np.sort(chosen * _GOLDEN % 1 * len(starts)).astype(np.int64)
    firsts = np.maximum(starts[chosen] - margin, 0)
    lasts = np.minimum(stops[chosen] + margin, len(codes) - 1)
    is_apart = firsts[1:] > lasts[:-1]
    firsts, lasts = firsts[np.append(True, is_apart)], lasts[np.append(is_apart, True)]
    sampled = codes[each_position(firsts, lasts + 1)]
    sampled[0] = sampled[np.cumsum(lasts + 1 - firsts) - 1] = codes[0]
    n_held = np.searchsorted(stops, lasts, "right") - np.searchsorted(starts, firsts)
    return sampled, int(n_held.sum())
