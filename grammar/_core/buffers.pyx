"""A growing array of int32 that works without the GIL."""

import numpy as np

from libc.stdint cimport INT32_MAX


cdef class Vector:
    def __cinit__(self, Py_ssize_t capacity=64):
        self.items = np.empty(capacity, np.int32)

    cdef int reserve(self, Py_ssize_t extra) except -1 nogil:
        cdef Py_ssize_t needed = self.size + extra
        if needed <= self.items.shape[0]:
            return 0
        with gil:
            # Positions in a vector are themselves stored as int32.
            if needed > INT32_MAX:
                raise MemoryError("this input needs a table of over 2**31 entries; split it")
            larger = np.empty(min(max(needed, 2 * self.size), INT32_MAX), np.int32)
            larger[:self.size] = self.items.base[:self.size]
            self.items = larger
        return 0

    cdef object to_array(self):
        array = self.items.base
        return array if self.size == len(array) else array[:self.size].copy()
