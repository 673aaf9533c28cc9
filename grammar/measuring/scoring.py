"""A grammar as a model of what is normal: the beginnings of its rules say what comes next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grammar._core import search
from grammar._core.alarms import worst_stretches
from grammar._core.automaton import Automaton
from grammar._core.bodies import Bodies, Floats, Int64s, each_code
from grammar._core.prediction import Predictor

# Tokens in a context. This bounds the work for each token.
_MAX_CONTEXT = 32
# What it costs to say which token, once it is known to be one never seen.
_NAMING_BITS = 32
# A token is strange if at most this many of the sequences learned from contain it.
_MAX_STRANGE_SUPPORT = 1


@dataclass(frozen=True, eq=False)
class Scores:
    """An entry for each sequence."""

    bits: Floats
    """What the sequence and its end cost."""
    surprise: Floats
    """The strength of the alarm: near 0 for most normal sequences, long or short."""
    position: Int64s
    """The token where it goes most wrong, or its length if it ends too soon."""

    def __len__(self) -> int:
        return len(self.bits)


class Scorer:
    """Learns from `sequences`, in the contexts that `patterns`, the rules' expansions, begin with.

    Its codes are the tokens', then one for a sequence's end, then those of unknown tokens.
    """

    def __init__(self, patterns: Bodies, sequences: Bodies) -> None:
        self._end = sequences.n_terminals
        self._known = _with_ends(sequences, self._end)
        self._contexts = Automaton(_contexts(patterns))
        self._n_kinds = self._end + 2  # all unknown tokens count as one
        self._support = search.count_support(Automaton(each_code(self._end + 1)), self._known)[0]
        is_rare = self._support[sequences.symbols] <= _MAX_STRANGE_SUPPORT + 1
        # A strange token is a sign of a fault, unless the input is full of them. It counts for
        # half of its bits, as a fault's place does, so that length alone raises no alarm.
        self._strange_bits = np.log2((len(is_rare) + 1) / (np.count_nonzero(is_rare) + 1)) / 2

    def score(self, sequences: Bodies) -> Scores:
        """Codes past the grammar's own are unknown tokens."""
        new = _with_ends(sequences, self._end)
        support = np.pad(self._support, (0, new.n_terminals - len(self._support)))
        return self._scores(new, self._predictor.costs(new.symbols), support)

    def score_held_out(self) -> Scores:
        """Score each of its own sequences by what it learns from the others."""
        known, predictor = self._known, self._untaught()
        costs = predictor.held_out_costs(predictor.learn(known.symbols), known.offsets)
        return self._scores(known, costs, np.maximum(self._support - 1, 0))

    @cached_property
    def _predictor(self) -> Predictor:
        predictor = self._untaught()
        predictor.learn(self._known.symbols)
        return predictor

    def _untaught(self) -> Predictor:
        return Predictor(self._contexts, self._end, 1 / self._n_kinds)

    def _scores(self, sequences: Bodies, costs: Floats, support: Int64s) -> Scores:
        """`support` has, for each code, the number of sequences learned from that contain it."""
        firsts = sequences.offsets[:-1]
        is_unknown = support == 0
        is_unknown[self._end] = False
        n_unknown = np.add.reduceat(is_unknown[sequences.symbols], firsts, dtype=np.int64)
        bits = np.add.reduceat(costs, firsts) + _NAMING_BITS * n_unknown

        # Two sequences of strange tokens predict each other well, and only their rarity shows.
        rarities = np.log2((support[self._end] + 1) / (support + 1))
        is_strange, noise_cost = support <= _MAX_STRANGE_SUPPORT, np.log2(self._n_kinds)
        is_strange[self._end] = False
        rarities[is_strange] = np.maximum(rarities[is_strange], noise_cost + self._strange_bits)
        excess, position = worst_stretches(sequences, costs, rarities, is_strange, noise_cost)
        # The excess is the log of the odds of a fault. This keeps its order, and is never negative.
        return Scores(bits, np.logaddexp2(0, excess), position)


def _with_ends(sequences: Bodies, end: int) -> Bodies:
    """Close each sequence with the code `end`, and move the codes from there on up by one."""
    codes = np.insert(sequences.symbols + (sequences.symbols >= end), sequences.offsets[1:], end)
    offsets = (sequences.offsets + np.arange(len(sequences.offsets))).astype(np.int32)
    return Bodies(sequences.n_terminals + 1, 0, codes, offsets)


def _contexts(patterns: Bodies) -> Bodies:
    """How each pattern begins, each token alone, and a sequence's start."""
    beginnings = patterns.chosen(np.arange(patterns.n_starts), _MAX_CONTEXT)
    return each_code(patterns.n_terminals + 1).followed_by(beginnings)
