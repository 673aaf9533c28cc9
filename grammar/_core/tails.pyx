"""The exact tail of Fisher's test, for 2 x 2 tables in strata."""

import numpy as np

from libc.stdint cimport int64_t

from .buffers cimport tick

# Chances below this are dropped, which keeps a distribution within some 40 deviations of its mean.
cdef double NEGLIGIBLE = 1e-300

# The values from `first` up to `stop` are those whose chances are kept.
cdef struct Span:
    Py_ssize_t first
    Py_ssize_t stop


def upper_tails(
    const int64_t[:, :] inside,
    const int64_t[:, :] outside,
    const int64_t[:] n_inside,
    const int64_t[:] n_outside,
    const double[:, :] odds,
):
    """For each test, the chance that a group has so many of the members with a trait, or more.

    `inside` and `outside`, of shape (tests, strata), count the members with the trait in the group
    and out of it. The next two count all members, with shape (strata,). Each stratum's total is
    taken as given, and its `odds` of the trait are so many times higher inside.
    """
    result = np.empty(inside.shape[0])
    cdef double[::1] tails = result
    cdef double[:, ::1] memory = np.empty((3, np.sum(n_inside) + 1))
    cdef double* own = &memory[0, 0]
    cdef double* summed = &memory[1, 0]
    cdef double* earlier = &memory[2, 0]
    cdef Span span, part, before
    cdef Py_ssize_t test, stratum, observed, total, i, k, work = 0
    with nogil:
        for test in range(inside.shape[0]):
            summed[0], span, observed = 1, Span(0, 1), 0
            for stratum in range(inside.shape[1]):
                observed += inside[test, stratum]
                total = inside[test, stratum] + outside[test, stratum]
                part = hypergeometric(
                    own, total, n_inside[stratum], n_outside[stratum], odds[test, stratum]
                )
                summed, earlier, before = earlier, summed, span
                span = Span(before.first + part.first, before.stop + part.stop - 1)
                for i in range(span.first, span.stop):
                    summed[i] = 0
                for i in range(before.first, before.stop):
                    for k in range(part.first, part.stop):
                        summed[i + k] += earlier[i] * own[k]
                    tick(&work, part.stop - part.first)
                while summed[span.first] < NEGLIGIBLE:
                    span.first += 1
                while summed[span.stop - 1] < NEGLIGIBLE:
                    span.stop -= 1
            tails[test] = 0
            for i in range(max(observed, span.first), span.stop):
                tails[test] += summed[i]
    return result


cdef Span hypergeometric(
    double* chances, Py_ssize_t total, Py_ssize_t n_inside, Py_ssize_t n_outside, double odds
) noexcept nogil:
    """Fill in Fisher's noncentral distribution, from its mode outwards so that none overflows."""
    cdef Py_ssize_t fewest = max(0, total - n_outside), most = min(total, n_inside), k = fewest
    cdef double mass = 1
    while k < most and odds * step(k, total, n_inside, n_outside) > 1:
        k += 1
    cdef Span span = Span(k, k + 1)
    chances[k] = 1
    while span.stop <= most and chances[span.stop - 1] > NEGLIGIBLE:
        k = span.stop
        chances[k] = chances[k - 1] * odds * step(k - 1, total, n_inside, n_outside)
        mass += chances[k]
        span.stop += 1
    while span.first > fewest and chances[span.first] > NEGLIGIBLE:
        k = span.first = span.first - 1
        chances[k] = chances[k + 1] / (odds * step(k, total, n_inside, n_outside))
        mass += chances[k]
    for k in range(span.first, span.stop):
        chances[k] /= mass
    return span


cdef inline double step(double k, double total, double n_inside, double n_outside) noexcept nogil:
    """At even odds, the chance of `k + 1` inside over that of `k`."""
    return (n_inside - k) * (total - k) / ((k + 1) * (n_outside - total + k + 1))
