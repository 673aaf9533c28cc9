"""The orders in which pairs are replaced."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from .buffers cimport NONE, Vector, pop, push, tick
from .entropy cimport min_gain, rule_gain, symbol_gain
from .pairs cimport Pair, Priority, Text, n_absorbed

cdef enum:
    N_COMMON_COUNTS = 32

cdef double NEARLY = 0.9


@cython.final
cdef class MostFrequent(Priority):
    """Re-Pair's order, in constant amortised time a pair.

    With `must_pay`, a pair is passed over unless it lowers the description length.
    """

    cdef bint must_pay
    # A stack of pairs for each count. Counts only fall, so a pair is moved when it is met.
    cdef Vector tops
    cdef Vector below  # per pair

    def __cinit__(self, bint must_pay=False):
        self.must_pay = must_pay
        self.tops, self.below = Vector(), Vector()

    cdef int32_t choose(self, Text text) except -2 nogil:
        cdef int32_t pair, count
        for pair in range(self.below.size, text.n_pairs):
            push(self.below, NONE)
            self._file(pair, text.pairs[pair].count)
        while self.tops.size > 2:
            tick(&text.work, 1)
            count = self.tops.size - 1
            pair = self.tops.items[count]
            if pair == NONE:
                pop(self.tops)
                continue
            self.tops.items[count] = self.below.items[pair]
            if text.pairs[pair].count < count:
                self._file(pair, text.pairs[pair].count)
            elif not self.must_pay or pays(text, &text.pairs[pair]):
                return pair
        return NONE

    cdef inline int _file(self, int32_t pair, int32_t count) except -1 nogil:
        if count >= 2:
            while self.tops.size <= count:
                push(self.tops, NONE)
            self.below.items[pair] = self.tops.items[count]
            self.tops.items[count] = pair
        return 0


@cython.final
cdef class MostSaving(Priority):
    """The pair that lowers the description length most; of equals, the oldest.

    A replacement changes what every other pair would save, so each choice looks at them all.
    With more than `max_exact` pairs, one look serves for all that save nearly as much as the best.
    The bar then falls geometrically, which keeps the looks few.
    """

    cdef Py_ssize_t max_exact
    cdef Vector repeats
    cdef int32_t n_seen
    cdef Vector shortlist  # pairs that may save more than the bar
    cdef double bar

    def __cinit__(self, Py_ssize_t max_exact=1 << 14):
        self.max_exact, self.bar = max_exact, INFINITY
        self.repeats, self.shortlist = Vector(), Vector()

    cdef int32_t choose(self, Text text) except -2 nogil:
        cdef int32_t pair
        for pair in range(self.n_seen, text.n_pairs):
            push(self.repeats, pair)
            push(self.shortlist, pair)
        self.n_seen = text.n_pairs
        while self.shortlist.size:
            pair = pop(self.shortlist)
            tick(&text.work, 1)
            if text.pairs[pair].count >= 2 and saving_of(text, &text.pairs[pair]) > self.bar:
                return pair
        return self._look_at_all(text)

    cdef int32_t _look_at_all(self, Text text) except -2 nogil:
        """Return the best pair, and set the bar and the shortlist."""
        cdef int32_t pair, count, best = NONE
        cdef double[N_COMMON_COUNTS] by_count
        cdef Py_ssize_t i, n_kept = 0
        cdef double saving, most = 0, margin = min_gain(text.n_written)
        cdef bint is_exact = self.repeats.size <= self.max_exact
        cdef double share = 1 if is_exact else NEARLY
        for count in range(2, min(N_COMMON_COUNTS, text.n_written)):
            by_count[count] = gain_of_count(text, count)
        for i in range(self.repeats.size):
            pair = self.repeats.items[i]
            if text.pairs[pair].count < 2:
                continue
            self.repeats.items[n_kept] = pair
            n_kept += 1
            count = text.pairs[pair].count
            saving = by_count[count] if count < N_COMMON_COUNTS else gain_of_count(text, count)
            if saving > share * most:  # the other part is never positive
                saving += gain_of_symbols(text, &text.pairs[pair])
                if saving > share * most:
                    push(self.shortlist, pair)
                if saving > most + margin:
                    best, most = pair, saving
        self.repeats.size = n_kept
        self.bar = INFINITY if is_exact else share * most + margin
        tick(&text.work, n_kept)
        return best


cdef inline bint pays(Text text, const Pair* pair) noexcept nogil:
    if n_absorbed(text, pair):
        return True
    return saving_of(text, pair) > min_gain(text.n_written)


cdef inline double saving_of(Text text, const Pair* pair) noexcept nogil:
    return gain_of_count(text, pair.count) + gain_of_symbols(text, pair)


cdef inline double gain_of_count(Text text, int64_t count) noexcept nogil:
    return rule_gain(text.n_written, text.n_bodies, count, 2)


cdef inline double gain_of_symbols(Text text, const Pair* pair) noexcept nogil:
    if pair.left == pair.right:
        return symbol_gain(text.uses.items[pair.left], pair.count, 2)
    return (
        symbol_gain(text.uses.items[pair.left], pair.count, 1)
        + symbol_gain(text.uses.items[pair.right], pair.count, 1)
    )
