"""What can be known about a grammar's rules, each array worked out on first use."""

from functools import cached_property

import numpy as np

from grammar import description
from grammar._core import derivation, parsing, search
from grammar._core.automaton import Automaton
from grammar._core.bodies import Bodies, Floats, Int32s, Int64s, without_rules
from grammar._core.ledger import Ledger
from grammar.expansion import expand_bodies, expand_rules, expand_starts


class Facts:
    def __init__(self, bodies: Bodies) -> None:
        self._bodies = bodies

    @cached_property
    def lengths(self) -> Int64s:
        """The tokens in the expansion of each rule, then of each start body."""
        return derivation.body_lengths(self._bodies)

    @cached_property
    def counts(self) -> Int64s:
        return self._symbol_counts[self._bodies.n_terminals :]

    @cached_property
    def bits(self) -> float:
        return description.bits(self._bodies)

    @cached_property
    def flat_bits(self) -> float:
        token_counts = self._symbol_counts[: self._bodies.n_terminals]
        return description.entropy_bits(token_counts, self._bodies.n_starts)

    @cached_property
    def sequence_bits(self) -> Floats:
        costs = description.start_bits(self._bodies)
        costs.flags.writeable = False
        return costs

    @cached_property
    def bits_saved(self) -> Floats:
        return Ledger(self._bodies).savings(np.arange(self._bodies.n_rules))

    @cached_property
    def support(self) -> Int64s:
        if self._bodies.n_starts == 1:
            return np.ones(self._bodies.n_rules, np.int64)
        return search.count_support(self.automaton, expand_starts(self._bodies, self.lengths))

    @cached_property
    def automaton(self) -> Automaton:
        return Automaton(expand_rules(self._bodies, self.lengths))

    def expansion(self, body: int) -> Int32s:
        return derivation.expand(self._bodies, self._bodies.body(body), int(self.lengths[body]))

    def fewest_symbols(self, codes: Int32s) -> Int32s:
        """The shortest parse of a sequence that has one more terminal, for tokens in no rule."""
        sequence = without_rules(self._bodies.n_terminals + 1, [codes])
        n_rules = self._bodies.n_rules
        return parsing.cheapest_parse(self.automaton, sequence, self._unit_costs, False, n_rules)[0]

    def occurrences(self, rule: int, *, anywhere: bool) -> Int64s:
        if anywhere:
            pattern = Automaton(expand_bodies(self._bodies, self.lengths, rule, rule + 1))
            places = search.locate_matches(pattern, expand_starts(self._bodies, self.lengths))
        else:
            places = derivation.locate_uses(self._bodies, self.lengths, rule)
        rows = places[:, [0, 1, 1]].astype(np.int64, order="C")
        rows[:, 2] += self.lengths[rule]
        return rows

    @cached_property
    def _symbol_counts(self) -> Int64s:
        return derivation.symbol_counts(self._bodies)

    @cached_property
    def _unit_costs(self) -> Floats:
        return np.ones(self._bodies.n_terminals + 1 + self._bodies.n_rules)
