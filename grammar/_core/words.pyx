"""Counts of tokens and of the short words from which routines grow, and a shuffle to check them by.

`codes` and the costs are as in `alignment`, but here the costs are in bits.
"""

import numpy as np

cimport cython
from libc.math cimport M_LN2, exp2, log2
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint64_t

from .buffers cimport Vector, pop, push, tick


def count_tokens(const int32_t[::1] codes):
    """For each code up to the wall's, how often it comes before a token, and before a wall."""
    cdef int32_t wall = codes[0]
    result = np.zeros((2, wall + 1), np.int64)
    cdef int64_t[:, ::1] counts = result
    cdef Py_ssize_t i, work = 0
    with nogil:
        for i in range(codes.shape[0] - 1):
            counts[<Py_ssize_t>(codes[i + 1] == wall), codes[i]] += 1
            tick(&work, 1)
    return result


def shuffled(const int32_t[::1] codes, Py_ssize_t reach, int n_sweeps):
    """Swap each token with one at most `reach` away and behind no wall, unless that makes a run."""
    result = np.array(codes)
    cdef int32_t[::1] mixed = result
    cdef Py_ssize_t first = 1, stop, low, i, j, _, work = 0
    cdef uint64_t state = 0  # of Knuth's generator, which no release of NumPy can change
    with nogil:
        for stop in range(1, codes.shape[0]):
            if codes[stop] != codes[0]:
                continue
            for _ in range(n_sweeps):
                for i in range(first, stop):
                    state = state * 6364136223846793005ULL + 1442695040888963407ULL
                    low = max(first, i - reach)
                    j = low + ((state >> 32) * <uint64_t>(min(stop, i + reach + 1) - low) >> 32)
                    mixed[i], mixed[j] = mixed[j], mixed[i]
                    if is_in_run(&mixed[i]) or is_in_run(&mixed[j]):
                        mixed[i], mixed[j] = mixed[j], mixed[i]
                    tick(&work, 1)
            first = stop + 1
    return result


cdef inline bint is_in_run(const int32_t* code) noexcept nogil:
    return code[0] == (code - 1)[0] or code[0] == code[1]


def frequent_words(
    const int32_t[::1] codes,
    positions,
    const double[::1] after,
    const double[::1] own,
    int64_t n_tokens,
    int min_count,
    int min_length,
    int max_length,
):
    """The words with evidence against chance: the bits of a Poisson tail, less the word's own.

    Such a word is made longer only while chance would still make it once. `positions` are all the
    places of the tokens that may begin one, and are reordered. Returns a row of (first, count,
    length) for each word, and its evidence. The word begins at `positions[first:first + count]`.
    """
    cdef Trie trie = Trie()
    cdef int32_t wall = codes[0]
    trie.codes, trie.after, trie.own, trie.wall = codes, after, own, wall
    trie.min_count, trie.min_length, trie.max_length = min_count, min_length, max_length
    trie.positions = positions
    trie.nexts, trie.spare = np.empty((2, len(positions)), np.int32)
    trie.tallies = np.zeros(wall + 1, np.int32)
    trie.branches, trie.rows, trie.evidence = Vector(), Vector(), Vector()
    trie.place_bits = log2(max(n_tokens, 1))
    if len(positions):
        with nogil:
            trie.branch(0, trie.positions.shape[0], 0, wall, 0)
    return trie.rows.to_array().reshape(-1, 3), trie.evidence.to_array()


@cython.final
@cython.internal
cdef class Trie:
    """Walks the trie of all words, by sorting their positions one token at a time."""

    cdef const int32_t[::1] codes
    cdef const double[::1] after, own
    cdef int32_t[::1] positions, nexts, spare, tallies
    cdef Vector branches, rows, evidence
    cdef int32_t wall, min_count, min_length, max_length
    cdef double place_bits
    cdef Py_ssize_t work

    cdef int branch(
        self, int32_t first, int32_t stop, int32_t length, int32_t last, double bits
    ) except -1 nogil:
        """Visit all that follows one word, which costs `bits` and ends with `last`."""
        cdef Py_ssize_t base = self.branches.size
        cdef int32_t code, count
        cdef double longer_bits, excess, evidence
        cdef bint is_seed
        self.sort(first, stop, length)
        while self.branches.size > base:
            count = pop(self.branches)
            code = pop(self.branches)
            stop -= count
            if code == self.wall or count < self.min_count:
                continue
            longer_bits = bits + self.after[last] + self.own[code]
            excess = log2(count) + longer_bits - self.place_bits
            evidence = count * (excess + (exp2(-excess) - 1) / M_LN2) - longer_bits
            is_seed = length + 1 >= self.min_length and excess > 0 and evidence >= 1
            if is_seed:
                push(self.evidence, <int32_t>min(evidence, INT32_MAX))
                push(self.rows, stop)
                push(self.rows, count)
                push(self.rows, length + 1)
            if length + 1 < self.max_length and not (is_seed and longer_bits > self.place_bits):
                self.branch(stop, stop + count, length + 1, code, longer_bits)
        return 0

    cdef int sort(self, int32_t first, int32_t stop, int32_t length) except -1 nogil:
        """Group some positions by the token `length` later, and push each token and its count."""
        cdef const int32_t* later = &self.codes[length]
        cdef int32_t* positions = &self.positions[0]
        cdef int32_t* nexts = &self.nexts[0]
        cdef int32_t* spare = &self.spare[0]
        cdef int32_t* tallies = &self.tallies[0]
        cdef Py_ssize_t i, base = self.branches.size
        cdef int32_t code, at = first
        for i in range(first, stop):
            spare[i] = positions[i]
            nexts[i] = later[positions[i]]
        for i in range(first, stop):
            if not tallies[nexts[i]]:
                push(self.branches, nexts[i])
                push(self.branches, 0)
            tallies[nexts[i]] += 1
        for i in range(base, self.branches.size, 2):
            code = self.branches.items[i]
            self.branches.items[i + 1] = tallies[code]
            tallies[code] = at
            at += self.branches.items[i + 1]
        for i in range(first, stop):
            at = tallies[nexts[i]]
            tallies[nexts[i]], positions[at] = at + 1, spare[i]
        for i in range(base, self.branches.size, 2):
            tallies[self.branches.items[i]] = 0
        return tick(&self.work, stop - first)
