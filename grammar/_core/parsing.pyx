"""The cheapest way to write sequences with a given set of rules."""

import numpy as np

from libc.stdint cimport int32_t

from .automaton cimport ROOT, Automaton, advance
from .buffers cimport NONE, Vector, push, tick


def cheapest_parse(
    Automaton rules not None,
    sequences,
    const double[::1] costs,
    bint are_the_rules,
    Py_ssize_t max_candidates,
):
    """Parse each sequence at least cost, and return the symbols and offsets of the bodies.

    `costs` has one entry for each terminal of `sequences`, then one for each pattern of `rules`.
    If the sequences `are_the_rules`, their own expansions, no one rule may span a whole one.
    At each position only the `max_candidates` longest matches are tried.
    """
    cdef const int32_t[::1] codes = sequences.symbols, offsets = sequences.offsets
    cdef int32_t n_terminals = sequences.n_terminals
    cdef Py_ssize_t longest = np.diff(sequences.offsets).max(initial=0)
    # For each prefix of a sequence: the cost of its best parse, and the last symbol of that.
    cdef double[::1] least = np.zeros(longest + 1)
    cdef int32_t[::1] choices = np.empty(longest + 1, np.int32)
    cdef Vector symbols = Vector(), ends = Vector(offsets.shape[0])
    cdef Py_ssize_t sequence, length, stop, n_tried, work = 0
    cdef int32_t state, rule, choice
    cdef double cost, best
    with nogil:
        push(ends, 0)
        for sequence in range(offsets.shape[0] - 1):
            length = offsets[sequence + 1] - offsets[sequence]
            state = ROOT
            for stop in range(1, length + 1):
                choice = codes[offsets[sequence] + stop - 1]
                best = least[stop - 1] + costs[choice]
                state = advance(rules, state, choice)
                rule = rules.longest[state]
                if stop == length and are_the_rules:
                    rule = rules.shorter[rule]
                n_tried = 0
                while rule != NONE and n_tried < max_candidates:
                    cost = least[stop - rules.lengths[rule]] + costs[n_terminals + rule]
                    choice = n_terminals + rule if cost < best else choice
                    best = min(cost, best)
                    rule = rules.shorter[rule]
                    n_tried += 1
                least[stop] = best
                choices[stop] = choice
                tick(&work, 1 + n_tried)
            stop = length
            while stop:
                choice = choices[stop]
                push(symbols, choice)
                stop -= 1 if choice < n_terminals else rules.lengths[choice - n_terminals]
                tick(&work, 1)
            reverse_from(symbols, ends.items[sequence])
            push(ends, symbols.size)
    return symbols.to_array(), ends.to_array()


cdef void reverse_from(Vector vector, Py_ssize_t low) noexcept nogil:
    cdef Py_ssize_t high = vector.size - 1
    while low < high:
        vector.items[low], vector.items[high] = vector.items[high], vector.items[low]
        low += 1
        high -= 1
