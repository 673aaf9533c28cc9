"""Finds the stretch of each sequence that a fault explains best, by Page's cumulative sums."""

import numpy as np

from libc.math cimport INFINITY, log2
from libc.stdint cimport int32_t, int64_t, uint8_t

from .buffers cimport NONE, tick

# A learned model is always a little off, and that must not add up to an alarm over a long
# sequence. So a token's cost counts less a margin against noise, and at a discount in a loop.
cdef double MARGIN = 1, LOOP_WEIGHT = 0.5

# A longer sequence has more places to go wrong by chance, so a fault is charged for saying where.
# Noise pays only part of that, or one wrong step would drown in a long sequence.
cdef double NOISE_PLACE_WEIGHT = 0.5

cdef struct Stretch:
    double excess     # the bits that it costs as normal, less those that it costs as a fault
    double peak       # the cost of its costliest token
    int32_t position  # of that token


def worst_stretches(
    sequences,
    const double[::1] costs,
    const double[::1] rarities,
    const uint8_t[::1] is_strange,
    double noise_cost,
):
    """For each sequence, the greatest excess of any stretch, and the place of its costliest token.

    There are two faults. In a loop, each token is the one that last came after the token before
    it, and costs nothing. In noise, every token costs `noise_cost`. Against noise, a token counts
    at least its rarity the first time in a sequence, and every time if it `is_strange`.

    `costs` has an entry for each token of `sequences`, and the next two have one for each code.
    """
    cdef const int32_t[::1] codes = sequences.symbols, offsets = sequences.offsets
    excess_array = np.empty(offsets.shape[0] - 1)
    position_array = np.empty(offsets.shape[0] - 1, np.int64)
    cdef double[::1] excesses = excess_array
    cdef int64_t[::1] positions = position_array
    cdef int32_t[::1] last_seen_at = np.full(rarities.shape[0], NONE, np.int32)
    cdef Stretch noise, loop, worst, nothing = Stretch(-INFINITY, 0, 0)
    cdef int32_t first, i, code, looping_code
    cdef bint is_new
    cdef Py_ssize_t sequence, work = 0
    cdef double cost, place_cost
    with nogil:
        for sequence in range(offsets.shape[0] - 1):
            first = offsets[sequence]
            place_cost = log2(offsets[sequence + 1] - first)
            noise = loop = worst = nothing
            looping_code = NONE
            for i in range(first, offsets[sequence + 1]):
                code, cost = codes[i], costs[i]
                if code == looping_code:
                    loop = extended(loop, LOOP_WEIGHT * cost, cost, i)
                else:
                    loop = nothing
                is_new = last_seen_at[code] < first
                looping_code = NONE if is_new else codes[last_seen_at[code] + 1]
                last_seen_at[code] = i
                cost -= MARGIN
                if is_new or is_strange[code]:
                    cost = max(cost, rarities[code])
                noise = extended(noise, cost - noise_cost, cost, i)
                worst = worse(worst, noise, NOISE_PLACE_WEIGHT * place_cost)
                worst = worse(worst, loop, place_cost)
                tick(&work, 1)
            excesses[sequence], positions[sequence] = worst.excess, worst.position - first
    return excess_array, position_array


cdef inline Stretch extended(
    Stretch stretch, double excess, double cost, int32_t position
) noexcept nogil:
    """The worst stretch that ends at a token, from the worst that ends just before it."""
    if stretch.excess <= 0:
        return Stretch(excess, cost, position)
    if cost > stretch.peak:
        return Stretch(stretch.excess + excess, cost, position)
    return Stretch(stretch.excess + excess, stretch.peak, stretch.position)


cdef inline Stretch worse(Stretch worst, Stretch stretch, double charge) noexcept nogil:
    stretch.excess -= charge
    return stretch if stretch.excess > worst.excess else worst
