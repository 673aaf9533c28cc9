"""Pair replacement: turn one pair of adjacent symbols after another into a rule.

Every occurrence of a pair comes into being at once, when the later of its two symbols does. So a
pair's places are written once, as a sorted array, and after that its count can only fall. That
needs no hash table and no linked lists of occurrences.

A new rule keeps the cells of the symbols that it replaces, and stands in the first and the last. So
the cells need no links either: a pair's place says where its neighbours are.
"""

import numpy as np

cimport cython

from .buffers cimport NONE, prefetch, push, reserve, tick

from .bodies import MAX_TOKENS, Bodies
from .derivation import body_lengths

cdef enum:
    LOOK_AHEAD = 16  # places whose cells are fetched before they are needed
    MAX_TABLE = 1 << 17  # entries in a table of all pairs, which must fit the cache


def replace_pairs(
    bodies,
    Priority priority not None,
    int64_t max_rules=MAX_TOKENS,
    int64_t max_length=MAX_TOKENS,
):
    """Replace pairs, in all bodies, for as long as `priority` names one.

    It stops short of more than `max_rules` rules that are used twice, and makes none that expands
    to more than `max_length` tokens. The rules of the result are in no particular order.
    """
    cdef Text text = Text(bodies, max_length)
    cdef int32_t pair
    with nogil:
        while True:
            pair = priority.choose(text)
            if pair == NONE or text.n_shared + 1 - n_absorbed(text, &text.pairs[pair]) > max_rules:
                break
            text.replace(pair)
    return text.to_bodies(bodies) if text.rules.size else bodies


cdef class Priority:
    """Decides which pair is next. One object serves one call of `replace_pairs`."""

    cdef int32_t choose(self, Text text) except -2 nogil:
        """A pair that occurs at least twice, or NONE to stop."""
        return NONE


@cython.final
cdef class Text:
    """Bodies as a row of cells, with the pairs that repeat in them."""

    def __cinit__(self, bodies, int64_t max_length):
        n_symbols = bodies.n_terminals + bodies.n_rules
        self.n_terminals = bodies.n_terminals
        self.n_bodies = len(bodies.offsets) - 1
        self.n_written = len(bodies.symbols) + self.n_bodies
        self.places = Vector(2 * self.n_written + 1)
        self.pair_memory, self.rules = Vector(), Vector()
        self.before, self.behind = Vector(self.n_written), Vector(2 * self.n_written)
        self.uses, self.tally = Vector(n_symbols), Vector(n_symbols)
        self.uses.size = self.tally.size = n_symbols
        self.tally.items[:] = 0
        self.lengths, self.spans = Vector(n_symbols), Vector(n_symbols)
        self.lengths.size = self.spans.size = n_symbols
        self.spans.items[:] = 1
        self.lengths.array[:self.n_terminals] = 1
        if bodies.n_rules:
            self.lengths.array[self.n_terminals:] = body_lengths(bodies.rules_alone())
        self.max_length = max_length
        self.uses.array[:] = bodies.uses()
        self.n_shared = np.count_nonzero(self.uses.array[self.n_terminals:] > 1)
        self._lay_out(bodies)

    cdef int _lay_out(self, bodies) except -1:
        """Find the first pairs, and then write the cells."""
        cdef const int32_t[::1] symbols = bodies.symbols, offsets = bodies.offsets
        cdef Py_ssize_t width = self.uses.size, body, i, work = 0
        cdef bint is_table = width * width <= min(self.n_written, MAX_TABLE)
        # Per symbol: where in `found` its row is, or else the pair that it next begins.
        cdef int32_t[::1] firsts = np.empty(width, np.int32)
        cdef const int32_t[::1] found
        if is_table:
            found = self._pairs_by_table(bodies, firsts)
        else:
            found = self._pairs_by_sort(bodies, firsts)
        self.cell_memory = np.empty(2 * (self.n_written + 1), np.int32)
        cdef int32_t[::1] memory = self.cell_memory
        cdef int32_t pair, cell = 1
        cdef Cell* cells = <Cell*>&memory[0]
        cdef Pair* pairs = self.pairs
        cdef int32_t* places = &self.places.items[0]
        self.cells = cells
        with nogil:
            cells[0] = Cell(NONE, NONE)
            for body in range(self.n_bodies):
                for i in range(offsets[body], offsets[body + 1]):
                    if i == offsets[body]:
                        pair = NONE
                    elif is_table:
                        pair = found[firsts[symbols[i - 1]] + symbols[i]]
                    else:
                        pair = found[firsts[symbols[i - 1]]]
                        firsts[symbols[i - 1]] += 1
                    cells[cell].symbol = symbols[i]
                    place(cells, pairs, places, pair, cell)
                    cell += 1
                    tick(&work, 1)
                cells[cell] = Cell(NONE, NONE)
                cell += 1
            self._discount_overlaps(0)
        return 0

    cdef object _pairs_by_sort(self, bodies, int32_t[::1] firsts):
        """The pair at each place, or NONE, in the order of a stable sort by left symbol."""
        cdef const int32_t[::1] symbols = bodies.symbols, offsets = bodies.offsets
        np.subtract(np.cumsum(self.uses.array), self.uses.array, out=firsts.base)
        cdef int32_t[::1] stops = np.array(firsts)
        cdef int32_t[::1] others = self.before.items  # which is not yet in use
        cdef Py_ssize_t body, i, work = 0
        cdef int32_t symbol
        with nogil:
            for body in range(self.n_bodies):
                for i in range(offsets[body], offsets[body + 1] - 1):
                    others[stops[symbols[i]]] = symbols[i + 1]
                    stops[symbols[i]] += 1
                    tick(&work, 1)
            for symbol in range(self.uses.size):
                self._name_pairs(others, firsts[symbol], stops[symbol], 1, symbol, True)
        return self.before.array

    cdef object _pairs_by_table(self, bodies, int32_t[::1] firsts):
        """The pair of any two symbols, or NONE. The pairs get the numbers that sorting gives."""
        cdef const int32_t[::1] symbols = bodies.symbols, offsets = bodies.offsets
        cdef Py_ssize_t width = self.uses.size, body, i, work = 0
        firsts.base[:] = width * np.arange(width)
        result = np.zeros(width * width, np.int32)
        cdef int32_t[::1] table = result
        cdef Vector met = Vector()
        cdef int32_t key, count, left, right
        cdef int64_t room
        with nogil:
            for body in range(self.n_bodies):
                for i in range(offsets[body], offsets[body + 1] - 1):
                    key = symbols[i] * width + symbols[i + 1]
                    if not table[key]:
                        push(met, key)
                    table[key] += 1
                    tick(&work, 1)
        keys = met.to_array()
        for key in keys[np.argsort(keys // width, kind="stable")].tolist():
            count, table[key], left, right = table[key], NONE, key // width, key % width
            room = self.max_length - self.lengths.items[left]
            if count > 1 and self.lengths.items[right] <= room:
                table[key] = self.n_pairs
                self._new_pair(left, right, count)
        return result

    cdef int _add_pairs(self, Vector found, int32_t symbol, bint is_left) except -1 nogil:
        """Record the repeats among `found`, pairs of `symbol` and another, and empty it."""
        if not found.size:
            return 0
        cdef int32_t first_new = self.n_pairs
        self._name_pairs(found.items, 1, found.size, 2, symbol, is_left)
        cdef const int32_t* items = &found.items[0]
        cdef int32_t* places = &self.places.items[0]
        cdef Py_ssize_t i, work = 0
        for i in range(0, found.size, 2):
            if i + 2 * LOOK_AHEAD < found.size:
                prefetch(&self.cells[items[i + 2 * LOOK_AHEAD]])
            place(self.cells, self.pairs, places, items[i + 1], items[i])
            tick(&work, 1)
        self._discount_overlaps(first_new)
        found.size = 0
        return 0

    cdef int _name_pairs(
        self,
        int32_t[::1] others,
        Py_ssize_t first,
        Py_ssize_t stop,
        Py_ssize_t step,
        int32_t symbol,
        bint is_left,
    ) except -1 nogil:
        """Replace each of a slice of `others` by its pair with `symbol`, or NONE if no repeat."""
        cdef int32_t* tally = &self.tally.items[0]
        cdef int32_t first_new = self.n_pairs, pair, other
        cdef int64_t room = self.max_length - self.lengths.items[symbol]
        cdef Py_ssize_t i = first
        while i < stop:
            tally[others[i]] += 1
            i += step
        # From here a symbol's tally is its count until it is first met, then ~ its pair.
        i = first
        while i < stop:
            other = others[i]
            if tally[other] > 1 and self.lengths.items[other] <= room:
                self._new_pair(
                    symbol if is_left else other, other if is_left else symbol, tally[other]
                )
                tally[other] = ~(self.n_pairs - 1)
            tally[other] = min(tally[other], ~NONE)
            others[i] = ~tally[other]
            i += step
        for pair in range(first_new, self.n_pairs):
            tally[self.pairs[pair].right if is_left else self.pairs[pair].left] = 0
        return tick(&self.work, 1 + stop - first)

    cdef int _new_pair(self, int32_t left, int32_t right, int32_t count) except -1 nogil:
        cdef Py_ssize_t width = sizeof(Pair) // sizeof(int32_t)
        reserve(self.places, count)
        reserve(self.pair_memory, width)
        self.pair_memory.size += width
        self.pairs = <Pair*>&self.pair_memory.items[0]
        self.pairs[self.n_pairs] = Pair(left, right, count, self.places.size, self.places.size)
        self.places.size += count
        self.n_pairs += 1
        return 0

    cdef void _discount_overlaps(self, int32_t first_pair) noexcept nogil:
        cdef Pair* pair
        cdef int32_t number, i, taken
        for number in range(first_pair, self.n_pairs):
            pair, taken = &self.pairs[number], NONE
            if pair.left != pair.right:
                continue
            for i in range(pair.first, pair.stop):
                if self.places.items[i] == taken:
                    pair.count -= 1
                else:
                    taken = self.places.items[i] + self.spans.items[pair.left]

    cdef inline void _forget(self, Cell* cell, bint is_run, Py_ssize_t step) noexcept nogil:
        """Lose the pair at `cell`. If it is `x x`, it is at one end of a run, `step` from more."""
        cdef int32_t pair = cell.pair
        cdef bint counted = True
        if pair == NONE:
            return
        cell.pair = NONE
        # Only a run of even length loses a pair with one symbol. When the most frequent pair
        # is being replaced, all runs together are at most three times its count long.
        while is_run and cell[step].pair == pair:
            cell += step
            counted = not counted
            self.work += 1
        self.pairs[pair].count -= counted

    cdef int replace(self, int32_t pair) except -1 nogil:
        cdef Pair chosen = self.pairs[pair]
        cdef int32_t rule = self.uses.size
        cdef Py_ssize_t left = self.spans.items[chosen.left], right = self.spans.items[chosen.right]
        cdef Py_ssize_t i, start, stop
        cdef const int32_t* places = &self.places.items[0]
        cdef Cell* cells = self.cells
        for i in range(chosen.first - LOOK_AHEAD, chosen.stop):
            if i + LOOK_AHEAD < chosen.stop:
                prefetch(&cells[places[i + LOOK_AHEAD] - left - 1])
                prefetch(&cells[places[i + LOOK_AHEAD] + right])
            if i < chosen.first or cells[places[i]].pair != pair:
                continue
            start, stop = places[i] - left, places[i] + right
            cells[places[i]].pair = NONE
            self._forget(&cells[start], cells[start - 1].symbol == chosen.left, -left)
            if cells[stop].pair == pair:
                cells[stop].pair = NONE
            self._forget(&cells[stop], cells[stop].symbol == chosen.right, right)
            cells[start].symbol = cells[stop - 1].symbol = rule
            if cells[start - 1].symbol == rule:
                # That rule was noted with the symbol that has just been replaced.
                self.behind.items[self.behind.size - 1] = rule
            else:
                note(self.before, start, cells[start - 1].symbol)
            note(self.behind, stop, cells[stop].symbol)
            tick(&self.work, 1)

        self.pairs[pair].count = 0
        self.n_shared += 1 - n_absorbed(self, &chosen)
        push(self.lengths, self.lengths.items[chosen.left] + self.lengths.items[chosen.right])
        push(self.spans, left + right)
        push(self.rules, chosen.left)
        push(self.rules, chosen.right)
        push(self.uses, chosen.count)
        push(self.tally, 0)
        self.uses.items[chosen.left] -= chosen.count - 1
        self.uses.items[chosen.right] -= chosen.count - 1
        self.n_bodies += 1
        self.n_written += 3 - chosen.count
        self._add_pairs(self.before, rule, False)
        self._add_pairs(self.behind, rule, True)
        return 0

    cdef object to_bodies(self, original):
        cdef Py_ssize_t n_old = original.n_rules, n_new = self.rules.size // 2, body, i
        cdef Vector symbols = Vector(self.n_written - self.n_bodies)
        cdef Vector offsets = Vector(self.n_bodies + 1)
        cdef int32_t cell = 0
        with nogil:
            push(offsets, 0)
            for body in range(self.n_bodies):
                if n_old <= body < n_old + n_new:
                    for i in range(2):
                        push(symbols, self.rules.items[2 * (body - n_old) + i])
                else:
                    cell += 1
                    while self.cells[cell].symbol != NONE:
                        push(symbols, self.cells[cell].symbol)
                        cell += self.spans.items[self.cells[cell].symbol]
                        tick(&self.work, 1)
                push(offsets, symbols.size)
        return Bodies(original.n_terminals, n_old + n_new, symbols.to_array(), offsets.to_array())


cdef inline void place(
    Cell* cells, Pair* pairs, int32_t* places, int32_t pair, int32_t cell
) noexcept nogil:
    cells[cell].pair = pair
    if pair != NONE:
        places[pairs[pair].stop] = cell
        pairs[pair].stop += 1


cdef inline int note(Vector found, int32_t cell, int32_t other) except -1 nogil:
    if other != NONE:
        push(found, cell)
        push(found, other)
    return 0
