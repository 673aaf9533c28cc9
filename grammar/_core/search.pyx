"""Where patterns occur in sequences, however a grammar parsed them."""

import numpy as np

from libc.stdint cimport int32_t, int64_t

from .automaton cimport ROOT, Automaton, advance
from .buffers cimport NONE, Vector, push, tick


def count_support(Automaton automaton not None, sequences):
    """For each pattern, the number of sequences that contain it."""
    cdef const int32_t[::1] codes = sequences.symbols, offsets = sequences.offsets
    cdef Py_ssize_t n_patterns = automaton.lengths.shape[0]
    result = np.zeros(n_patterns, np.int64)
    cdef int64_t[::1] support = result
    cdef int32_t[::1] last_seen_in = np.full(n_patterns, NONE, np.int32)
    cdef Py_ssize_t sequence, i, work = 0
    cdef int32_t state, pattern
    with nogil:
        for sequence in range(offsets.shape[0] - 1):
            state = ROOT
            for i in range(offsets[sequence], offsets[sequence + 1]):
                state = advance(automaton, state, codes[i])
                pattern = automaton.longest[state]
                # A pattern already seen in this sequence had its suffixes counted then.
                while pattern != NONE and last_seen_in[pattern] != sequence:
                    last_seen_in[pattern] = sequence
                    support[pattern] += 1
                    pattern = automaton.shorter[pattern]
                tick(&work, 1)
        for i in range(n_patterns):  # equal patterns share the first one's count
            support[i] = support[automaton.longest[automaton.end_states[i]]]
    return result


def locate_matches(Automaton automaton not None, sequences):
    """A (sequence, start) row for the longest match that ends at each position, in order."""
    cdef const int32_t[::1] codes = sequences.symbols, offsets = sequences.offsets
    cdef Vector rows = Vector()
    cdef Py_ssize_t sequence, i, work = 0
    cdef int32_t state, pattern
    with nogil:
        for sequence in range(offsets.shape[0] - 1):
            state = ROOT
            for i in range(offsets[sequence], offsets[sequence + 1]):
                state = advance(automaton, state, codes[i])
                pattern = automaton.longest[state]
                if pattern != NONE:
                    push(rows, sequence)
                    push(rows, i + 1 - offsets[sequence] - automaton.lengths[pattern])
                tick(&work, 1)
    return rows.to_array().reshape(-1, 2)
