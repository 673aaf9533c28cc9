"""An Aho-Corasick automaton, which finds every match of many patterns in one pass."""

import numpy as np

from .buffers cimport push, tick

cdef enum:
    MAX_DENSE_MOVES = 1 << 23
    # Each move needs the one before it, and often misses the cache. So this many parts of the
    # input are walked side by side, and the processor waits for all their moves at once.
    N_LANES = 16
    LINE = 16  # codes in a line of the cache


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

    def longest_matches(self, sequences):
        """For each token, the longest pattern that ends there, or NONE."""
        cdef const int32_t[::1] codes = sequences.symbols, offsets = sequences.offsets
        result = np.empty(codes.shape[0], np.int32)
        cdef int32_t[::1] states = result
        cdef const int32_t[::1] longest = self.longest
        cdef int32_t state
        cdef Py_ssize_t n_codes = codes.shape[0], width = n_codes // N_LANES
        cdef Py_ssize_t lane, sequence, start, i, work = 0
        if width > 32 * LINE:  # lanes a power of two apart would compete for one set of the cache
            width -= (width + LINE) % (2 * LINE)
        with nogil:
            if width:
                walk_in_lanes(self, &codes[0], &states[0], width)
            states[N_LANES * width:] = NONE
            # Each lane began at the root, which only a sequence should do.
            for lane in range(1, N_LANES + 1):
                start = lane * width
                state = states[start - 1] if start else ROOT
                walk_again(self, codes, states, start, n_codes, state)
            for sequence in range(1, offsets.shape[0] - 1):
                walk_again(self, codes, states, offsets[sequence], offsets[sequence + 1], ROOT)
                tick(&work, 1)
            for i in range(n_codes):
                states[i] = longest[states[i]]
        return result

    cdef int _link_states(self, Vector parents, Vector labels) except -1:
        cdef Py_ssize_t n_states = parents.size, width = self.n_terminals
        cdef Py_ssize_t state, pattern, work = 0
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
                    inherit_moves(&self.dense[state * width], &self.dense[suffix * width], width)
                tick(&work, 1)
        return 0


cdef inline void inherit_moves(int32_t* own, const int32_t* others, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t code
    cdef int32_t other
    for code in range(n):
        other = others[code]  # read in any case, which lets the compiler use vectors
        own[code] = other if own[code] == ROOT else own[code]


cdef int walk_in_lanes(
    Automaton automaton, const int32_t* codes, int32_t* states, Py_ssize_t width
) except -1 nogil:
    cdef const int32_t* moves = &automaton.dense[0] if automaton.dense.shape[0] else NULL
    cdef Py_ssize_t lane, step, i, work = 0, n_terminals = automaton.n_terminals
    cdef int32_t[N_LANES] latest
    for lane in range(N_LANES):
        latest[lane] = ROOT
    for step in range(width):
        if moves:  # `advance`, in so few instructions that many moves are under way together
            for lane in range(N_LANES):
                i = lane * width + step
                latest[lane] = states[i] = (
                    moves[latest[lane] * n_terminals + codes[i]] if codes[i] < n_terminals else ROOT
                )
        else:
            for lane in range(N_LANES):
                i = lane * width + step
                latest[lane] = states[i] = advance(automaton, latest[lane], codes[i])
        tick(&work, N_LANES)
    return 0


cdef inline int walk_again(
    Automaton automaton,
    const int32_t[::1] codes,
    int32_t[::1] states,
    Py_ssize_t start,
    Py_ssize_t stop,
    int32_t state,
) except -1 nogil:
    """Correct `states`, given the one before `start`. Once two walks meet, they stay together."""
    cdef Py_ssize_t i, work = 0
    for i in range(start, stop):
        state = advance(automaton, state, codes[i])
        if state == states[i]:
            break
        states[i] = state
        tick(&work, 1)
    return 0
