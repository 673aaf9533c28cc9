# A description of N symbols, n of each kind, takes `weigh(N) - sum(weigh(n))` bits.

from libc.math cimport log2
from libc.stdint cimport int64_t

cdef enum:
    N_TABULATED = 1 << 15

cdef double[N_TABULATED] WEIGHTS


cdef inline double weigh(int64_t count) noexcept nogil:
    return WEIGHTS[count] if count < N_TABULATED else count * log2(<double>count)


cdef inline double weigh_change(int64_t count, int64_t change) noexcept nogil:
    return weigh(count + change) - weigh(count)


cdef inline double min_gain(int64_t n_symbols) noexcept nogil:
    """Bits below which a difference in a description this long may be rounding alone."""
    return 1e-9 + 1e-13 * n_symbols
