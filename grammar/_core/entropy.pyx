"""The table behind `weigh`, which spares the searches most of their logarithms."""


cdef void tabulate() noexcept:
    cdef int64_t count
    for count in range(2, N_TABULATED):
        WEIGHTS[count] = count * log2(<double>count)


tabulate()
