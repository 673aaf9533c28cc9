"""Parses long input in pieces, which fit the cache and can go to different threads."""

from itertools import pairwise

import numpy as np

from grammar._core import threads
from grammar._core.bodies import Bodies, Int32s, Int64s, joined, without_rules
from grammar._core.parsing import Lexicon

_RADII = 128, 1024  # tokens on either side of a cut; parses may need the second to agree
_N_EDGES = 32  # places at either end of those, from which the least spanned is taken
_MAX_TRIAL = 1 << 16  # tokens that may be read to find one cut


def cheapest_parse(lexicon: Lexicon, sequences: Bodies) -> tuple[Int32s, Int32s]:
    """What `lexicon.cheapest_parse` gives, unless rounding or `max_candidates` decide the parse."""
    n_tokens = len(sequences.symbols)
    found = {_cut_near(place, lexicon, sequences) for place in threads.even_cuts(n_tokens)}
    if not (cuts := sorted(found - {0, n_tokens})):
        return lexicon.cheapest_parse(sequences)
    # Each cut ends a sequence for now.
    places = np.searchsorted(sequences.offsets, cuts)
    divided = sequences._replace(offsets=np.insert(sequences.offsets, places, cuts))
    added = places + np.arange(len(cuts))
    pieces = [divided.between(*ends) for ends in pairwise([0, *added, divided.n_starts])]
    parses = threads.map_in_threads(lexicon.cheapest_parse, pieces)
    sizes = joined([np.zeros(1, np.int32), *(np.diff(offsets) for _, offsets in parses)])
    offsets = np.delete(np.cumsum(sizes, dtype=np.int32), added)
    return joined([symbols for symbols, _ in parses]), offsets


def _cut_near(place: int, lexicon: Lexicon, sequences: Bodies) -> int:
    """A place that is sure to be between two symbols of the parse, if only a sequence's end."""
    sequence = np.searchsorted(sequences.offsets, np.int32(place), "right")
    start, stop = sequences.offsets[sequence - 1 : sequence + 1].tolist()
    nearest_end = start if place - start < stop - place else stop
    for radius in _RADII:
        reach = radius + lexicon.max_length
        if 2 * reach > _MAX_TRIAL or abs(nearest_end - place) < reach:
            break
        if len(cuts := _sure_cuts(lexicon, sequences.symbols[place - reach : place + reach])):
            return place - reach + int(cuts[0])
    return int(nearest_end)


def _sure_cuts(lexicon: Lexicon, codes: Int32s) -> Int64s:
    """Places in a stretch of input that its best parse has, whatever comes before and after.

    Between two of its own places, a best parse is the best parse of the tokens there. So it is
    enough that the parses agree from every place where it may enter the stretch's middle to every
    place where it may leave. The middle is a longest rule away from either end.
    """
    places = np.arange(len(codes))
    begins = places + 1 - lexicon.longest_lengths(without_rules(0, [codes]))
    # A parse has a place from `earliest[i]` to `i`, since no rule spans them all.
    earliest = np.minimum.accumulate(begins[::-1])[::-1]

    def crossings(first: int) -> range:
        edge = first + int(np.argmin((places - earliest)[first : first + _N_EDGES]))
        return range(earliest[edge], edge + 1)

    entries = crossings(lexicon.max_length)
    exits = crossings(len(codes) - lexicon.max_length - _N_EDGES)
    if entries[-1] >= exits[0] or len(entries) * len(exits) * (exits[-1] - entries[0]) > _MAX_TRIAL:
        return places[:0]
    trials = [slice(start, stop) for start in entries for stop in exits]
    symbols, _ = lexicon.cheapest_parse(without_rules(0, [codes[trial] for trial in trials]))
    ends = np.concatenate([places[trial] for trial in trials])[
        np.cumsum(lexicon.lengths[symbols]) - 1
    ]
    return np.flatnonzero(np.bincount(ends) == len(trials)) + 1
