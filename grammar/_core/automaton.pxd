from libc.stdint cimport int32_t, uint32_t, uint64_t

from .buffers cimport NONE, Vector
from .intmap cimport IntMap, lookup

cdef enum:
    ROOT = 0


cdef class Automaton:
    cdef int32_t n_terminals
    cdef IntMap edges             # the trie
    cdef int32_t[::1] fallback    # per state: its longest proper suffix that is a state
    cdef bint is_dense
    cdef int32_t[::1] dense       # the move for every state and terminal, where that is small
    # The patterns that end at a state are `longest[state]`, then `shorter[that]`, up to NONE.
    cdef int32_t[::1] longest
    cdef int32_t[::1] shorter
    cdef int32_t[::1] n_matches   # per state: the length of that chain
    cdef int32_t[::1] lengths     # per pattern
    cdef int32_t[::1] end_states  # per pattern

    cdef int _link_states(self, Vector parents, Vector labels) except -1


cdef inline uint64_t edge(int32_t state, int32_t code) noexcept nogil:
    return <uint64_t>state << 32 | <uint32_t>code


cdef inline int32_t advance(Automaton automaton, int32_t state, int32_t code) noexcept nogil:
    """The state after reading `code`, which may be one that no pattern has."""
    cdef int32_t child
    if code >= automaton.n_terminals:
        return ROOT
    if automaton.is_dense:
        return automaton.dense[state * automaton.n_terminals + code]
    while True:
        child = lookup(automaton.edges, edge(state, code))
        if child != NONE:
            return child
        if state == ROOT:
            return ROOT
        state = automaton.fallback[state]
