"""An insert-only, open-addressed map from 64-bit keys to non-negative int32."""

import numpy as np

from .buffers cimport tick


cdef class IntMap:
    def __cinit__(self):
        self.keys = np.empty(0, np.uint64)
        self.values = np.empty(0, np.int32)
        # Roomy, so that a small alphabet almost never collides.
        self._resize(10)

    cdef int add(self, uint64_t key, int32_t value) except -1 nogil:
        """Store a key that is not yet in the map."""
        if 2 * self.size >= self.values.shape[0]:
            self._resize(64 - self.shift + 1)
        cdef Py_ssize_t slot = slot_of(self, key)
        self.keys[slot] = key
        self.values[slot] = value
        self.size += 1
        return 0

    cdef int _resize(self, int bits) except -1 with gil:
        cdef uint64_t[::1] keys = np.empty(1LL << bits, np.uint64)
        cdef int32_t[::1] values = np.full(1LL << bits, NONE, np.int32)
        cdef Py_ssize_t old, slot, work = 0
        keys, self.keys = self.keys, keys
        values, self.values = self.values, values
        self.shift = 64 - bits
        with nogil:
            for old in range(values.shape[0]):
                if values[old] != NONE:
                    slot = slot_of(self, keys[old])
                    self.keys[slot] = keys[old]
                    self.values[slot] = values[old]
                    tick(&work, 1)
        return 0
