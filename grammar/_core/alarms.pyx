"""How odd each sequence is: in its worst stretch, by Page's cumulative sums, and on average."""

import numpy as np

from libc.math cimport INFINITY, log2
from libc.stdint cimport int32_t, int64_t, uint8_t

from .buffers cimport NONE, tick

# A learned model is always a little off, and that must not add up to an alarm over a long
# sequence. So a token's cost counts less a margin against noise, and at a discount in a loop.
cdef double MARGIN = 1, LOOP_WEIGHT = 0.5

# Loops by chance grow with a sequence's length faster than noise does, so a loop is charged this
# share of the bits that say where it is.
cdef double LOOP_PLACE_WEIGHT = 0.5

# In the average, a token's rarity counts only past this, which spares those that are just optional.
cdef double USUAL_RARITY = 3.5

# The tokens after a fault are costly too, so a later one takes the blame only by this many bits.
cdef double LEAD = 1

cdef struct Stretch:
    double excess     # the bits that it costs as normal, less those that it costs as a fault
    double peak       # the cost of the token that is blamed
    int32_t position  # of that token


def find_faults(
    sequences,
    const double[::1] costs,
    const double[::1] rarities,
    const uint8_t[::1] is_strange,
    double noise_cost,
):
    """For each sequence, the greatest excess of any stretch, the mean cost, and the place of
    the token that is blamed for that stretch.

    There are two faults. In a loop, each token is the one that last came after the token before
    it, and costs nothing. In noise, every token costs `noise_cost`. Against noise, a token counts
    at least its rarity the first time in a sequence, and every time if it `is_strange`.

    `costs` has an entry for each token of `sequences`, and the next two have one for each code.
    """
    cdef const int32_t[::1] codes = sequences.symbols, offsets = sequences.offsets
    excess_array = np.empty(offsets.shape[0] - 1)
    mean_array = np.empty(offsets.shape[0] - 1)
    position_array = np.empty(offsets.shape[0] - 1, np.int64)
    cdef double[::1] excesses = excess_array, means = mean_array
    cdef int64_t[::1] positions = position_array
    cdef int32_t[::1] last_seen_at = np.full(rarities.shape[0], NONE, np.int32)
    cdef Stretch noise, loop, worst, nothing = Stretch(-INFINITY, 0, 0)
    cdef int32_t first, i, code, looping_code
    cdef bint is_new
    cdef Py_ssize_t sequence, work = 0
    cdef double cost, place_cost, total
    with nogil:
        for sequence in range(offsets.shape[0] - 1):
            first = offsets[sequence]
            place_cost = log2(offsets[sequence + 1] - first)
            noise = loop = worst = nothing
            looping_code, total = NONE, 0
            for i in range(first, offsets[sequence + 1]):
                code, cost = codes[i], costs[i]
                total += max(cost, rarities[code] - USUAL_RARITY)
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
                worst = worse(worst, noise, 0)
                worst = worse(worst, loop, LOOP_PLACE_WEIGHT * place_cost)
                tick(&work, 1)
            excesses[sequence], positions[sequence] = worst.excess, worst.position - first
            means[sequence] = total / (offsets[sequence + 1] - first)
    return excess_array, mean_array, position_array


cdef inline Stretch extended(
    Stretch stretch, double excess, double cost, int32_t position
) noexcept nogil:
    """The worst stretch that ends at a token, from the worst that ends just before it."""
    if stretch.excess <= 0:
        return Stretch(excess, cost, position)
    if cost > stretch.peak + LEAD:
        return Stretch(stretch.excess + excess, cost, position)
    return Stretch(stretch.excess + excess, stretch.peak, stretch.position)


cdef inline Stretch worse(Stretch worst, Stretch stretch, double charge) noexcept nogil:
    stretch.excess -= charge
    return stretch if stretch.excess > worst.excess else worst
