"""Predicts each token from the contexts that end just before it.

The contexts are the states of an automaton, and a state's fallback is its next shorter context.
Their counts are blended by interpolated Kneser-Ney smoothing: a token counts in its longest
context, and in a shorter one only when it is new to the longer.
"""

import numpy as np

cimport cython
from libc.math cimport log2
from libc.stdint cimport int32_t

from .automaton cimport ROOT, Automaton, advance, edge
from .buffers cimport NONE, Vector, push, tick
from .intmap cimport IntMap, lookup

# A context passes on to shorter ones this much of each kind's count, and this much more in all.
cdef double DISCOUNT = 0.75, CONCENTRATION = 1

cdef struct Context:
    int32_t shorter  # NONE for the empty context
    int32_t total    # the sum of its followers' counts
    int32_t n_kinds  # its followers with a count above 0

# One kind of token after one context.
cdef struct Follower:
    int32_t context
    int32_t count
    int32_t shorter  # the same token after the next shorter context


@cython.final
cdef class Predictor:
    """Every sequence that it is given ends with the code `end`, which also stands for its start.

    Below the empty context, each token has the probability `base`.
    """

    cdef Automaton automaton
    cdef int32_t start
    cdef double base
    cdef object context_memory
    cdef Context* contexts
    cdef Vector follower_memory
    cdef Follower* followers
    cdef IntMap numbers  # of followers, by context and token

    def __cinit__(self, Automaton automaton not None, int32_t end, double base):
        self.automaton, self.start, self.base = automaton, advance(automaton, ROOT, end), base
        self.context_memory = np.zeros((automaton.fallback.shape[0], 3), np.int32)
        self.context_memory[:, 0] = automaton.fallback
        cdef int32_t[:, ::1] memory = self.context_memory
        self.contexts = <Context*>&memory[0, 0]
        self.contexts[ROOT].shorter = NONE
        self.follower_memory, self.numbers = Vector(), IntMap()

    def copy(self):
        """One with counts of its own, for `held_out_costs`. Neither may learn any more."""
        cdef Predictor other = Predictor(self.automaton, 0, self.base)
        cdef Py_ssize_t n = self.follower_memory.size
        other.start, other.numbers = self.start, self.numbers
        other.context_memory[:] = self.context_memory
        other.follower_memory = Vector(n + 1)
        other.follower_memory.array[:n] = self.follower_memory.array[:n]
        other.followers = <Follower*>&other.follower_memory.items[0]
        return other

    def learn(self, const int32_t[::1] codes):
        """Count the tokens of sequences laid end to end, and return where each was counted."""
        result = np.empty(codes.shape[0], np.int32)
        cdef int32_t[::1] learned = result
        cdef int32_t context = self.start
        cdef Py_ssize_t i, work = 0
        with nogil:
            for i in range(codes.shape[0]):
                learned[i] = self._follower(context, codes[i])
                self._count(learned[i], 1)
                context = advance(self.automaton, context, codes[i])
                tick(&work, 4)
        return result

    def costs(self, const int32_t[::1] codes):
        """The bits of each token of sequences laid end to end."""
        result = np.empty(codes.shape[0])
        cdef double[::1] bits = result
        cdef int32_t context = self.start
        cdef Py_ssize_t i, work = 0
        with nogil:
            for i in range(codes.shape[0]):
                bits[i] = self._cost(context, self._longest_follower(context, codes[i]))
                context = advance(self.automaton, context, codes[i])
                tick(&work, 4)
        return result

    def next_costs(self, const int32_t[::1] prefix, int32_t n_codes):
        """The bits of each code below `n_codes`, if it came after this beginning of a sequence."""
        result = np.empty(n_codes)
        cdef double[::1] bits = result
        cdef int32_t context = self.start, code
        cdef Py_ssize_t i, work = 0
        with nogil:
            for i in range(prefix.shape[0]):
                context = advance(self.automaton, context, prefix[i])
            for code in range(n_codes):
                bits[code] = self._cost(context, self._longest_follower(context, code))
                tick(&work, 4)
        return result

    def held_out_costs(self, const int32_t[::1] learned, const int32_t[::1] offsets):
        """The bits of each token that `learn` counted, with its own sequence's counts taken out.

        The counts change meanwhile, so the predictor must not be shared.
        """
        result = np.empty(learned.shape[0])
        cdef double[::1] bits = result
        cdef Py_ssize_t sequence, i, work = 0
        with nogil:
            for sequence in range(offsets.shape[0] - 1):
                for i in range(offsets[sequence], offsets[sequence + 1]):
                    self._count(learned[i], -1)
                    tick(&work, 1)
                for i in range(offsets[sequence], offsets[sequence + 1]):
                    bits[i] = self._cost(self.followers[learned[i]].context, learned[i])
                    tick(&work, 4)
                for i in range(offsets[sequence], offsets[sequence + 1]):
                    self._count(learned[i], 1)
                    tick(&work, 1)
        return result

    cdef inline int32_t _longest_follower(self, int32_t context, int32_t code) noexcept nogil:
        """The token after the longest context, from this one down, that it has ever followed."""
        cdef int32_t follower = NONE
        while context != NONE and follower == NONE:
            follower = lookup(self.numbers, edge(context, code))
            context = self.contexts[context].shorter
        return follower

    cdef int32_t _follower(self, int32_t context, int32_t code) except -1 nogil:
        """The token after this very context, added to it and to the shorter ones if it is new."""
        cdef int32_t known = self._longest_follower(context, code), first = self.numbers.size
        cdef int32_t stop = NONE if known == NONE else self.followers[known].context
        if context == stop:
            return known
        while context != stop:
            push(self.follower_memory, context)
            push(self.follower_memory, 0)
            self.numbers.add(edge(context, code), self.numbers.size)
            context = self.contexts[context].shorter
            push(self.follower_memory, known if context == stop else self.numbers.size)
        self.followers = <Follower*>&self.follower_memory.items[0]
        return first

    cdef inline void _count(self, int32_t follower, int32_t change) noexcept nogil:
        """Add 1 or -1, and the same in the shorter context if the token has come or gone."""
        cdef Follower* counted
        while follower != NONE:
            counted = &self.followers[follower]
            counted.count += change
            self.contexts[counted.context].total += change
            if counted.count != (change > 0):
                return
            self.contexts[counted.context].n_kinds += change
            follower = counted.shorter

    cdef inline double _cost(self, int32_t context, int32_t follower) noexcept nogil:
        """The bits of a token, given its longest follower from this context down."""
        cdef double probability = 0, share = 1
        while context != NONE:
            share /= self.contexts[context].total + CONCENTRATION
            if follower != NONE and self.followers[follower].context == context:
                probability += share * max(self.followers[follower].count - DISCOUNT, 0)
                follower = self.followers[follower].shorter
            share *= CONCENTRATION + DISCOUNT * self.contexts[context].n_kinds
            context = self.contexts[context].shorter
        return -log2(probability + share * self.base)
