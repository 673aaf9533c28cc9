"""The counts from which a first-order Markov chain says how often to expect each pattern."""

import numpy as np

from libc.stdint cimport int32_t, int64_t

from .automaton cimport edge
from .buffers cimport NONE, Vector, push, tick
from .intmap cimport IntMap, lookup


def count_pairs(const int32_t[::1] lefts, const int32_t[::1] rights, sequences):
    """For each `i`, how often `rights[i]` directly follows `lefts[i]` within a sequence."""
    cdef const int32_t[::1] codes = sequences.symbols, offsets = sequences.offsets
    cdef IntMap numbers = IntMap()
    cdef Vector counts = Vector()
    result = np.empty(lefts.shape[0], np.int32)
    cdef int32_t[::1] pairs = result
    cdef Py_ssize_t sequence, i, work = 0
    cdef int32_t pair
    with nogil:
        for i in range(lefts.shape[0]):
            pairs[i] = lookup(numbers, edge(lefts[i], rights[i]))
            if pairs[i] == NONE:
                pairs[i] = counts.size
                numbers.add(edge(lefts[i], rights[i]), counts.size)
                push(counts, 0)
            tick(&work, 1)
        for sequence in range(offsets.shape[0] - 1):
            for i in range(offsets[sequence] + 1, offsets[sequence + 1]):
                pair = lookup(numbers, edge(codes[i - 1], codes[i]))
                if pair != NONE:
                    counts.items[pair] += 1
                tick(&work, 1)
    return counts.to_array()[result]


def count_places(patterns, sequences):
    """For each pattern, how often its first token stands with room for the rest behind it."""
    cdef const int32_t[::1] codes = sequences.symbols, offsets = sequences.offsets
    firsts = patterns.symbols[patterns.offsets[:patterns.n_starts]]
    lengths = np.diff(patterns.offsets)
    # Each token has a histogram of its room, which goes up to the longest pattern that it begins.
    longest = np.zeros(sequences.n_terminals, np.int64)
    np.maximum.at(longest, firsts, lengths)
    ends = np.cumsum(longest + 1)
    starts = ends - longest - 1
    tallies = np.zeros(np.sum(longest + 1), np.int64)
    cdef const int64_t[::1] most_room = longest, first_bin = starts
    cdef int64_t[::1] bins = tallies
    cdef Py_ssize_t sequence, i, work = 0
    with nogil:
        for sequence in range(offsets.shape[0] - 1):
            for i in range(offsets[sequence], offsets[sequence + 1]):
                bins[first_bin[codes[i]] + min(offsets[sequence + 1] - i, most_room[codes[i]])] += 1
                tick(&work, 1)
    totals = np.cumsum(tallies)
    return totals[ends[firsts] - 1] - totals[starts[firsts] + lengths - 1]
