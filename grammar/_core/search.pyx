"""Where patterns occur in sequences, however a grammar parsed them."""

import numpy as np

from libc.stdint cimport int32_t, int64_t

from .automaton cimport ROOT, Automaton, advance
from .buffers cimport NONE, Vector, push, tick

cdef enum:
    MAX_COUNTED = 64  # matches that `count_apart` counts at one position; long runs have many


def count_support(
    Automaton automaton not None, sequences, const int32_t[::1] groups=None, Py_ssize_t n_groups=1
):
    """The number of sequences that contain each pattern, with shape (n_groups, patterns).

    `groups` has each sequence's group. Without it there is one.
    """
    cdef const int32_t[::1] codes = sequences.symbols, offsets = sequences.offsets
    cdef Py_ssize_t n_patterns = automaton.lengths.shape[0]
    result = np.zeros((n_groups, n_patterns), np.int64)
    cdef int64_t[:, ::1] support = result
    cdef int32_t[::1] last_seen_in = np.full(n_patterns, NONE, np.int32)
    cdef Py_ssize_t sequence, i, work = 0
    cdef int32_t state, pattern, group
    with nogil:
        for sequence in range(offsets.shape[0] - 1):
            state, group = ROOT, 0 if groups is None else groups[sequence]
            for i in range(offsets[sequence], offsets[sequence + 1]):
                state = advance(automaton, state, codes[i])
                pattern = automaton.longest[state]
                # A pattern already seen in this sequence had its suffixes counted then.
                while pattern != NONE and last_seen_in[pattern] != sequence:
                    last_seen_in[pattern] = sequence
                    support[group, pattern] += 1
                    pattern = automaton.shorter[pattern]
                tick(&work, 1)
    return result.take(first_equals(automaton), axis=1)


def count_apart(Automaton automaton not None, sequences):
    """For each pattern, its occurrences without overlap, taken from the left.

    Only the MAX_COUNTED longest matches at a position count, so a count can be too low.
    """
    cdef const int32_t[::1] codes = sequences.symbols, offsets = sequences.offsets
    result = np.zeros(automaton.lengths.shape[0], np.int64)
    cdef int64_t[::1] counts = result
    cdef int32_t[::1] free_from = np.zeros(automaton.lengths.shape[0], np.int32)
    cdef Py_ssize_t sequence, stop, n_counted, work = 0
    cdef int32_t state, pattern
    with nogil:
        for sequence in range(offsets.shape[0] - 1):
            state = ROOT
            for stop in range(offsets[sequence] + 1, offsets[sequence + 1] + 1):
                state = advance(automaton, state, codes[stop - 1])
                pattern, n_counted = automaton.longest[state], 0
                while pattern != NONE and n_counted < MAX_COUNTED:
                    if stop - automaton.lengths[pattern] >= free_from[pattern]:
                        free_from[pattern] = stop
                        counts[pattern] += 1
                    pattern = automaton.shorter[pattern]
                    n_counted += 1
                tick(&work, 1 + n_counted)
    return result[first_equals(automaton)]


def first_equals(Automaton automaton not None):
    """For each pattern, the first that equals it: the one that the automaton reports."""
    return np.asarray(automaton.longest)[np.asarray(automaton.end_states)]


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
