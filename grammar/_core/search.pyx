"""Where patterns occur in sequences, however a grammar parsed them."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t

from .automaton cimport ROOT, Automaton, advance
from .buffers cimport NONE, Vector, pop, push, tick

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


@cython.final
cdef class MatchIndex:
    """Every match of every pattern, in linked lists.

    A token is listed under the longest pattern that ends at it, and a pattern under its longest
    suffix among the others. So a pattern ends at its own tokens and at those of all under it.
    """

    cdef Automaton automaton
    cdef object offsets
    cdef int32_t[::1] first_token, next_token
    cdef int32_t[::1] first_longer, next_longer

    def __cinit__(self, Automaton automaton not None, sequences):
        n_patterns = automaton.lengths.shape[0]
        self.automaton, self.offsets = automaton, sequences.offsets
        self.next_token = automaton.longest_matches(sequences)
        self.next_longer = np.array(automaton.shorter)
        self.first_token = link_by_owner(self.next_token, n_patterns)
        self.first_longer = link_by_owner(self.next_longer, n_patterns)

    def locate(self, int32_t pattern):
        """A (sequence, start) row for each match of the pattern, in no particular order."""
        cdef Vector pending = Vector(), starts = Vector()
        cdef int32_t length = self.automaton.lengths[pattern], member
        cdef Py_ssize_t work = 0
        with nogil:
            push(pending, self.automaton.longest[self.automaton.end_states[pattern]])
            while pending.size:
                pattern = pop(pending)
                member = self.first_token[pattern]
                while member != NONE:
                    push(starts, member + 1 - length)
                    member = self.next_token[member]
                    tick(&work, 1)
                member = self.first_longer[pattern]
                while member != NONE:
                    push(pending, member)
                    member = self.next_longer[member]
        places = starts.to_array()
        sequences = (np.searchsorted(self.offsets, places, "right") - 1).astype(np.int32)
        return np.column_stack([sequences, places - self.offsets[sequences]])


cdef object link_by_owner(int32_t[::1] members, Py_ssize_t n_owners):
    """Replace each member's owner, if any, by that owner's next member, and return their firsts."""
    result = np.full(n_owners, NONE, np.int32)
    cdef int32_t[::1] firsts = result
    cdef Py_ssize_t member, work = 0
    cdef int32_t owner
    with nogil:
        for member in range(members.shape[0] - 1, -1, -1):
            owner = members[member]
            if owner != NONE:
                members[member] = firsts[owner]
                firsts[owner] = member
            tick(&work, 1)
    return result
