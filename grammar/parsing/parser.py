"""The least-cost parse, for new sequences and for a grammar's own bodies."""

import numpy as np

from grammar._core import coding, derivation
from grammar._core.automaton import Automaton
from grammar._core.bodies import Bodies, Floats, Int32s, joined
from grammar._core.parsing import Lexicon
from grammar.parsing.expansion import expand_rules
from grammar.parsing.pieces import cheapest_parse

UNKNOWN = -1
_MAX_CANDIDATES = 32  # matches that `reparse` tries at one position; periodic input has many


class Parser:
    """Writes sequences with a fixed set of rules, given as their expansions."""

    def __init__(self, patterns: Bodies) -> None:
        self.automaton = Automaton(patterns)
        self._n_terminals, self._n_rules = patterns.n_terminals, patterns.n_starts
        # Unknown tokens match no rule, so the parse sees them all as one more terminal.
        self._symbols = np.insert(
            np.arange(self._n_terminals + self._n_rules, dtype=np.int32), self._n_terminals, UNKNOWN
        )
        self._lexicon = Lexicon(self.automaton, np.ones(len(self._symbols)), self._n_rules)

    def fewest_symbols(self, sequences: Bodies) -> tuple[Int32s, Int32s]:
        """The symbols and offsets of the shortest parses. A code in no grammar becomes UNKNOWN."""
        if sequences.n_terminals > self._n_terminals + 1:
            sequences = sequences._replace(symbols=np.minimum(sequences.symbols, self._n_terminals))
        symbols, offsets = cheapest_parse(self._lexicon, sequences)
        coding.renumber(symbols, self._symbols)
        return symbols, offsets


def reparse(bodies: Bodies, sequences: Bodies, costs: Floats) -> Bodies:
    """Rewrite every body at least cost. The rules of the result are in no particular order.

    `costs` has an entry for each terminal, then one for each rule.
    """
    rules = expand_rules(bodies, derivation.body_lengths(bodies.rules_alone()))
    lexicon = Lexicon(Automaton(rules), costs, _MAX_CANDIDATES)
    rule_symbols, rule_offsets = lexicon.cheapest_parse(rules, are_the_rules=True)
    symbols, offsets = cheapest_parse(lexicon, sequences)
    return bodies._replace(
        symbols=joined([rule_symbols, symbols]),
        offsets=joined([rule_offsets, offsets[1:] + len(rule_symbols)]),
    )
