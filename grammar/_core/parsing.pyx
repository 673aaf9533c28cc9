"""The cheapest way to write sequences with a given set of rules.

Three passes find the longest rule that ends at each token, the least cost of each prefix, and from
the end backwards, the symbols that give that cost.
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

# A rule and the next shorter ones that end with it, side by side so that none waits for another.
cdef struct Matches:
    double costs[STRIDE]
    int32_t starts[STRIDE]  # from their end, so negative
    int32_t further         # the rule after those


@cython.final
cdef class Lexicon:
    """Rules with their costs. `costs` has an entry for each terminal, then one for each rule.

    At each position only the `max_candidates` longest matches are tried, in whole strides.
    """

    cdef Automaton rules
    cdef const double[::1] costs
    cdef int32_t n_terminals
    cdef Py_ssize_t max_candidates
    cdef readonly int32_t max_length
    cdef readonly object lengths  # by symbol
    cdef object match_memory
    cdef Matches* matches  # by rule; NONE is one too, which never wins and ends every chain

    def __cinit__(self, Automaton rules not None, const double[::1] costs, max_candidates):
        cdef Py_ssize_t n_rules = rules.lengths.shape[0], rule, k
        cdef double[:, ::1] memory = np.empty((1 + n_rules, sizeof(Matches) // sizeof(double)))
        cdef int32_t match
        self.rules, self.costs, self.max_candidates = rules, costs, max_candidates
        self.n_terminals = costs.shape[0] - n_rules
        self.match_memory, self.matches = memory, <Matches*>&memory[0, 0] + 1
        for rule in range(NONE, n_rules):
            match = rule
            for k in range(STRIDE):
                self.matches[rule].costs[k], self.matches[rule].starts[k] = INFINITY, 0
                if match != NONE:
                    self.matches[rule].costs[k] = costs[self.n_terminals + match]
                    self.matches[rule].starts[k] = -rules.lengths[match]
                    self.max_length = max(self.max_length, rules.lengths[match])
                    match = rules.shorter[match]
            self.matches[rule].further = match
        self.lengths = np.append(np.ones(self.n_terminals, np.int32), rules.lengths)

    def cheapest_parse(self, sequences, bint are_the_rules=False):
        """Parse each sequence at least cost, and return the symbols and offsets of the bodies.

        If the sequences `are_the_rules`, their own expansions, no one rule may span a whole one.
        """
        entries = self.rules.longest_matches(sequences)
        if are_the_rules:
            lasts = sequences.offsets[1:] - 1
            entries[lasts] = np.asarray(self.rules.shorter)[entries[lasts]]
        least = self._least_costs(sequences.symbols, sequences.offsets, entries)
        offsets = self._trace_back(sequences.symbols, sequences.offsets, least, entries)
        return entries[offsets[0]:].copy(), offsets - offsets[0]

    def longest_lengths(self, sequences):
        """For each token, the length of the longest symbol that ends there."""
        rules = self.rules.longest_matches(sequences)
        return np.where(rules == NONE, 1, self.lengths[self.n_terminals + rules])

    cdef object _least_costs(
        self, const int32_t[::1] codes, const int32_t[::1] offsets, const int32_t[::1] longest
    ):
        """The least cost of each prefix of each sequence, the empty one included."""
        result = np.empty(codes.shape[0] + offsets.shape[0])
        cdef double[::1] memory = result
        cdef double* least = &memory[0]
        cdef const double[::1] costs = self.costs
        cdef const Matches* matches = self.matches
        cdef const Matches* tried
        cdef Py_ssize_t sequence, i, n_tried, work = 0, max_candidates = self.max_candidates
        cdef double best, so_far
        with nogil:
            for sequence in range(offsets.shape[0] - 1):
                least[0] = so_far = 0
                least += 1
                for i in range(offsets[sequence], offsets[sequence + 1]):
                    least[0] = 0  # for NONE, which would wait for the last token to read its cost
                    tried, n_tried = &matches[longest[i]], STRIDE
                    best = cheapest(tried, least)
                    while tried.further != NONE and n_tried < max_candidates:
                        tried = &matches[tried.further]
                        best = min(cheapest(tried, least), best)
                        n_tried += STRIDE
                    least[0] = so_far = min(so_far + costs[codes[i]], best)
                    least += 1
                    tick(&work, n_tried)
        return result

    cdef object _trace_back(
        self,
        const int32_t[::1] codes,
        const int32_t[::1] offsets,
        const double[::1] memory,
        int32_t[::1] entries,
    ):
        """Gather the parses at the end of `entries`, and return their offsets in it.

        Of the symbols that give the least cost, a token comes first, and then the longest rule.
        """
        result = np.empty(offsets.shape[0], np.int32)
        cdef int32_t[::1] new_offsets = result
        cdef const double[::1] costs = self.costs
        cdef const Matches* matches = self.matches
        cdef const int32_t[::1] shorter = self.rules.shorter
        cdef const double* least
        cdef Py_ssize_t stop = entries.shape[0], first = stop, sequence, rule, work = 0
        with nogil:
            for sequence in range(offsets.shape[0] - 1, -1, -1):
                while stop > offsets[sequence]:
                    least, rule = &memory[stop + sequence], entries[stop - 1]
                    if (least - 1)[0] + costs[codes[stop - 1]] == least[0]:
                        rule = NONE
                    while rule != NONE and cost_with(&matches[rule], 0, least) != least[0]:
                        rule = shorter[rule]
                    first -= 1
                    entries[first] = codes[stop - 1] if rule == NONE else self.n_terminals + rule
                    stop -= max(-matches[rule].starts[0], 1)
                    tick(&work, 1)
                new_offsets[sequence] = first
        return result


cdef inline double cost_with(const Matches* matches, int k, const double* least) noexcept nogil:
    """The cost of the prefix at `least`, if its parse ends with match `k`."""
    return least[matches.starts[k]] + matches.costs[k]


cdef inline double cheapest(const Matches* matches, const double* least) noexcept nogil:
    cdef double best = cost_with(matches, 0, least)
    cdef int k
    for k in range(1, STRIDE):
        best = min(cost_with(matches, k, least), best)
    return best
