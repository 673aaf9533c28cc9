"""A grammar as a model of what is normal: the beginnings of its rules say what comes next."""

from dataclasses import dataclass
from itertools import pairwise
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from grammar._core import search, threads
from grammar._core.alarms import find_faults
from grammar._core.automaton import Automaton
from grammar._core.bodies import Bodies, Floats, Int32s, Int64s, each_code
from grammar._core.prediction import Predictor
from grammar.measuring.calibration import Calibration, Oddness

# Tokens in a context. This bounds the work for each token.
MAX_CONTEXT = 32
_MIN_LOOP_CONTEXT = 6
# What it costs to say which token, once it is known to be one never seen.
_NAMING_BITS = 32
# A token is strange if at most this many of the sequences learned from contain it.
_MAX_STRANGE_SUPPORT = 1
# Where one sequence has this share of the tokens, the others cannot stand in for it. It is then
# held out in blocks.
_DOMINANT_SHARE = 0.75
_N_BLOCKS = 20
# Fewer sequences than this do not show what is rare, so long ones are judged in windows.
_ENOUGH_SEQUENCES = 100
_N_WINDOWS = 200
_MIN_WINDOW = 64
_MAX_HOLDING_OUT = 4  # threads; each needs a copy of the counts


@dataclass(frozen=True, eq=False)
class Scores:
    """An entry for each sequence."""

    bits: Floats
    """What the sequence and its end cost."""
    surprise: Floats
    """Minus the base-10 logarithm of the share of normal sequences that look at least as odd."""
    position: Int64s
    """The token where it goes most wrong, or its length if it ends too soon."""
    token_bits: list[Floats]
    """What each token costs, and then the end."""

    def __len__(self) -> int:
        return len(self.bits)


class _Predicted(NamedTuple):
    """Sequences with their ends, as seen by a model of `n_learned` other sequences or blocks."""

    sequences: Bodies
    costs: Floats  # of each token
    support: Int64s  # for each code, how many of those others contain it
    n_learned: int


class Scorer:
    """Learns from `sequences`, in the contexts that `patterns`, the rules' expansions, begin with.

    Its codes are the tokens', then one for a sequence's end, then those of unknown tokens.
    """

    def __init__(self, patterns: Bodies, sequences: Bodies) -> None:
        self._end = sequences.n_terminals
        self._n_kinds = self._end + 2  # all unknown tokens count as one
        self._predictor = Predictor(
            Automaton(_contexts(patterns, sequences)), self._end, 1 / self._n_kinds
        )
        known = _with_ends(sequences, self._end)
        learned = self._predictor.learn(known.symbols)

        def held_out(offsets: Int32s) -> _Predicted:
            parts, codes = known._replace(offsets=offsets), each_code(known.n_terminals)
            support = search.count_support(Automaton(codes), parts)[0]
            costs = _held_out_costs(self._predictor, learned, offsets)
            return _Predicted(known, costs, np.maximum(support - 1, 0), parts.n_starts - 1)

        self._own = self._normal = held_out(known.offsets)
        n_tokens, lengths = len(known.symbols), np.diff(known.offsets)
        if lengths.max(initial=0) > _DOMINANT_SHARE * n_tokens:
            self._normal = held_out(_cut(known.offsets, max(n_tokens // _N_BLOCKS, 1)))
        self._alarm = _Alarm(self._normal, self._end) if known.n_starts else None

    def score(self, sequences: Bodies) -> Scores:
        """Codes past the grammar's own are unknown tokens."""
        new, normal = _with_ends(sequences, self._end), self._normal
        support = np.pad(normal.support + 1, (0, new.n_terminals - len(normal.support)))
        predicted = _Predicted(
            new, _costs(self._predictor, new.symbols), support, normal.n_learned + 1
        )
        return self._scores(predicted, predicted)

    def predict(self, prefix: Bodies) -> Floats:
        """The chance of each of the grammar's codes after this one sequence."""
        codes = prefix.symbols + (prefix.symbols >= self._end)
        return np.exp2(-self._predictor.next_costs(codes, self._end))

    def score_held_out(self) -> Scores:
        """Score each of its own sequences by what it learns from the others."""
        scores = self._scores(self._own, self._normal)
        if len(scores) == 1:  # it is all that is known to be normal
            scores.surprise[0] = 0
        return scores

    def _scores(self, priced: _Predicted, judged: _Predicted) -> Scores:
        codes, offsets = priced.sequences.symbols, priced.sequences.offsets
        is_unknown = priced.support == 0
        is_unknown[self._end] = False
        token_bits = priced.costs.copy()
        token_bits[is_unknown[codes]] += _NAMING_BITS
        surprise, position = np.zeros(len(offsets) - 1), np.zeros(len(offsets) - 1, np.int64)
        if self._alarm:
            surprise, position = self._alarm.judge(judged)
        each = [token_bits[start:stop] for start, stop in pairwise(offsets.tolist())]
        return Scores(np.add.reduceat(token_bits, offsets[:-1]), surprise, position, each)


class _Alarm:
    """Says how rare a sequence's costs are, going by those of `normal` ones."""

    def __init__(self, normal: _Predicted, end: int) -> None:
        codes, offsets = normal.sequences.symbols, normal.sequences.offsets
        mean, random_cost = normal.costs.mean(), np.log2(end + 2)
        self._end = end
        # A cumulative sum best tells two levels apart from halfway between them.
        self._noise_cost = min(random_cost, (mean + random_cost) / 2)
        # A strange token is a sign of a fault, unless the input is full of them. It counts for
        # half of its bits, so that a long sequence may have one.
        n_rare = np.count_nonzero((normal.support <= _MAX_STRANGE_SUPPORT)[codes] & (codes != end))
        strange_bits = np.log2((len(codes) - len(offsets) + 2) / (n_rare + 1)) / 2
        self._strange_cost = random_cost + strange_bits
        # Each sequence has one start and one end, so their usual cost must not pass for a fault
        # or make short sequences odder than long ones.
        self._start_bits = max(normal.costs[offsets[:-1]].mean() - mean, 0)
        self._end_bits = max(np.median(normal.costs[offsets[1:] - 1]) - mean, 0)
        # A few ends do not show where a sequence may stop.
        self._most_end_bits = mean + 2 * np.log2(len(offsets))
        if len(offsets) <= _ENOUGH_SEQUENCES:
            offsets = _cut(offsets, max(len(codes) // _N_WINDOWS, _MIN_WINDOW))
        self._calibration = Calibration(self._oddness(normal, offsets)[0], normal.costs.var())

    def judge(self, predicted: _Predicted) -> tuple[Floats, Int64s]:
        """Each sequence's surprise and position."""
        oddness, position = self._oddness(predicted, predicted.sequences.offsets)
        return self._calibration.surprise(oddness), position

    def _oddness(self, predicted: _Predicted, windows: Int32s) -> tuple[Oddness, Int64s]:
        sequences, costs, support = predicted.sequences, predicted.costs.copy(), predicted.support
        ends = sequences.offsets[1:] - 1
        costs[sequences.offsets[:-1]] -= self._start_bits
        costs[ends] = np.minimum(costs[ends] - self._end_bits, self._most_end_bits)
        # Copies of a sequence of rare tokens predict each other well, and only their rarity shows.
        rarities = np.log2((predicted.n_learned + 1) / (support + 1))
        is_strange = support <= _MAX_STRANGE_SUPPORT
        rarities[is_strange] = np.maximum(rarities[is_strange], self._strange_cost)
        is_strange[self._end], rarities[self._end] = False, 0
        sharp, spread, position = find_faults(
            sequences._replace(offsets=windows), costs, rarities, is_strange, self._noise_cost
        )
        return Oddness(sharp, spread, np.diff(windows)), position


def _costs(predictor: Predictor, codes: Int32s) -> Floats:
    """What `predictor.costs` gives. Each piece first reads the longest context before it."""
    costs = np.empty(len(codes))

    def fill(piece: slice) -> None:
        first = max(piece.start - MAX_CONTEXT, 0)
        costs[piece] = predictor.costs(codes[first : piece.stop])[piece.start - first :]

    ends = pairwise([0, *threads.even_cuts(len(codes)), len(codes)])
    threads.map_in_threads(fill, [slice(*pair) for pair in ends])
    return costs


def _held_out_costs(predictor: Predictor, learned: Int32s, offsets: Int32s) -> Floats:
    """What `predictor.held_out_costs` gives, for some sequences at a time."""
    cuts = np.searchsorted(offsets, threads.even_cuts(len(learned))).tolist()
    pieces = [offsets[i : j + 1] for i, j in pairwise(sorted({0, *cuts, len(offsets) - 1}))]
    costs, idle = np.empty(len(learned)), SimpleQueue[Predictor]()

    def fill(part: Int32s) -> None:
        own, tokens = idle.get(), slice(part[0], part[-1])
        try:
            costs[tokens] = own.held_out_costs(learned[tokens], part - part[0])
        finally:
            idle.put(own)

    with threads.limited_to(min(len(pieces), _MAX_HOLDING_OUT)):
        for each in predictor, *(predictor.copy() for _ in range(threads.count() - 1)):
            idle.put(each)
        threads.map_in_threads(fill, pieces)
    return costs


def _cut(offsets: Int32s, length: int) -> Int32s:
    """The offsets once each sequence is cut into equal parts, of `length` or more if it has two."""
    lengths = np.diff(offsets).astype(np.int64)
    n_parts = np.maximum(lengths // length, 1)
    owners = np.repeat(np.arange(len(lengths)), n_parts)
    ranks = np.arange(len(owners)) - (np.cumsum(n_parts) - n_parts)[owners]
    starts = offsets[owners] + lengths[owners] * ranks // n_parts[owners]
    return np.append(starts, offsets[-1]).astype(np.int32)


def _with_ends(sequences: Bodies, end: int) -> Bodies:
    """Close each sequence with the code `end`, and move the codes from there on up by one."""
    codes = np.insert(sequences.symbols + (sequences.symbols >= end), sequences.offsets[1:], end)
    offsets = (sequences.offsets + np.arange(len(sequences.offsets))).astype(np.int32)
    return Bodies(sequences.n_terminals + 1, 0, codes, offsets)


def _contexts(patterns: Bodies, sequences: Bodies) -> Bodies:
    """How each pattern begins, each token alone, and a sequence's start."""
    limits, lengths = np.full(patterns.n_starts, MAX_CONTEXT), np.diff(sequences.offsets)
    longest = int(lengths.max(initial=0))
    limit = max(longest // 5, _MIN_LOOP_CONTEXT)
    # Where sequences are cut at one length, a loop that nearly fills one is always followed by the
    # end. As a context, it would make every further round of a longer loop costly.
    if limit < MAX_CONTEXT and 2 * np.count_nonzero(lengths == longest) > len(lengths) + 1:
        long = np.flatnonzero(np.diff(patterns.offsets) > limit)
        firsts = patterns.chosen(long, limit).symbols.reshape(-1, limit)
        for period in range(1, limit // 2 + 1):
            limits[long[(firsts[:, period:] == firsts[:, :-period]).all(axis=1)]] = limit
    beginnings = patterns.chosen(np.arange(patterns.n_starts), limits)
    return each_code(patterns.n_terminals + 1).followed_by(beginnings)
