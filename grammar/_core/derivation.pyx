"""Walks over a grammar. None recurses, so depth is no limit."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from .buffers cimport NONE, Vector, pop, push, reserve, tick

from .bodies import MAX_TOKENS, Bodies

cdef enum:
    RUN = 4096  # symbols copied between two checks for room and for Ctrl-C

cdef struct Written:
    int32_t symbol  # 0, which is a terminal, in an empty row
    int32_t start
    int32_t length


def rewrite(bodies, keep=None):
    """Inline the rules that `keep` does not flag, drop unused ones, and renumber the rest.

    The input's rules may come in any order. The output's come in the order in which a walk over
    the sequences completes them, so equal grammars have equal arrays.
    """
    cdef const int32_t[::1] symbols = bodies.symbols, offsets = bodies.offsets
    cdef int32_t n_terminals = bodies.n_terminals, n_rules = bodies.n_rules
    cdef const uint8_t[::1] kept = keep
    # Terminals have their names from the start, so one test serves them and the finished rules.
    cdef int32_t[::1] names = np.arange(n_terminals + n_rules, dtype=np.int32)
    # Unfinished bodies pile up on the start bodies; a rule moves to `written` once it is whole.
    cdef Vector pile = Vector(symbols.shape[0]), written = Vector(symbols.shape[0])
    cdef Vector start_ends = Vector(), ends = Vector(), callers = Vector()
    cdef int32_t start, rule, at, stop, base, symbol
    cdef Py_ssize_t i, work = 0
    with nogil:
        names[n_terminals:] = NONE
        push(ends, 0)
        for start in range(n_rules, offsets.shape[0] - 1):
            at, stop = offsets[start], offsets[start + 1]
            while at < stop or callers.size:
                tick(&work, 1)
                if at == stop:
                    base, rule, stop, at = pop(callers), pop(callers), pop(callers), pop(callers)
                    if keep is None or kept[rule]:
                        symbol = names[n_terminals + rule] = n_terminals + ends.size - 1
                        move_top(pile, base, written)
                        push(ends, written.size)
                        push(pile, symbol)
                    continue
                at = pile_named(&symbols[0], at, min(stop, at + RUN), &names[0], pile, &work)
                if at < stop and names[symbols[at]] == NONE:
                    rule = symbols[at] - n_terminals
                    at += 1
                    push(callers, at)
                    push(callers, stop)
                    push(callers, rule)
                    push(callers, pile.size)
                    at, stop = offsets[rule], offsets[rule + 1]
            push(start_ends, pile.size)
        n_rules = ends.size - 1
        for i in range(start_ends.size):
            push(ends, written.size + start_ends.items[i])
        move_top(pile, 0, written)
    return Bodies(n_terminals, n_rules, written.to_array(), ends.to_array())


cdef inline int32_t pile_named(
    const int32_t* symbols,
    int32_t start,
    int32_t stop,
    const int32_t* names,
    Vector pile,
    Py_ssize_t* work,
) except -1 nogil:
    """Pile the symbols' names up to the first that has none, and return its place."""
    reserve(pile, stop - start)
    cdef int32_t* top = &pile.items[pile.size]
    cdef int32_t n = 0
    while start + n < stop and names[symbols[start + n]] != NONE:
        top[n] = names[symbols[start + n]]
        n += 1
    pile.size += n
    work[0] += n
    return start + n


cdef inline int move_top(Vector source, Py_ssize_t base, Vector target) except -1 nogil:
    cdef Py_ssize_t i
    reserve(target, source.size - base)
    for i in range(source.size - base):
        target.items[target.size + i] = source.items[base + i]
    target.size += source.size - base
    source.size = base
    return 0


def body_lengths(bodies):
    """The tokens that each body expands to, or MAX_TOKENS + 1 for any more than MAX_TOKENS."""
    cdef const int32_t[::1] symbols = bodies.symbols, offsets = bodies.offsets
    cdef int32_t n_terminals = bodies.n_terminals
    result = np.empty(offsets.shape[0] - 1, np.int64)
    cdef int64_t[::1] lengths = result
    cdef int64_t length, too_long = MAX_TOKENS + 1
    cdef Py_ssize_t body, i, work = 0
    with nogil:
        for body in range(lengths.shape[0]):
            length = 0
            for i in range(offsets[body], offsets[body + 1]):
                length += 1 if symbols[i] < n_terminals else lengths[symbols[i] - n_terminals]
                tick(&work, 1)
            lengths[body] = min(length, too_long)
    return result


def symbol_counts(bodies):
    """How often the derivation of the input uses each terminal and each rule."""
    cdef const int32_t[::1] symbols = bodies.symbols, offsets = bodies.offsets
    cdef int32_t n_terminals = bodies.n_terminals, n_rules = bodies.n_rules
    result = np.zeros(n_terminals + n_rules, np.int64)
    cdef int64_t[::1] counts = result
    cdef int64_t weight
    cdef Py_ssize_t body, i, work = 0
    with nogil:
        for body in range(offsets.shape[0] - 2, -1, -1):
            weight = counts[n_terminals + body] if body < n_rules else 1
            for i in range(offsets[body], offsets[body + 1]):
                counts[symbols[i]] += weight
                tick(&work, 1)
    return result


def saving_rules(bodies, const int64_t[::1] min_savings):
    """Flag the rules that lower `size + n_rules` by at least their `min_savings`.

    Rules are judged in order, each with the unflagged ones before it inlined.
    """
    cdef const int32_t[::1] symbols = bodies.symbols, offsets = bodies.offsets
    cdef const int64_t[::1] uses = bodies.uses()
    cdef int32_t n_terminals = bodies.n_terminals
    result = np.empty(bodies.n_rules, np.bool_)
    cdef uint8_t[::1] is_kept = result
    cdef int64_t[::1] widths = np.ones(uses.shape[0], np.int64)  # the symbols that a use becomes
    cdef int64_t size
    cdef Py_ssize_t rule, i, work = 0
    with nogil:
        for rule in range(is_kept.shape[0]):
            size = 0
            for i in range(offsets[rule], offsets[rule + 1]):
                size += widths[symbols[i]]
                tick(&work, 1)
            is_kept[rule] = uses[n_terminals + rule] * (size - 1) - (size + 1) >= min_savings[rule]
            if not is_kept[rule]:
                widths[n_terminals + rule] = size
    return result


def expand(bodies, const int32_t[::1] roots, Py_ssize_t length):
    """The terminals that `roots` derive, of which there must be exactly `length`."""
    cdef const int32_t[::1] symbols = bodies.symbols, offsets = bodies.offsets
    cdef int32_t n_terminals = bodies.n_terminals
    result = np.empty(length, np.int32)
    cdef int32_t[::1] codes = result
    # A rule that has been written is copied from there. A short call gets a small table for that,
    # in which rules take each other's rows.
    cdef int32_t mask = (1LL << int(min(bodies.n_rules, length)).bit_length()) - 1
    cdef int32_t[:, ::1] memory = np.zeros((mask + 1, 3), np.int32)
    cdef Written* table = <Written*>&memory[0, 0]
    cdef Written known
    cdef Vector pending = Vector()  # symbols; a rule's start and its ~symbol lie under its body
    cdef Py_ssize_t root, i, n_written = 0, work = 0
    cdef int32_t symbol, rule, start
    with nogil:
        for root in range(roots.shape[0]):
            push(pending, roots[root])
            while pending.size:
                symbol = pop(pending)
                if symbol < 0:
                    start = pop(pending)
                    table[~symbol & mask] = Written(~symbol, start, n_written - start)
                elif symbol < n_terminals:
                    codes[n_written] = symbol
                    n_written += 1
                    tick(&work, 1)
                elif table[symbol & mask].symbol == symbol:
                    known = table[symbol & mask]
                    memcpy(&codes[n_written], &codes[known.start], known.length * sizeof(int32_t))
                    n_written += known.length
                    tick(&work, known.length)
                else:
                    rule = symbol - n_terminals
                    push(pending, n_written)
                    push(pending, ~symbol)
                    for i in range(offsets[rule + 1] - 1, offsets[rule] - 1, -1):
                        push(pending, symbols[i])
    return result


def excerpt(bodies, const int64_t[::1] lengths, int32_t body, int64_t start, int64_t stop):
    """A slice of a body's expansion, found without expanding the rules outside it."""
    cdef const int32_t[::1] symbols = bodies.symbols, offsets = bodies.offsets
    cdef int32_t n_terminals = bodies.n_terminals, at = offsets[body], end = offsets[body + 1]
    cdef Vector codes = Vector(), callers = Vector()
    cdef int64_t position = 0
    cdef Py_ssize_t work = 0
    cdef int32_t rule
    with nogil:
        while position < stop and (at < end or callers.size):
            tick(&work, 1)
            if at == end:
                end, at = pop(callers), pop(callers)
                continue
            rule = symbols[at] - n_terminals
            at += 1
            if rule < 0:
                if position >= start:
                    push(codes, rule + n_terminals)
                position += 1
            elif position + lengths[rule] <= start:
                position += lengths[rule]
            else:
                push(callers, at)
                push(callers, end)
                at, end = offsets[rule], offsets[rule + 1]
    return codes.to_array()
