"""Pair replacement: turn one pair of adjacent symbols after another into a rule.

Every occurrence of a pair comes into being at once, when the later of its two symbols does. So a
pair's places are written once, as a sorted array, and after that its count can only fall. That
needs no hash table and no linked lists of occurrences.
"""

import numpy as np

cimport cython

from .buffers cimport NONE, prefetch, push, reserve, tick

from .bodies import MAX_TOKENS, Bodies
from .derivation import body_lengths

cdef enum:
    LOOK_AHEAD = 8  # places whose cells are fetched before they are needed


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
    return text.to_bodies(bodies)


cdef class Priority:
    """Decides which pair is next. One object serves one call of `replace_pairs`."""

    cdef int32_t choose(self, Text text) except -2 nogil:
        """A pair that occurs at least twice, or NONE to stop."""
        return NONE


@cython.final
cdef class Text:
    """Bodies as linked cells, with the pairs that repeat in them."""

    def __cinit__(self, bodies, int64_t max_length):
        n_symbols = bodies.n_terminals + bodies.n_rules
        self.n_terminals = bodies.n_terminals
        self.n_bodies = len(bodies.offsets) - 1
        self.n_written = len(bodies.symbols) + self.n_bodies
        self.places = Vector(2 * self.n_written)
        self.pair_memory, self.rules = Vector(), Vector()
        self.before, self.behind = Vector(self.n_written), Vector(2 * self.n_written)
        self.uses, self.tally = Vector(n_symbols), Vector(n_symbols)
        self.uses.size = self.tally.size = n_symbols
        self.uses.items[:] = 0
        self.tally.items[:] = 0
        self.lengths = Vector(n_symbols)
        self.lengths.size = n_symbols
        self.lengths.array[:self.n_terminals] = 1
        if bodies.n_rules:
            self.lengths.array[self.n_terminals:] = body_lengths(bodies)[:bodies.n_rules]
        self.max_length = max_length
        self._lay_out(bodies)
        self.n_shared = np.count_nonzero(self.uses.array[self.n_terminals:] > 1)
        self._find_first_pairs(self.n_written + 1)

    cdef int _lay_out(self, bodies) except -1:
        cdef const int32_t[::1] symbols = bodies.symbols, offsets = bodies.offsets
        self.cell_memory = np.empty(4 * (self.n_written + 1), np.int32)
        cdef int32_t[::1] memory = self.cell_memory
        cdef Py_ssize_t body, i
        cdef int32_t cell = 1
        self.cells = <Cell*>&memory[0]
        self.cells[0] = Cell(NONE, NONE, NONE, 1)
        with nogil:
            for body in range(self.n_bodies):
                for i in range(offsets[body], offsets[body + 1]):
                    self.cells[cell] = Cell(symbols[i], NONE, cell - 1, cell + 1)
                    self.uses.items[symbols[i]] += 1
                    cell += 1
                    tick(&self.work, 1)
                self.cells[cell] = Cell(NONE, NONE, cell - 1, cell + 1)
                cell += 1
        return 0

    cdef int _find_first_pairs(self, Py_ssize_t n_cells) except -1:
        """Sort the cells by symbol, then group each symbol's cells by what follows."""
        cdef int32_t[::1] cursors = np.empty(self.uses.size, np.int32)
        cdef int32_t[:, ::1] by_symbol = np.empty((n_cells, 2), np.int32)
        cdef int32_t cell, symbol, total = 0
        cdef Py_ssize_t i
        with nogil:
            for symbol in range(self.uses.size):
                cursors[symbol] = total
                total += self.uses.items[symbol]
            for cell in range(n_cells):
                symbol = self.cells[cell].symbol
                if symbol != NONE:
                    by_symbol[cursors[symbol], 0] = cell
                    by_symbol[cursors[symbol], 1] = self.cells[cell + 1].symbol
                    cursors[symbol] += 1
                tick(&self.work, 1)
            for symbol in range(self.uses.size):
                for i in range(cursors[symbol] - self.uses.items[symbol], cursors[symbol]):
                    note(self.behind, by_symbol[i, 0], by_symbol[i, 1])
                    tick(&self.work, 1)
                self._add_pairs(self.behind, symbol, True)
        return 0

    cdef int _add_pairs(self, Vector found, int32_t symbol, bint is_left) except -1 nogil:
        """Record the repeats among `found`, pairs of `symbol` and another, and empty it."""
        cdef int32_t first_new = self.n_pairs, pair, other, tally
        cdef int64_t room = self.max_length - self.lengths.items[symbol]
        cdef Py_ssize_t i
        for i in range(0, found.size, 2):
            self.tally.items[found.items[i + 1]] += 1
        # From here a symbol's tally is its count until its pair is made, then ~ that pair.
        for i in range(0, found.size, 2):
            other = found.items[i + 1]
            tally = self.tally.items[other]
            if tally == 0 or tally == 1 or (tally > 1 and self.lengths.items[other] > room):
                self.tally.items[other] = 0
                continue
            if tally > 1:
                self._new_pair(symbol if is_left else other, other if is_left else symbol, tally)
                self.tally.items[other] = ~(self.n_pairs - 1)
            pair = ~self.tally.items[other]
            self.places.items[self.pairs[pair].stop] = found.items[i]
            self.pairs[pair].stop += 1
            self.cells[found.items[i]].pair = pair
            tick(&self.work, 1)
        for pair in range(first_new, self.n_pairs):
            self.tally.items[self.pairs[pair].right if is_left else self.pairs[pair].left] = 0
            if self.pairs[pair].left == self.pairs[pair].right:
                self._discount_overlaps(&self.pairs[pair])
        found.size = 0
        return 0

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

    cdef void _discount_overlaps(self, Pair* pair) noexcept nogil:
        cdef int32_t i, taken = NONE
        for i in range(pair.first, pair.stop):
            if self.places.items[i] == taken:
                pair.count -= 1
            else:
                taken = self.cells[self.places.items[i]].next

    cdef inline void _forget(self, int32_t cell, bint run_goes_left) noexcept nogil:
        """Lose the pair at `cell`. If it is `x x`, it is at one end of a run."""
        cdef int32_t pair = self.cells[cell].pair
        cdef bint counted = True
        if pair == NONE:
            return
        self.cells[cell].pair = NONE
        if self.pairs[pair].left == self.pairs[pair].right:
            # Only a run of even length loses a pair with one symbol. When the most frequent pair
            # is being replaced, all runs together are at most three times its count long.
            while True:
                cell = self.cells[cell].prev if run_goes_left else self.cells[cell].next
                if self.cells[cell].pair != pair:
                    break
                counted = not counted
                self.work += 1
        self.pairs[pair].count -= counted

    cdef int replace(self, int32_t pair) except -1 nogil:
        cdef Pair chosen = self.pairs[pair]
        cdef int32_t rule = self.uses.size, i, cell, second, before, behind
        cdef Cell* cells = self.cells
        for i in range(chosen.first, chosen.stop):
            if i + LOOK_AHEAD < chosen.stop:
                prefetch(&cells[self.places.items[i + LOOK_AHEAD]])
            cell = self.places.items[i]
            if cells[cell].pair != pair:
                continue
            before, second = cells[cell].prev, cells[cell].next
            behind = cells[second].next
            self._forget(before, True)
            if cells[second].pair == pair:
                cells[second].pair = NONE
            self._forget(second, False)
            cells[cell] = Cell(rule, NONE, before, behind)
            cells[behind].prev = cell
            if cells[before].symbol == rule:
                # That rule was noted with the symbol that has just been replaced.
                self.behind.items[self.behind.size - 1] = rule
            else:
                note(self.before, before, cells[before].symbol)
            note(self.behind, cell, cells[behind].symbol)
            tick(&self.work, 1)

        self.pairs[pair].count = 0
        self.n_shared += 1 - n_absorbed(self, &chosen)
        push(self.lengths, self.lengths.items[chosen.left] + self.lengths.items[chosen.right])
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
                    cell = self.cells[cell].next
                    while self.cells[cell].symbol != NONE:
                        push(symbols, self.cells[cell].symbol)
                        cell = self.cells[cell].next
                        tick(&self.work, 1)
                push(offsets, symbols.size)
        return Bodies(original.n_terminals, n_old + n_new, symbols.to_array(), offsets.to_array())


cdef inline int note(Vector found, int32_t cell, int32_t other) except -1 nogil:
    if other != NONE:
        push(found, cell)
        push(found, other)
    return 0
