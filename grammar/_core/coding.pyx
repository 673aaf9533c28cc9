"""Numbers tokens in order of first appearance."""

import numpy as np

from cpython.dict cimport PyDict_GetItemWithError
from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t

from .buffers cimport NONE, Vector, push
from .intmap cimport IntMap, lookup


def number_integers(const int64_t[::1] values, int32_t[::1] codes):
    """Fill `codes`, and return the position at which each code first appears."""
    cdef IntMap known = IntMap()
    cdef Vector firsts = Vector()
    cdef Py_ssize_t i
    cdef int64_t value
    cdef int32_t code
    if values.shape[0] != codes.shape[0]:
        raise RuntimeError("the sequence changed its length while it was being read")
    with nogil:
        for i in range(values.shape[0]):
            value = values[i]
            code = lookup(known, value)
            if code == NONE:
                code = firsts.size
                known.add(value, code)
                push(firsts, i)
            codes[i] = code
    return firsts.to_array()


def number_objects(tuple tokens, dict known, admit):
    """The code of each token. `admit(token)` gives one to a token that `known` lacks."""
    result = np.empty(len(tokens), np.int32)
    cdef int32_t[::1] codes = result
    cdef Py_ssize_t i
    cdef PyObject* code
    for i in range(len(tokens)):
        token = tokens[i]
        try:
            code = PyDict_GetItemWithError(known, token)
        except TypeError:
            code = NULL  # unhashable: `admit` says why and what to do
        codes[i] = <object>code if code != NULL else admit(token)
    return result
