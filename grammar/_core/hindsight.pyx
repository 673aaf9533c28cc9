"""The rows of Hindsight Action Replay, in constant time for each."""

import numpy as np

from libc.math cimport pow
from libc.stdint cimport int32_t, int64_t, uint8_t

from .automaton cimport ROOT, Automaton, advance
from .buffers cimport NONE, tick

cdef enum:
    MIN_BLOCK = 2048  # steps whose returns are worked out together, so they stay in the cache


def match_rows(
    Automaton action_set not None,
    int32_t[::1] steps,
    const double[::1] rewards,
    const uint8_t[::1] terminated,
    const uint8_t[::1] ended,
    double gamma,
):
    """Return the start, length, action, reward and discount of every match.

    `steps` holds the code of each action, and is overwritten.
    """
    cdef Py_ssize_t n_steps = steps.shape[0], n_rows = mark_matches(action_set, steps, ended)
    # Two blocks, since fewer and larger arrays take fewer page faults.
    integers, floats = np.empty((3, n_rows), np.int64), np.empty((2, n_rows))
    cdef int64_t[::1] starts = integers[0], lengths = integers[1], entries = integers[2]
    cdef double[::1] sums = floats[0], discounts = floats[1]

    cdef Py_ssize_t reach = np.max(action_set.lengths.base, initial=0)
    cdef Py_ssize_t block = max(MIN_BLOCK, reach), first = 0, origin, stop
    cdef double[::1] returns = np.empty(reach + block + 1)
    cdef double[::1] powers = np.empty(reach + 1)
    cdef Py_ssize_t row = 0, step, length, last_rewarded = -1, work = 0
    cdef int32_t entry
    cdef double later, survives
    with nogil:
        for length in range(reach + 1):
            powers[length] = pow(gamma, length)
        while first < n_steps:
            # A span's reward is the return at its start less the discounted one at its end.
            origin, stop = max(first - reach, 0), min(first + block, n_steps)
            later = returns[stop - origin] = 0
            for step in range(stop - 1, origin - 1, -1):
                later = rewards[step] + (0 if ended[step] else gamma * later)
                returns[step - origin] = later

            for step in range(first, stop):
                later = 0 if ended[step] else returns[step + 1 - origin]
                survives = not terminated[step]
                entry = steps[step]
                while entry != NONE:
                    length = action_set.lengths[entry]
                    starts[row] = step + 1 - length
                    lengths[row] = length
                    entries[row] = entry
                    # The difference rounds, so it is not taken when only the last step counts.
                    if step - last_rewarded >= length:
                        sums[row] = rewards[step] * powers[length - 1]
                    else:
                        sums[row] = returns[step + 1 - length - origin] - powers[length] * later
                    discounts[row] = survives * powers[length]
                    row += 1
                    entry = action_set.shorter[entry]
                    tick(&work, 1)
                last_rewarded = step if rewards[step] != 0 else last_rewarded
            first = stop
    return (*integers, *floats)


cdef Py_ssize_t mark_matches(
    Automaton action_set, int32_t[::1] steps, const uint8_t[::1] ended
) except -1:
    """Replace each action by the longest entry that ends with it, and count all matches."""
    cdef Py_ssize_t step, n_matches = 0, work = 0
    cdef int32_t state = ROOT
    with nogil:
        for step in range(steps.shape[0]):
            state = advance(action_set, state, steps[step])
            steps[step] = action_set.longest[state]
            n_matches += action_set.n_matches[state]
            if ended[step]:
                state = ROOT
            tick(&work, 1)
    return n_matches
