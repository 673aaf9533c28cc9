from libc.stdint cimport int32_t, uint64_t

from .buffers cimport NONE


cdef class IntMap:
    cdef uint64_t[::1] keys
    cdef int32_t[::1] values  # NONE in an empty slot
    cdef Py_ssize_t size
    cdef int shift

    cdef int add(self, uint64_t key, int32_t value) except -1 nogil
    cdef int _resize(self, int bits) except -1 with gil


cdef inline Py_ssize_t slot_of(IntMap table, uint64_t key) noexcept nogil:
    """The slot that holds the key, or the empty one where it belongs."""
    cdef Py_ssize_t slot = ((key ^ (key >> 29)) * 0x9E3779B97F4A7C15ULL) >> table.shift
    while table.values[slot] != NONE and table.keys[slot] != key:
        slot = (slot + 1) & (table.values.shape[0] - 1)
    return slot


cdef inline int32_t lookup(IntMap table, uint64_t key) noexcept nogil:
    return table.values[slot_of(table, key)]
