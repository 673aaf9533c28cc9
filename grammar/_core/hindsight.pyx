"""The rows of Hindsight Action Replay, in constant time for each."""

import numpy as np

from libc.math cimport isfinite, pow
from libc.stdint cimport int32_t, int64_t, uint8_t

from .automaton cimport ROOT, Automaton, advance
from .buffers cimport NONE, tick


def match_rows(
    Automaton action_set not None,
    const int32_t[::1] actions,
    const double[::1] rewards,
    const uint8_t[::1] terminated,
    const uint8_t[::1] ended,
    double gamma,
):
    """Return the start, length, action, reward and discount of every match."""
    cdef Py_ssize_t n_steps = actions.shape[0], n_rows = 0, row = 0, step, start, work = 0
    cdef Py_ssize_t last_rewarded = -1
    cdef int32_t[::1] longest_at = np.empty(n_steps, np.int32)
    cdef double[::1] returns = returns_to_go(rewards, ended, gamma)
    cdef double[::1] powers = np.empty(action_set.lengths.shape[0])
    cdef int32_t state = ROOT, entry
    cdef double later
    with nogil:
        for entry in range(powers.shape[0]):
            powers[entry] = pow(gamma, action_set.lengths[entry])
        for step in range(n_steps):
            state = advance(action_set, state, actions[step])
            longest_at[step] = action_set.longest[state]
            n_rows += action_set.n_matches[state]
            if ended[step]:
                state = ROOT
            tick(&work, 1)

    columns = [np.empty(n_rows, dtype) for dtype in [np.int64] * 3 + [np.float64] * 2]
    cdef int64_t[::1] starts = columns[0], lengths = columns[1], entries = columns[2]
    cdef double[::1] sums = columns[3], discounts = columns[4]
    with nogil:
        for step in range(n_steps):
            later = 0 if ended[step] else returns[step + 1]
            if rewards[step] != 0:
                last_rewarded = step
            entry = longest_at[step]
            while entry != NONE:
                start = step + 1 - action_set.lengths[entry]
                starts[row] = start
                lengths[row] = action_set.lengths[entry]
                entries[row] = entry
                # The difference of two returns rounds, so the commonest sums are given exactly.
                if start == step or last_rewarded < start:
                    sums[row] = rewards[step]
                else:
                    sums[row] = returns[start] - powers[entry] * later
                discounts[row] = 0 if terminated[step] else powers[entry]
                row += 1
                entry = action_set.shorter[entry]
                tick(&work, 1)
    return tuple(columns)


cdef object returns_to_go(const double[::1] rewards, const uint8_t[::1] ended, double gamma):
    """The discounted reward from each step to its episode's end, and a last 0."""
    result = np.empty(rewards.shape[0] + 1)
    cdef double[::1] returns = result
    cdef double later = 0
    cdef Py_ssize_t step
    with nogil:
        returns[rewards.shape[0]] = 0
        for step in range(rewards.shape[0] - 1, -1, -1):
            later = rewards[step] + (0 if ended[step] else gamma * later)
            returns[step] = later
            if not isfinite(later):
                with gil:
                    raise ValueError(
                        f"the rewards from step {step} on sum to more than a float can hold; "
                        "scale them down"
                    )
    return result
