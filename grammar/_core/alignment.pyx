"""Where a routine occurs with slips, by Viterbi's algorithm, and which slips those are.

`codes` begins and ends with a wall, a code that is no step and that no occurrence crosses. Costs
are whole numbers, so that ties fall alike on every machine. Outside a routine, a token costs
`after[the code before it] + own[its code]`.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from .buffers cimport Vector, push, tick

MAX_STEPS = STEPS
MISSING, EXTRA, SWAPPED = IS_MISSING, IS_EXTRA, IS_SWAPPED

cdef enum:
    STEPS = 64  # a set of steps is one machine word

cdef enum:
    IS_MISSING
    IS_EXTRA
    IS_SWAPPED

# A cell of the table is a saving times this, plus the start of its occurrence. One comparison then
# finds the greater saving and, of two that are equal, the shorter occurrence.
cdef extern from *:  # constants that the compiler can fold
    const int64_t SAVING "(1LL << 32)"
    const int64_t NEVER "(-(1LL << 28))"


# What a code is to the routine. `opening` and `closing` are the least that it costs to miss the
# steps before it and those after it, where a swap may spare one.
cdef struct Role:
    uint64_t steps  # a bit for each step that it is
    int32_t after
    int32_t saving  # by a match, less `after` of the code before
    int32_t opening
    int32_t closing


@cython.final
cdef class Aligner:
    """Inside a routine a step costs `match` in place of its token's cost, and a slip `slip` more.

    A step that another token replaces is one slip here, and that token keeps its cost.
    """

    cdef const int32_t[::1] after, own
    cdef uint8_t[::1] memory
    cdef Role* roles
    cdef int32_t match, slip, highest_after

    # These last for one call of `align`.
    cdef int n_steps
    cdef int32_t entry
    cdef int64_t[3][STEPS + 1] table  # for the last three positions, by steps done
    cdef int64_t saved
    cdef Vector rises  # the start and stop of each occurrence that was the best so far

    def __cinit__(self, const int32_t[::1] after, own, int32_t match, int32_t slip):
        cdef Py_ssize_t code
        self.after, self.own, self.match, self.slip = after, own, match, slip
        self.highest_after = np.max(after)
        self.memory = np.empty(after.shape[0] * sizeof(Role), np.uint8)
        self.roles = <Role*>&self.memory[0]
        for code in range(after.shape[0]):
            self.roles[code] = no_step(after[code])

    def copy(self):
        """For another thread, since `align` changes the aligner meanwhile."""
        return Aligner(self.after, self.own, self.match, self.slip)

    def align(self, const int32_t[::1] codes, const int32_t[::1] steps, int32_t entry):
        """The starts and stops of the occurrences that save most if each costs `entry`, and what
        they save before that cost."""
        if not 0 < steps.shape[0] <= STEPS:
            raise ValueError(f"a routine has 1 to {STEPS} steps")
        cdef int64_t most_saved = 0
        cdef Role* role
        cdef int j
        self.n_steps, self.entry, self.saved, self.rises = steps.shape[0], entry, 0, Vector()
        for j in range(self.n_steps):
            role = &self.roles[steps[j]]
            if not role.steps:
                role.opening = max(j - 1, 0) * self.slip
            role.closing = max(self.n_steps - j - 2, 0) * self.slip
            role.steps |= 1ULL << j
            role.saving = self.own[steps[j]] - self.match
            most_saved += max(self.highest_after + role.saving, 0)
        try:
            with nogil:
                self.scan(codes, most_saved)
        finally:
            for j in range(self.n_steps):
                self.roles[steps[j]] = no_step(self.roles[steps[j]].after)
        starts, stops = best_chain(self.rises)
        return starts, stops, self.saved + len(starts) * entry

    cdef int scan(self, const int32_t[::1] codes, int64_t most_saved) except -1 nogil:
        """Fill in the table only before the places where an occurrence might end and pay.

        That takes a bound on what one can have saved so far, which forgets the step that it is at:
        `matched` if its last token was a step, and `slipped` if any step may come next.
        """
        cdef const Role* roles = self.roles
        cdef int64_t slip = self.slip, entry = self.entry
        cdef int64_t matched = NEVER, slipped = NEVER, bound = NEVER, swapping = NEVER
        cdef int64_t saving, swapped, opening, after = roles[codes[0]].after
        cdef uint64_t before = 0
        cdef const Role* here
        cdef Py_ssize_t i, first, filled = 0, work = 0
        cdef Py_ssize_t reach = self.n_steps + (most_saved - entry) // slip  # no longer one pays
        for i in range(1, codes.shape[0]):
            here = &roles[codes[i]]
            saving, opening, after = after + here.saving, -here.opening, here.after
            matched -= slip & unless(here.steps & (before << 1))
            matched = max(matched, max(slipped, opening)) + saving
            swapped = swapping + saving + (NEVER & unless(before & (here.steps << 1)))
            slipped = max(bound - slip, swapped)
            swapping = max(bound, opening) + saving - slip
            bound, before = max(matched, slipped), here.steps
            if bound - here.closing > entry:
                first = i
                while first > max(filled, i - reach) and codes[first - 1] != codes[0]:
                    first -= 1
                if first != filled:
                    self.begin(first)
                self.fill(codes, first, i + 1)
                tick(&work, (i + 1 - first) * self.n_steps)
                filled = i + 1
                matched = slipped = bound = self.most_saved_at(i + 1)
                swapping = self.most_saved_at(i) + saving - slip
            tick(&work, 1)
        return 0

    cdef void begin(self, Py_ssize_t start) noexcept nogil:
        cdef int j
        for j in range(self.n_steps + 1):
            self.table[start % 3][j] = start - (self.entry + j * self.slip) * SAVING
            self.table[(start + 2) % 3][j] = NEVER * SAVING

    cdef int fill(
        self, const int32_t[::1] codes, Py_ssize_t first, Py_ssize_t stop
    ) except -1 nogil:
        """Savings count from the best alignment so far, so they stay small."""
        cdef int64_t slip = self.slip * SAVING, lift, fresh, cell, rise
        cdef int64_t* new
        cdef int64_t* old
        cdef int64_t* older
        cdef uint64_t here, swaps
        cdef Py_ssize_t i, j, n_steps = self.n_steps
        for i in range(first, stop):
            new, old = self.table[(i + 1) % 3], self.table[i % 3]
            older = self.table[(i + 2) % 3]
            here = self.roles[codes[i]].steps
            swaps = self.roles[codes[i - 1]].steps & (here << 1)
            lift = self.saving(codes, i) + slip  # of a match over a slip
            new[0] = cell = fresh = i + 1 - self.entry * SAVING
            for j in range(n_steps):
                cell = max(cell, max(old[j + 1], old[j] + (lift & -<int64_t>(here >> j & 1))))
                if swaps >> j & 1:
                    cell = max(cell, older[j - 1] + self.saving(codes, i - 1) + lift - slip)
                cell -= slip
                new[j + 1] = cell
            if cell >= SAVING:
                push(self.rises, cell % SAVING)
                push(self.rises, i + 1)
                self.saved += cell // SAVING
                rise = cell - cell % SAVING
                for j in range(n_steps + 1):
                    new[j] = max(new[j] - rise, fresh - j * slip)
                    old[j] -= rise
        return 0

    cdef int64_t most_saved_at(self, Py_ssize_t position) noexcept nogil:
        """By an occurrence that is under way, before its entry."""
        cdef int64_t most = NEVER * SAVING
        cdef int j
        for j in range(self.n_steps):
            most = max(most, self.table[position % 3][j])
        return (most >> 32) + self.entry

    cdef inline int64_t saving(self, const int32_t[::1] codes, Py_ssize_t i) noexcept nogil:
        return (self.roles[codes[i - 1]].after + self.roles[codes[i]].saving) * SAVING


cdef inline Role no_step(int32_t after) noexcept nogil:
    return Role(0, after, NEVER, 0, -NEVER)


cdef inline int64_t unless(uint64_t bits) noexcept nogil:
    """A mask that is full if no bit is set. A processor could not predict a branch on this."""
    return <int64_t>(~bits & (bits - 1)) >> 63


cdef best_chain(Vector rises):
    """The last occurrence, the last that ends before it, and so on, in the input's order."""
    cdef Vector chain = Vector()
    cdef Py_ssize_t i
    for i in range(rises.size - 2, -1, -2):
        if not chain.size or rises.items[i + 1] <= chain.items[chain.size - 1]:
            push(chain, rises.items[i + 1])
            push(chain, rises.items[i])
    return np.flip(chain.to_array()).reshape(-1, 2).T.copy()


def find_slips(
    const int32_t[::1] codes,
    const int32_t[::1] steps,
    const int32_t[::1] starts,
    const int32_t[::1] stops,
):
    """The fewest slips that turn the steps into each occurrence, in order.

    A row is (occurrence, kind, step, position). A step is missing before the position, a token is
    extra before the step, and a swap begins at both.
    """
    cdef Py_ssize_t longest = np.max(np.subtract(stops, starts), initial=0)
    # The fewest slips from each token and step to the end of both.
    cdef int32_t[:, ::1] left = np.empty((longest + 1, steps.shape[0] + 1), np.int32)
    cdef Vector rows = Vector()
    cdef const int32_t* tokens
    cdef Py_ssize_t occurrence, i, j, n, m = steps.shape[0], work = 0
    cdef uint8_t kind
    with nogil:
        for occurrence in range(starts.shape[0]):
            tokens, n = &codes[starts[occurrence]], stops[occurrence] - starts[occurrence]
            for j in range(m + 1):
                left[n, j] = m - j
            for i in range(n - 1, -1, -1):
                left[i, m] = n - i
                for j in range(m - 1, -1, -1):
                    if tokens[i] == steps[j]:
                        left[i, j] = left[i + 1, j + 1]
                    else:
                        left[i, j] = 1 + min(left[i + 1, j], left[i, j + 1])
                        if is_swap(tokens + i, n - i, &steps[j], m - j):
                            left[i, j] = min(left[i, j], 1 + left[i + 2, j + 2])
            i = j = 0
            while left[i, j]:
                if i < n and j < m and tokens[i] == steps[j]:
                    i, j = i + 1, j + 1
                    continue
                kind = IS_MISSING if j < m and left[i, j + 1] < left[i, j] else IS_EXTRA
                if j < m and is_swap(tokens + i, n - i, &steps[j], m - j):
                    kind = IS_SWAPPED if left[i + 2, j + 2] < left[i, j] else kind
                push(rows, occurrence)
                push(rows, kind)
                push(rows, j)
                push(rows, starts[occurrence] + i)
                i += (kind == IS_EXTRA) + 2 * (kind == IS_SWAPPED)
                j += (kind == IS_MISSING) + 2 * (kind == IS_SWAPPED)
            tick(&work, n * m)
    return rows.to_array().reshape(-1, 4)


cdef inline bint is_swap(
    const int32_t* tokens, Py_ssize_t n_tokens, const int32_t* steps, Py_ssize_t n_steps
) noexcept nogil:
    return n_tokens > 1 and n_steps > 1 and tokens[0] == steps[1] and tokens[1] == steps[0]
