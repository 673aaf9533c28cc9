# NumPy owns all the kernels' memory, so a failed allocation is a MemoryError, nothing can leak,
# and large arrays get huge pages.
#
# Cython takes the GIL on every return from a `nogil` function that has a `with gil` block. So what
# needs the GIL only now and then is a function of its own.

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t

cdef extern from *:
    """
    #if defined(__GNUC__)
    #define grammar_prefetch(address) __builtin_prefetch(address)
    #else
    #define grammar_prefetch(address) ((void)0)
    #endif
    """
    void prefetch "grammar_prefetch"(const void* address) noexcept nogil

cdef enum:
    NONE = -1
    # Steps between two looks for Ctrl-C: short for a person, long against taking the GIL.
    SIGNAL_INTERVAL = 1 << 18


cdef class Vector:
    cdef object array
    cdef int32_t[::1] items  # a view of `array`
    cdef Py_ssize_t size

    cdef int grow(self, Py_ssize_t needed) except -1 with gil
    cdef object to_array(self)


cdef inline int reserve(Vector vector, Py_ssize_t extra) except -1 nogil:
    if vector.size + extra > vector.items.shape[0]:
        vector.grow(vector.size + extra)
    return 0


cdef inline int push(Vector vector, int32_t value) except -1 nogil:
    if vector.size == vector.items.shape[0]:
        vector.grow(vector.size + 1)
    vector.items[vector.size] = value
    vector.size += 1
    return 0


cdef inline int32_t pop(Vector vector) noexcept nogil:
    vector.size -= 1
    return vector.items[vector.size]


cdef inline int check_signals() except -1 nogil:
    with gil:
        return PyErr_CheckSignals()


cdef inline int tick(Py_ssize_t* work, Py_ssize_t steps) except -1 nogil:
    """Count steps of work, and let Ctrl-C through once enough have passed."""
    work[0] += steps
    if work[0] >= SIGNAL_INTERVAL:
        work[0] = 0
        check_signals()
    return 0
