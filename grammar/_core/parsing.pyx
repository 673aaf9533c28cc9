"""The cheapest way to write sequences with a given set of rules.

Three passes share one array with an entry for each token. It holds first the longest rule that
ends at the token, then the last symbol of the best parse up to there, and last the result.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from .automaton cimport Automaton
from .buffers cimport NONE, tick

cdef enum:
    # Matches tried between two tests for the end of their chain. That test is hard for the
    # processor to predict, so trying a few too many costs less.
    STRIDE = 4

cdef struct Match:
    double cost
    int32_t length
    int32_t shorter  # the next rule that ends at the same token


@cython.final
cdef class Lexicon:
    """Rules with their costs. `costs` has an entry for each terminal, then one for each rule.

    At each position only the `max_candidates` longest matches are tried, in whole strides.
    """

    cdef Automaton rules
    cdef const double[::1] costs
    cdef int32_t n_terminals
    cdef Py_ssize_t max_candidates
    cdef int32_t max_length
    cdef object match_memory
    cdef Match* matches  # by rule; NONE is one too, which never wins and ends every chain

    def __cinit__(self, Automaton rules not None, const double[::1] costs, max_candidates):
        cdef Py_ssize_t n_rules = rules.lengths.shape[0], rule
        cdef double[:, ::1] memory = np.empty((1 + n_rules, 2))
        self.rules, self.costs, self.max_candidates = rules, costs, max_candidates
        self.n_terminals = costs.shape[0] - n_rules
        self.match_memory, self.matches = memory, <Match*>&memory[0, 0] + 1
        self.matches[NONE] = Match(INFINITY, 0, NONE)
        for rule in range(n_rules):
            self.matches[rule] = Match(
                costs[self.n_terminals + rule], rules.lengths[rule], rules.shorter[rule]
            )
            self.max_length = max(self.max_length, rules.lengths[rule])

    def cheapest_parse(self, sequences, bint are_the_rules=False):
        """Parse each sequence at least cost, and return the symbols and offsets of the bodies.

        If the sequences `are_the_rules`, their own expansions, no one rule may span a whole one.
        """
        entries = self.rules.longest_matches(sequences)
        if are_the_rules:
            lasts = sequences.offsets[1:] - 1
            entries[lasts] = np.asarray(self.rules.shorter)[entries[lasts]]
        self._choose(sequences.symbols, sequences.offsets, entries)
        offsets = self._trace_back(sequences.offsets, entries)
        return entries[offsets[0]:].copy(), offsets - offsets[0]

    cdef int _choose(
        self, const int32_t[::1] codes, const int32_t[::1] offsets, int32_t[::1] entries
    ) except -1:
        # The costs of the best parses of the latest prefixes, in a ring that stays in the cache.
        cdef Py_ssize_t reach = min(self.max_length, codes.shape[0])
        cdef Py_ssize_t ring = (1LL << int(reach).bit_length()) - 1
        cdef double[::1] least = np.zeros(ring + 1)
        cdef const double[::1] costs = self.costs
        cdef const Match* matches = self.matches
        cdef Py_ssize_t sequence, i, n_tried, work = 0, max_candidates = self.max_candidates
        cdef int32_t rule, choice, n_terminals = self.n_terminals
        cdef double cost, best, so_far
        with nogil:
            for sequence in range(offsets.shape[0] - 1):
                so_far = 0
                for i in range(offsets[sequence], offsets[sequence + 1]):
                    least[i & ring] = so_far
                    rule, choice, best, n_tried = entries[i], NONE, INFINITY, 0
                    while True:
                        for _ in range(STRIDE):
                            cost = least[(i + 1 - matches[rule].length) & ring] + matches[rule].cost
                            choice = either(cost < best, rule, choice)
                            best = min(cost, best)
                            rule = matches[rule].shorter
                        n_tried += STRIDE
                        if rule == NONE or n_tried >= max_candidates:
                            break
                    cost = so_far + costs[codes[i]]
                    entries[i] = either(best < cost, n_terminals + choice, codes[i])
                    so_far = min(cost, best)
                    tick(&work, n_tried)
        return 0

    cdef object _trace_back(self, const int32_t[::1] offsets, int32_t[::1] entries):
        """Gather the parses at the end of `entries`, and return their offsets in it."""
        result = np.empty(offsets.shape[0], np.int32)
        cdef int32_t[::1] new_offsets = result
        cdef Py_ssize_t stop = entries.shape[0], first = stop, sequence, work = 0
        cdef int32_t symbol, rule
        with nogil:
            for sequence in range(offsets.shape[0] - 1, -1, -1):
                while stop > offsets[sequence]:
                    symbol = entries[stop - 1]
                    first -= 1
                    entries[first] = symbol
                    rule = max(symbol - self.n_terminals, NONE)
                    stop -= max(self.matches[rule].length, 1)
                    tick(&work, 1)
                new_offsets[sequence] = first
        return result


cdef inline int32_t either(bint condition, int32_t if_so, int32_t if_not) noexcept nogil:
    """A choice by arithmetic, since compilers turn `if` into a jump that is often mispredicted."""
    return if_not ^ ((if_so ^ if_not) & -<int32_t>condition)
