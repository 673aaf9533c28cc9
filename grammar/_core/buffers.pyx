"""A growing array of int32 that works without the GIL."""

import numpy as np

from libc.stdint cimport INT32_MAX

# Looked up once: a call on a short input makes a dozen vectors and little else.
cdef object empty = np.empty, INT32 = np.dtype(np.int32)


cdef class Vector:
    def __cinit__(self, Py_ssize_t capacity=64):
        self.items = self.array = empty(capacity, INT32)

    cdef int grow(self, Py_ssize_t needed) except -1 with gil:
        # Positions in a vector are themselves stored as int32.
        if needed > INT32_MAX:
            raise MemoryError("this input needs a table of over 2**31 entries; split it")
        larger = empty(min(max(needed, 2 * self.size), INT32_MAX), INT32)
        larger[:self.size] = self.array[:self.size]
        self.items = self.array = larger
        return 0

    cdef object to_array(self):
        if self.size == self.items.shape[0]:
            return self.array
        return self.array[:self.size].copy()
