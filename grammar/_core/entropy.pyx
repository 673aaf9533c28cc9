"""The description length, and a table that spares the searches most of their logarithms."""


def description_length(const int64_t[::1] counts):
    """The bits that it takes to write `counts[s]` symbols of each kind `s`."""
    cdef int64_t total = 0
    cdef double weights = 0
    cdef Py_ssize_t kind
    for kind in range(counts.shape[0]):
        total += counts[kind]
        weights += weigh(counts[kind])
    return weigh(total) - weights


cdef void tabulate() noexcept:
    cdef int64_t count
    for count in range(2, N_TABULATED):
        WEIGHTS[count] = count * log2(<double>count)


tabulate()
