# A description of N symbols, n of each kind, takes `weigh(N) - sum(weigh(n))` bits. This file
# and its .pyx are the only place that knows so.

from libc.math cimport log2
from libc.stdint cimport int64_t

cdef enum:
    N_TABULATED = 1 << 15

cdef double[N_TABULATED] WEIGHTS


cdef inline double weigh(int64_t count) noexcept nogil:
    return WEIGHTS[count] if count < N_TABULATED else count * log2(<double>count)


cdef inline double weigh_change(int64_t count, int64_t change) noexcept nogil:
    return weigh(count + change) - weigh(count)


# A rule saves its `rule_gain`, plus a `symbol_gain` for each kind of symbol in its body. Both take
# the counts of the grammar without the rule.

cdef inline double rule_gain(
    int64_t n_written, int64_t n_bodies, int64_t uses, int64_t length
) noexcept nogil:
    return (
        weigh(uses)
        + weigh_change(n_bodies, 1)
        - weigh_change(n_written, -symbols_saved(uses, length))
    )


cdef inline double symbol_gain(int64_t count, int64_t uses, int64_t n_in_body) noexcept nogil:
    """Never positive: a symbol that becomes rarer costs more."""
    return weigh_change(count, (1 - uses) * n_in_body)


cdef inline int64_t symbols_saved(int64_t uses, int64_t length) noexcept nogil:
    """Each use is one symbol in place of `length`. The body is written once, with an end marker."""
    return uses * (length - 1) - (length + 1)


cdef inline double min_gain(int64_t n_symbols) noexcept nogil:
    """Bits below which a difference in a description this long may be rounding alone."""
    return 1e-9 + 1e-13 * n_symbols
