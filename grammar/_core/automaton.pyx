"""An Aho-Corasick automaton, which finds every match of many patterns in one pass."""

import numpy as np

from .buffers cimport push, tick

cdef enum:
    MAX_DENSE_MOVES = 1 << 22


cdef class Automaton:
    """Matches the start bodies of `patterns`, a grammar without rules. None may be empty.

    Of two equal patterns, only the first is reported.
    """

    def __cinit__(self, patterns):
        cdef const int32_t[::1] codes = patterns.symbols, offsets = patterns.offsets
        cdef Py_ssize_t n_patterns = offsets.shape[0] - 1, n_open = n_patterns
        cdef int32_t[::1] unfinished = np.arange(n_patterns, dtype=np.int32)
        cdef Vector parents = Vector(), labels = Vector()
        cdef Py_ssize_t depth = 0, i, n_kept, work = 0
        cdef int32_t pattern, state, code, child
        self.n_terminals = patterns.n_terminals
        self.edges = IntMap()
        self.lengths = np.diff(patterns.offsets)
        self.end_states = np.zeros(n_patterns, np.int32)
        with nogil:
            push(parents, ROOT)
            push(labels, NONE)
            # One level at a time, so that a state's number is above those of its suffixes.
            while n_open:
                n_kept = 0
                for i in range(n_open):
                    pattern = unfinished[i]
                    state, code = self.end_states[pattern], codes[offsets[pattern] + depth]
                    child = lookup(self.edges, edge(state, code))
                    if child == NONE:
                        child = parents.size
                        self.edges.add(edge(state, code), child)
                        push(parents, state)
                        push(labels, code)
                    self.end_states[pattern] = child
                    unfinished[n_kept] = pattern
                    n_kept += self.lengths[pattern] > depth + 1
                    tick(&work, 1)
                n_open = n_kept
                depth += 1
        self._link_states(parents, labels)

    cdef int _link_states(self, Vector parents, Vector labels) except -1:
        cdef Py_ssize_t n_states = parents.size, width = self.n_terminals
        cdef Py_ssize_t state, pattern, code, work = 0
        cdef int32_t parent, suffix
        self.fallback = np.zeros(n_states, np.int32)
        self.n_matches = np.zeros(n_states, np.int32)
        self.longest = np.full(n_states, NONE, np.int32)
        self.shorter = np.full(self.lengths.shape[0], NONE, np.int32)
        self.is_dense = n_states * width <= MAX_DENSE_MOVES
        self.dense = np.zeros(n_states * width if self.is_dense else 0, np.int32)
        with nogil:
            for pattern in range(self.lengths.shape[0] - 1, -1, -1):
                self.longest[self.end_states[pattern]] = pattern
            if self.is_dense:
                for state in range(1, n_states):
                    self.dense[parents.items[state] * width + labels.items[state]] = state
            for state in range(1, n_states):
                parent, suffix = parents.items[state], ROOT
                if parent != ROOT:
                    suffix = advance(self, self.fallback[parent], labels.items[state])
                self.fallback[state] = suffix
                self.n_matches[state] = self.n_matches[suffix]
                if self.longest[state] == NONE:
                    self.longest[state] = self.longest[suffix]
                else:
                    self.shorter[self.longest[state]] = self.longest[suffix]
                    self.n_matches[state] += 1
                if self.is_dense:
                    for code in range(width):
                        if self.dense[state * width + code] == ROOT:
                            self.dense[state * width + code] = self.dense[suffix * width + code]
                tick(&work, 1)
        return 0
