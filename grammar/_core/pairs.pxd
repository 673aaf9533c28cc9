from libc.stdint cimport int32_t, int64_t

from .buffers cimport Vector

cdef struct Cell:
    int32_t symbol  # NONE between two bodies
    int32_t pair    # the pair whose right symbol starts here, or NONE if that is no repeat

cdef struct Pair:
    int32_t left
    int32_t right
    int32_t count  # occurrences without overlap, from the left
    # `places[first:stop]` are the cells where it once stood, in order. Some are out of date.
    int32_t first
    int32_t stop


cdef class Text:
    cdef object cell_memory
    cdef Cell* cells
    cdef Vector pair_memory
    cdef Pair* pairs
    cdef int32_t n_pairs
    cdef int32_t n_terminals
    cdef Vector places
    cdef Vector uses     # per symbol: its occurrences in all bodies
    cdef Vector lengths  # per symbol: the tokens in its expansion
    cdef Vector spans    # per symbol: the cells that it takes
    cdef int64_t max_length
    cdef int64_t n_shared   # rules that stand in the bodies more than once
    cdef int64_t n_bodies
    cdef int64_t n_written  # symbols and end markers in all bodies
    cdef Vector rules    # two symbols for each rule made
    cdef Vector tally    # per symbol, for grouping; all 0 between calls
    cdef Vector before   # (cell, other symbol) for the pairs that end in the newest rule
    cdef Vector behind   # the same for those that begin with it
    cdef Py_ssize_t work

    cdef int _lay_out(self, bodies) except -1
    cdef object _pairs_by_sort(self, bodies, int32_t[::1] firsts)
    cdef object _pairs_by_table(self, bodies, int32_t[::1] firsts)
    cdef int _add_pairs(self, Vector found, int32_t symbol, bint is_left) except -1 nogil
    cdef int _name_pairs(
        self,
        int32_t[::1] others,
        Py_ssize_t first,
        Py_ssize_t stop,
        Py_ssize_t step,
        int32_t symbol,
        bint is_left,
    ) except -1 nogil
    cdef int _new_pair(self, int32_t left, int32_t right, int32_t count) except -1 nogil
    cdef void _discount_overlaps(self, int32_t first_pair) noexcept nogil
    cdef void _forget(self, Cell* cell, bint is_run, Py_ssize_t step) noexcept nogil
    cdef int replace(self, int32_t pair) except -1 nogil
    cdef object to_bodies(self, original)


cdef inline int n_absorbed(Text text, const Pair* pair) noexcept nogil:
    """The rules of which the pair takes every use. Its own rule would only lengthen them."""
    return (
        (pair.left >= text.n_terminals and text.uses.items[pair.left] == pair.count)
        + (pair.right >= text.n_terminals and text.uses.items[pair.right] == pair.count)
    )


cdef class Priority:
    cdef int32_t choose(self, Text text) except -2 nogil
