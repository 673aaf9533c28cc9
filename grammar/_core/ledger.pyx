"""The description length of a grammar as its rules are inlined one by one."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

from .buffers cimport Vector, pop, push, tick
from .entropy cimport min_gain, rule_gain, symbol_gain, symbols_saved


@cython.final
cdef class Ledger:
    """Keeps the symbol counts only. The bodies are read through the rules inlined so far."""

    cdef const int32_t[::1] symbols
    cdef const int32_t[::1] offsets
    cdef int32_t n_terminals
    cdef int64_t[::1] counts  # per symbol: its occurrences in all bodies
    cdef uint8_t[::1] is_kept
    cdef int64_t n_bodies
    cdef int64_t n_written  # symbols and end markers
    cdef Vector pending
    cdef Vector members           # the distinct symbols of the body last read
    cdef int64_t[::1] in_body     # per symbol: its occurrences in that body
    cdef Py_ssize_t work

    def __cinit__(self, bodies):
        cdef Py_ssize_t i
        self.symbols, self.offsets = bodies.symbols, bodies.offsets
        self.n_terminals = bodies.n_terminals
        self.counts = np.zeros(bodies.n_terminals + bodies.n_rules, np.int64)
        self.in_body = np.zeros(self.counts.shape[0], np.int64)
        self.is_kept = np.ones(bodies.n_rules, np.bool_)
        self.n_bodies = self.offsets.shape[0] - 1
        self.n_written = self.symbols.shape[0] + self.n_bodies
        self.pending, self.members = Vector(), Vector()
        with nogil:
            for i in range(self.symbols.shape[0]):
                self.counts[self.symbols[i]] += 1
                tick(&self.work, 1)

    @property
    def kept(self):
        """A flag for each rule that is not inlined."""
        return self.is_kept.base.copy()

    @property
    def uses(self):
        """How often each symbol stands in a body."""
        return self.counts.base.copy()

    @property
    def margin(self):
        """The least saving that cannot be rounding alone."""
        return min_gain(self.n_written)

    def savings(self, const int64_t[::1] rules):
        """What the description would grow by if each of these kept rules alone were inlined."""
        result = np.empty(rules.shape[0])
        cdef double[::1] saved = result
        cdef Py_ssize_t i
        with nogil:
            for i in range(rules.shape[0]):
                saved[i] = self._saving(rules[i], self._read_body(rules[i]))
        return result

    def inline(self, const int64_t[::1] rules, double limit):
        """Inline each kept rule that, when its turn comes, saves at most `limit` bits a use.

        Returns the growth of the description for each rule, and NaN for one that stays.
        """
        result = np.full(rules.shape[0], np.nan)
        cdef double[::1] growth = result
        cdef Py_ssize_t i, rule
        cdef int64_t length
        cdef double saved
        with nogil:
            for i in range(rules.shape[0]):
                rule = rules[i]
                length = self._read_body(rule)
                saved = self._saving(rule, length)
                if saved - min_gain(self.n_written) <= limit * self._uses_of(rule):
                    self._inline(rule, length)
                    growth[i] = saved
        return result

    cdef inline int64_t _uses_of(self, Py_ssize_t rule) noexcept nogil:
        return self.counts[self.n_terminals + rule]

    cdef int64_t _read_body(self, Py_ssize_t rule) except -1 nogil:
        """Tally the rule's present body in `members` and `in_body`, and return its length."""
        cdef int64_t length = 0
        cdef int32_t symbol, i
        while self.members.size:
            self.in_body[pop(self.members)] = 0
        push(self.pending, rule)
        while self.pending.size:
            rule = pop(self.pending)
            for i in range(self.offsets[rule], self.offsets[rule + 1]):
                symbol = self.symbols[i]
                if symbol >= self.n_terminals and not self.is_kept[symbol - self.n_terminals]:
                    push(self.pending, symbol - self.n_terminals)
                    continue
                if not self.in_body[symbol]:
                    push(self.members, symbol)
                self.in_body[symbol] += 1
                length += 1
            tick(&self.work, self.offsets[rule + 1] - self.offsets[rule])
        return length

    cdef double _saving(self, Py_ssize_t rule, int64_t length) noexcept nogil:
        cdef int64_t uses = self._uses_of(rule), n_in_body
        cdef int64_t n_written = self.n_written + symbols_saved(uses, length)
        cdef double saved = rule_gain(n_written, self.n_bodies - 1, uses, length)
        cdef Py_ssize_t i
        cdef int32_t symbol
        for i in range(self.members.size):
            symbol = self.members.items[i]
            n_in_body = self.in_body[symbol]
            saved += symbol_gain(self.counts[symbol] + (uses - 1) * n_in_body, uses, n_in_body)
        return saved

    cdef void _inline(self, Py_ssize_t rule, int64_t length) noexcept nogil:
        cdef int64_t uses = self._uses_of(rule)
        cdef Py_ssize_t i
        for i in range(self.members.size):
            self.counts[self.members.items[i]] += (uses - 1) * self.in_body[self.members.items[i]]
        self.counts[self.n_terminals + rule] = 0
        self.n_written += symbols_saved(uses, length)
        self.n_bodies -= 1
        self.is_kept[rule] = False
