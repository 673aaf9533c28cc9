"""Whether groups of sequences differ in the share of them that contain a pattern.

Each group is tested against the rest twice, and the higher p counts: once as they stand, and once
among sequences of like length. Both tests are Fisher's, which is exact at any size.
"""

from collections.abc import Callable
from math import inf, lgamma, log, sqrt
from typing import NamedTuple

import numpy as np

from grammar._core import search
from grammar._core.automaton import Automaton
from grammar._core.bodies import Bodies, Flags, Floats, Int32s, Int64s
from grammar._core.tails import upper_tails

_BANDS_A_DOUBLING = 6  # of length, so the lengths in one band are within 12% of each other
# Strata are widened until they hold this share of the information, or as much as 40 against 40.
_INFORMATION_KEPT = 0.75
_ENOUGH_INFORMATION = 20
_LOG_RATES = -40.0, 5.0  # a pattern's rate for each place lies between these
_BISECTIONS = 16
# A pattern's margins are read past one match in so many, which may have strayed into them.
_MATCHES_A_STRAY = 32
_LEAST_CHANCE = 1e-6  # that a pattern which may begin anywhere is never twice in a sequence
_TINY = 1e-12
_ROUNDING = 1e-9


class Comparison(NamedTuple):
    """Of the shapes (groups, patterns) for `support`, and (patterns,) for the others."""

    support: Int64s
    effect: Floats
    commonest_in: Int64s
    p: Floats


def compare(patterns: Bodies, sequences: Bodies, groups: Int32s) -> Comparison:
    """`groups` has each sequence's group. They count from 0, and none is empty."""
    sizes = np.bincount(groups)
    support = search.count_support(Automaton(patterns), sequences, groups, len(sizes))
    totals, n_patterns = support.sum(axis=0), patterns.n_starts
    effect, commonest_in = np.zeros(n_patterns), np.zeros(n_patterns, np.int64)
    p = np.ones(n_patterns)
    if len(sizes) < 2 or not n_patterns:
        return Comparison(support, effect, commonest_in, p)
    # A group may have more than the rest, or less. With two, less in one is more in the other.
    n_sides = 1 if len(sizes) == 2 else 2
    adjusted = _tarone(totals, np.ravel([sizes, len(groups) - sizes][:n_sides]), len(groups))
    for group, (having, size) in enumerate(zip(support, sizes, strict=True)):
        others = totals - having
        gap = having / size - others / (len(groups) - size)
        commonest_in[gap > effect] = group
        effect = np.maximum(effect, gap)
        sides = [(gap > 0, groups == group, having), (gap < 0, groups != group, others)]
        for is_more, is_inside, inside in sides[:n_sides]:
            rows = np.flatnonzero(is_more)
            plain = adjusted(_plain_p(inside[rows], totals[rows], is_inside.sum(), len(groups)))
            if len(rows := rows[plain < 1]):
                by_length = _p_given_lengths(patterns.chosen(rows), sequences, is_inside)
                p[rows] = np.minimum(p[rows], np.maximum(plain[plain < 1], adjusted(by_length)))
    return Comparison(support, effect, commonest_in, p)


def _tarone(totals: Int64s, sizes: Int64s, n_sequences: int) -> Callable[[Floats], Floats]:
    """Adjusts p-values, so that a threshold bounds the chance of any false finding in all tests.

    There is a test for each total and each size. A p is multiplied by the number of those that
    could have come out as low, so rare patterns and tiny groups cost the others nothing.
    """
    distinct, n_patterns = np.unique(totals, return_counts=True)
    lowest = np.ravel([_plain_p(np.minimum(distinct, n), distinct, n, n_sequences) for n in sizes])
    order = np.argsort(lowest)
    reach = lowest[order] * (1 - _ROUNDING)
    n_tests = np.append(1, np.cumsum(np.tile(n_patterns, len(sizes))[order]))
    return lambda p: p * n_tests[np.searchsorted(reach, p, "right")]


def _plain_p(inside: Int64s, totals: Int64s, n_inside: int, n_sequences: int) -> Floats:
    sizes = np.array([[n_inside], [n_sequences - n_inside]])
    even = np.ones((len(inside), 1))
    return upper_tails(inside[:, None], (totals - inside)[:, None], sizes[0], sizes[1], even)


def _p_given_lengths(patterns: Bodies, sequences: Bodies, is_inside: Flags) -> Floats:
    """The chance that so many of the sequences inside contain each pattern, for their lengths."""
    lengths = np.diff(sequences.offsets)
    _, bands = np.unique(np.floor(_BANDS_A_DOUBLING * np.log2(lengths + 0.5)), return_inverse=True)
    cells, n_cells = (2 * bands + is_inside).astype(np.int32), 2 * (int(bands.max()) + 1)
    # These have a row for each band, with a column for outside and one for inside.
    sizes = np.bincount(cells, minlength=n_cells).reshape(-1, 2)
    mean_lengths = np.bincount(cells, lengths, n_cells).reshape(-1, 2) / np.maximum(sizes, 1)
    automaton = Automaton(patterns)
    support = search.count_support(automaton, sequences, cells, n_cells)

    strata = [stratum for stratum in _strata(sizes) if sizes[stratum].sum(axis=0).all()]
    having = np.array([support.reshape(len(sizes), 2, -1)[s].sum(axis=0) for s in strata])
    matches = search.MatchIndex(automaton, sequences.chosen(np.flatnonzero(is_inside)))
    inside_lengths, pattern_lengths = lengths[is_inside], np.diff(patterns.offsets)
    margins, extents = np.transpose(
        [_reach(matches.locate(i), n, inside_lengths) for i, n in enumerate(pattern_lengths)]
    )
    odds = []
    for stratum, counts in zip(strata, having, strict=True):
        whole = mean_lengths[stratum, :, None]
        # A few matches understate a pattern's reach, so the higher odds count.
        rooms = whole, np.clip(whole - margins, 1, extents)
        each = [
            _odds(room - pattern_lengths + 1, counts.sum(axis=0), sizes[stratum]) for room in rooms
        ]
        odds.append(np.maximum(*each))
    n_outside, n_inside = np.array([sizes[stratum].sum(axis=0) for stratum in strata]).T
    return upper_tails(having[:, 1].T, having[:, 0].T, n_inside, n_outside, np.array(odds).T)


def _strata(sizes: Int64s) -> list[slice]:
    """Runs of neighbouring bands. A band that holds just one side says nothing until it is joined.

    They depend on the lengths alone, and not on any pattern, so the test stays exact.
    """

    def information(counts: Int64s) -> Floats:
        return np.asarray(counts.prod(axis=-1) / counts.sum(axis=-1))

    wanted = min(_INFORMATION_KEPT * float(information(sizes.sum(axis=0))), _ENOUGH_INFORMATION)
    firsts = list(range(len(sizes)))
    while (held := information(counts := np.add.reduceat(sizes, firsts))).sum() < wanted:
        gains = information(counts[:-1] + counts[1:]) - held[:-1] - held[1:]
        del firsts[int(gains.argmax()) + 1]
    return list(map(slice, firsts, [*firsts[1:], len(sizes)]))


def _reach(matches: Int32s, length: int, lengths: Int32s) -> tuple[float, float]:
    """The tokens at a sequence's two ends that a pattern keeps out of, and the most that it spans.

    Where sequences begin or end alike, the other patterns have only the rest as their room.
    `matches` has rows of (sequence, start), and `lengths` is of the sequences.
    """
    owners, starts = matches.T
    n, n_sequences = len(matches), len(lengths)
    if n == len(np.unique(owners)):
        chance = lgamma(n_sequences + 1) - lgamma(n_sequences - n + 1) - n * log(n_sequences)
        if chance < log(_LEAST_CHANCE):  # it comes once a sequence, however much room there is
            return 0, inf
    gaps = np.array([starts, lengths[owners] - starts - length])
    n_places, n_strays = int(np.ptp(gaps, axis=1).min()) + 1, n // _MATCHES_A_STRAY
    nearest = np.partition(gaps, n_strays, axis=1)[:, n_strays].sum()
    # Matches lie some way apart, so they keep off the ends by chance too. A deviation is left in,
    # as too small a margin would make a false finding.
    by_chance = int((1 + n_strays - sqrt(n_strays)) * n_places / n)
    return max(nearest - 2 * by_chance, 0), n_places + length - 1


def _odds(places: Floats, totals: Int64s, sizes: Int64s) -> Floats:
    """How much likelier each pattern is inside a stratum's group, just from having more room.

    This is for a pattern that may begin at any of its `places`, of shape (bands, 2, patterns), at
    the rate that gives its total. One that is tied to a place gains nothing from room, so less room
    lowers no odds.
    """
    places = np.maximum(places, _TINY)
    low, high = (np.full(len(totals), bound) for bound in _LOG_RATES)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        expected = (sizes[:, :, None] * -np.expm1(-np.exp(middle) * places)).sum(axis=0)
        is_over = expected.sum(axis=0) > totals
        low, high = np.where(is_over, low, middle), np.where(is_over, middle, high)
    outside, inside = (expected + _TINY) / (sizes.sum(axis=0)[:, None] - expected + _TINY)
    return np.asarray(np.maximum(inside / outside, 1))
