"""Where the derivation of the input uses a rule, found by climbing from the rule to the input."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t

from .buffers cimport NONE, Vector, pop, push, tick

# One place where a rule stands in a body.
cdef struct Mention:
    int32_t body
    int32_t shift  # the tokens that the body spells before it
    int32_t next   # the same rule's next mention


@cython.final
cdef class UseIndex:
    """Each rule's mentions. `lengths` has the tokens that each body expands to."""

    cdef int32_t n_rules
    cdef int32_t[::1] firsts  # per rule
    cdef object mention_memory
    cdef Mention* mentions

    def __cinit__(self, bodies, const int64_t[::1] lengths):
        cdef const int32_t[::1] symbols = bodies.symbols, offsets = bodies.offsets
        cdef int32_t[:, ::1] memory = np.empty((symbols.shape[0] + 1, 3), np.int32)
        cdef int32_t n_terminals = bodies.n_terminals, body, rule, shift, i, n_mentions = 0
        cdef Py_ssize_t work = 0
        self.n_rules = bodies.n_rules
        self.firsts = np.full(self.n_rules, NONE, np.int32)
        self.mention_memory, self.mentions = memory, <Mention*>&memory[0, 0]
        with nogil:
            for body in range(offsets.shape[0] - 2, -1, -1):
                shift = lengths[body]
                for i in range(offsets[body + 1] - 1, offsets[body] - 1, -1):
                    rule = symbols[i] - n_terminals
                    shift -= 1 if rule < 0 else lengths[rule]
                    if rule >= 0:
                        self.mentions[n_mentions] = Mention(body, shift, self.firsts[rule])
                        self.firsts[rule] = n_mentions
                        n_mentions += 1
                    tick(&work, 1)

    def locate(self, int32_t rule):
        """A (sequence, start) row for each use of the rule, in no particular order."""
        cdef Vector pending = Vector(), rows = Vector()
        cdef Mention mention
        cdef int32_t shift
        cdef Py_ssize_t work = 0
        with nogil:
            push(pending, rule)
            push(pending, 0)
            while pending.size:
                shift = pop(pending)
                mention.next = self.firsts[pop(pending)]
                while mention.next != NONE:
                    mention = self.mentions[mention.next]
                    if mention.body < self.n_rules:
                        push(pending, mention.body)
                        push(pending, mention.shift + shift)
                    else:
                        push(rows, mention.body - self.n_rules)
                        push(rows, mention.shift + shift)
                    tick(&work, 1)
        return rows.to_array().reshape(-1, 2)
