"""The one way in which the package reads a finished grammar."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from grammar._core import derivation, search
from grammar._core.bodies import Bodies, Floats, Int32s, Int64s
from grammar._core.ledger import Ledger
from grammar._core.uses import UseIndex
from grammar.measuring import description
from grammar.measuring.evidence import evidence
from grammar.measuring.scoring import Scorer
from grammar.parsing.expansion import expand_rules, expand_starts
from grammar.parsing.parser import Parser
from grammar.routines.routine import Found
from grammar.routines.runs import Runs
from grammar.routines.search import BATCH, find_routines
from grammar.sequences.alphabet import Spelling

_Array = TypeVar("_Array", bound=NDArray[Any])
_ALWAYS_SPELT = 20_000_000
_MAX_SPELT_PER_SYMBOL = 1000


@dataclass(frozen=True, eq=False)
class GrammarView:
    """A grammar's arrays, and those that follow from them, each worked out on first use.

    The bodies must be sound, and numbered as `derivation.rewrite` does. No array can be written to.
    """

    bodies: Bodies
    spelling: Spelling
    _routines: dict[int, list[Found]] = field(default_factory=dict, init=False)  # by batches

    def __post_init__(self) -> None:
        _read_only(self.bodies.symbols)
        _read_only(self.bodies.offsets)

    @cached_property
    def lengths(self) -> Int64s:
        """The tokens in the expansion of each rule, then of each start body."""
        return _read_only(derivation.body_lengths(self.bodies))

    @property
    def rule_lengths(self) -> Int64s:
        return self.lengths[: self.bodies.n_rules]

    @property
    def sequence_lengths(self) -> Int64s:
        return self.lengths[self.bodies.n_rules :]

    @property
    def token_counts(self) -> Int64s:
        return self._symbol_counts[: self.bodies.n_terminals]

    @property
    def rule_counts(self) -> Int64s:
        return self._symbol_counts[self.bodies.n_terminals :]

    @cached_property
    def bits(self) -> float:
        return description.bits(self.bodies)

    @cached_property
    def flat_bits(self) -> float:
        return description.bits_of_counts(self.token_counts, self.bodies.n_starts)

    @cached_property
    def sequence_bits(self) -> Floats:
        return _read_only(description.start_bits(self.bodies))

    @cached_property
    def bits_saved(self) -> Floats:
        return _read_only(Ledger(self.bodies).savings(np.arange(self.bodies.n_rules)))

    @cached_property
    def support(self) -> Int64s:
        if self.bodies.n_starts == 1:
            return _read_only(np.ones(self.bodies.n_rules, np.int64))
        return _read_only(search.count_support(self.parser.automaton, self.sequences()).ravel())

    @cached_property
    def evidence(self) -> Floats:
        automaton = self.parser.automaton
        return _read_only(evidence(self.patterns(), automaton, self.sequences(), self.token_counts))

    @cached_property
    def by_bits_saved(self) -> Int64s:
        """The rules' ids, best first: by bits saved, then by the tokens that they cover."""
        return _read_only(np.lexsort((-self.rule_counts * self.rule_lengths, -self.bits_saved)))

    @cached_property
    def by_evidence(self) -> Int64s:
        """The ids of the rules that chance does not explain, the strongest first."""
        ids = np.flatnonzero(self.evidence > 0)
        return _read_only(ids[np.argsort(-self.evidence[ids], kind="stable")])

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.patterns(), self.sequences())

    @cached_property
    def parser(self) -> Parser:
        return Parser(self.patterns())

    def check_spellable(self, *, with_input: bool) -> None:
        """A file of a few lines can describe gigabytes, which new sequences would wait for."""
        n_tokens = self._n_spelt[with_input]
        if n_tokens > _ALWAYS_SPELT + _MAX_SPELT_PER_SYMBOL * len(self.bodies.symbols):
            raise ValueError(
                f"this grammar of {len(self.bodies.symbols):,} symbols spells {n_tokens:,} tokens, "
                "too many for its size to match new sequences against; "
                "induce it from less input, or with a max_length"
            )

    def patterns(self) -> Bodies:
        """Every rule's expansion. It is not kept, since it may be as large as the input."""
        return expand_rules(self.bodies, self.lengths)

    def sequences(self) -> Bodies:
        """The input's codes, which are not kept either."""
        return expand_starts(self.bodies, self.lengths)

    def routines(self, n: int = BATCH) -> list[Found]:
        n_batches = -(-n // BATCH)
        if n_batches not in self._routines:
            runs = Runs(self.sequences())
            fits = find_routines(runs.codes, n_batches)
            self._routines[n_batches] = [Found(fit, runs) for fit in fits]
        return self._routines[n_batches][:n]

    def without_twins(self, ids: Int64s) -> Int64s:
        """Leave out the rules that spell the same tokens as an earlier rule."""
        return ids.compress(search.first_equals(self.parser.automaton)[ids] == ids)

    def expansion(self, body: int) -> Int32s:
        return derivation.expand(self.bodies, self.bodies.body(body), int(self.lengths[body]))

    def excerpt(self, body: int, start: int, stop: int) -> Int32s:
        return derivation.excerpt(self.bodies, self.lengths, body, start, stop)

    def occurrences(self, rule: int, *, anywhere: bool) -> Int64s:
        places = (self._matches if anywhere else self._uses).locate(rule)
        rows = places[np.lexsort(places.T[::-1])][:, [0, 1, 1]].astype(np.int64, order="C")
        rows[:, 2] += self.lengths[rule]
        return rows

    @cached_property
    def _n_spelt(self) -> tuple[int, int]:
        """The tokens in the rules, and in those and the input."""
        return int(self.rule_lengths.sum()), int(self.lengths.sum())

    @cached_property
    def _matches(self) -> search.MatchIndex:
        return search.MatchIndex(self.parser.automaton, self.sequences())

    @cached_property
    def _uses(self) -> UseIndex:
        return UseIndex(self.bodies, self.lengths)

    @cached_property
    def _symbol_counts(self) -> Int64s:
        return _read_only(derivation.symbol_counts(self.bodies))


def _read_only(array: _Array) -> _Array:
    array.flags.writeable = False
    return array
