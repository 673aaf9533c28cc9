"""Turns Python objects into numbers: tokens in order of first appearance, and digits."""

import numpy as np

cimport cython
from cpython.dict cimport PyDict_GetItemWithError
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t, uint8_t

from .buffers cimport NONE, Vector, push
from .intmap cimport IntMap, lookup

cdef enum:
    N_SMALL = 256

ctypedef fused Integer:
    uint8_t
    int64_t


@cython.final
cdef class IntegerNumbering:
    cdef IntMap known
    cdef int32_t[N_SMALL] small  # the codes of the commonest values, which spares hashing them

    def __cinit__(self):
        cdef Py_ssize_t value
        self.known = IntMap()
        for value in range(N_SMALL):
            self.small[value] = NONE

    def number(self, const Integer[::1] values, int32_t[::1] codes):
        """Fill `codes`, and return the positions at which new ones first appear."""
        cdef IntMap known = self.known
        cdef Vector firsts = Vector()
        cdef Py_ssize_t i
        cdef int32_t code
        cdef bint is_small
        if values.shape[0] != codes.shape[0]:
            raise RuntimeError("the sequence changed its length while it was being read")
        with nogil:
            for i in range(values.shape[0]):
                is_small = 0 <= <int64_t>values[i] < N_SMALL
                code = self.small[values[i]] if is_small else lookup(known, values[i])
                if code == NONE:
                    code = known.size
                    known.add(values[i], code)
                    push(firsts, i)
                    if is_small:
                        self.small[values[i]] = code
                codes[i] = code
        return firsts.to_array()


def renumber(int32_t[::1] codes, const int32_t[::1] new_codes):
    """Replace each code in place. NumPy's `take` would first copy them to 64 bits."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(codes.shape[0]):
            codes[i] = new_codes[codes[i]]


def count_codes(const int32_t[::1] codes, Py_ssize_t n_kinds):
    """`np.bincount`, which would also copy them to 64 bits and search them for their range."""
    result = np.zeros(n_kinds, np.int64)
    cdef int64_t[::1] counts = result
    cdef Py_ssize_t i
    with nogil:
        for i in range(codes.shape[0]):
            counts[codes[i]] += 1
    return result


def number_objects(tuple tokens not None, dict known not None, list distinct not None, check):
    """The code of each token. A new one must pass `check`, and joins `known` and `distinct`."""
    result = np.empty(len(tokens), np.int32)
    cdef int32_t[::1] codes = result
    cdef Py_ssize_t i
    cdef PyObject* code
    for i in range(len(tokens)):
        token = tokens[i]
        try:
            code = PyDict_GetItemWithError(known, token)
        except TypeError:
            code = NULL  # unhashable: `check` says what to do
        if code != NULL:
            codes[i] = <object>code
            continue
        if type(token) is not int and type(token) is not str:
            check(token)
        codes[i] = known.setdefault(token, len(distinct))
        if codes[i] == len(distinct):
            distinct.append(token)
    return result


def interruptible_int(str digits not None):
    """`int`, for a JSON parser, which by itself never looks for Ctrl-C."""
    PyErr_CheckSignals()
    return int(digits)
