"""What a routine saves, against tokens that are drawn independently and then held for a while."""

from itertools import pairwise
from math import log2
from typing import NamedTuple

import numpy as np

from grammar._core import threads
from grammar._core.alignment import Aligner
from grammar._core.bodies import Floats, Int32s, Int64s
from grammar._core.words import count_tokens

Steps = tuple[int, ...]

MIN_STEPS = 3  # a pair has no room for a slip, and the rules have the pairs
MIN_COUNT = 3
# Four steps in five go as usual. The rest are missing, extra, swapped or replaced.
MATCH_BITS = -log2(0.8)
SLIP_BITS = -log2(0.05)
# Where steps are cheap, that allowance for slips takes much of what they save. So a short routine
# of such steps that saves little is tried again, at a price, as one that seldom slips.
_CHEAP_STEP_BITS = 3
_MAX_STRICT_STEPS = 12
_AMPLE_BITS = 64
_SECOND_TRY_BITS = 8
_STRICT_MATCH_BITS = -log2(0.94)
_STRICT_SLIP_BITS = -log2(0.015)

_UNITS_A_BIT = 256
_MAX_ROUNDS = 20
_CLOSE_ENOUGH = 0.01
_LEAST_WEIGHT = 1e-4  # for a code with no token left, so that every cost is finite


class Fit(NamedTuple):
    """A routine's occurrences in some codes, and what it is expected to do in the whole input."""

    steps: Steps
    starts: Int32s
    stops: Int32s
    n_expected: float
    bits_saved: float
    unrolled: Steps = ()  # the steps as first found, if a loop in them was cut to one round

    @property
    def n_covered(self) -> int:
        return int((self.stops - self.starts).sum())

    @property
    def pays(self) -> bool:
        return len(self.steps) >= MIN_STEPS and self.n_expected >= MIN_COUNT and self.bits_saved > 0


class Background:
    """Each token is drawn by its weight, from the tokens other than the last.

    So it costs `after[the last code] + own[its code]` bits. A first-order chain would explain more,
    but it would explain the main routines too.
    """

    def __init__(self, codes: Int32s) -> None:
        followed, last = count_tokens(codes)
        self.counts: Int64s = np.append((followed + last)[:-1], 0)
        self.n_tokens = int(self.counts.sum())
        weights = _weights(self.counts, followed)
        self.after: Floats = np.log2(np.maximum(weights.sum() - weights, _LEAST_WEIGHT))
        self.own: Floats = -np.log2(weights)
        after, own = np.rint(_UNITS_A_BIT * np.array([self.after, self.own])).astype(np.int32)
        self._aligner = Aligner(after, own, _units(MATCH_BITS), _units(SLIP_BITS))
        self._strict = Aligner(after, own, _units(_STRICT_MATCH_BITS), _units(_STRICT_SLIP_BITS))

    def fit(self, steps: Steps, codes: Int32s, n_guessed: float, scale: float = 1) -> Fit:
        """The input has `scale` occurrences for each in `codes`, and about `n_guessed` in all."""
        fit = self._fit(self._aligner, steps, codes, n_guessed, scale)
        is_in_doubt = fit.bits_saved < _AMPLE_BITS and len(steps) <= _MAX_STRICT_STEPS
        if not (is_in_doubt and self.step_bits(steps).mean() < _CHEAP_STEP_BITS):
            return fit
        strict = self._fit(self._strict, steps, codes, n_guessed, scale)
        strict = strict._replace(bits_saved=strict.bits_saved - _SECOND_TRY_BITS)
        return max(fit, strict, key=lambda each: each.bits_saved)

    def _fit(
        self, aligner: Aligner, steps: Steps, codes: Int32s, n_guessed: float, scale: float
    ) -> Fit:
        array = np.array(steps, np.int32)
        starts, stops, saved = _aligned(aligner, codes, array, self._entry(n_guessed))
        count, n_covered = scale * len(starts), scale * int((stops - starts).sum())
        # It costs the steps, their number and the count, and to say which items are occurrences,
        # in a row of those and the other tokens.
        cost = self.step_bits(steps).sum() + 2 * log2(len(steps)) + log2(self.n_tokens) / 2
        n_others = max(self.n_tokens - n_covered, 0)
        cost += sum(n * log2((count + n_others) / n) for n in (count, n_others) if n)
        return Fit(steps, starts, stops, count, float(scale * saved / _UNITS_A_BIT - cost))

    def count_as_good(self, steps: Steps, codes: Int32s, others: Int32s, n: float) -> list[int]:
        """In `codes` and in `others`, the occurrences that are about as good as the average one
        in `codes`, or better."""
        array = np.array(steps, np.int32)
        starts, _, saved = self._aligner.align(codes, array, self._entry(n))
        entry = max(saved // max(len(starts), 1) - _units(SLIP_BITS / 2), self._entry(n))
        return [len(self._aligner.align(each, array, entry)[0]) for each in (codes, others)]

    def step_bits(self, steps: Steps) -> Floats:
        """What each token costs in a sequence of just these."""
        return np.asarray(self.after[[-1, *steps[:-1]]] + self.own[list(steps)])

    def _entry(self, n_occurrences: float) -> int:
        """What it costs to say where an occurrence is."""
        return _units(max(log2(self.n_tokens / max(n_occurrences, 1)), 1))


def _aligned(
    aligner: Aligner, codes: Int32s, steps: Int32s, entry: int
) -> tuple[Int32s, Int32s, int]:
    """What `aligner.align` gives. No occurrence crosses a wall, so long input is cut at some."""
    stretches = pairwise([*threads.even_cuts(len(codes)), len(codes) - 1])
    found = (start + int(np.argmax(codes[start:stop] == codes[0])) for start, stop in stretches)
    if not (walls := [place for place in found if codes[place] == codes[0]]):
        return aligner.align(codes, steps, entry)

    def between(ends: tuple[int, int]) -> tuple[Int32s, Int32s, int]:
        starts, stops, saved = aligner.copy().align(codes[ends[0] : ends[1] + 1], steps, entry)
        return starts + ends[0], stops + ends[0], saved

    pieces = list(pairwise([0, *walls, len(codes) - 1]))
    starts, stops, saved = zip(*threads.map_in_threads(between, pieces), strict=True)
    return np.concatenate(starts), np.concatenate(stops), sum(saved)


def _weights(counts: Int64s, followed: Int64s) -> Floats:
    """The likeliest weights, by minorisation and maximisation.

    Counts alone would not do: a token that is most of the input is at most half of its runs.
    """
    weights = counts.astype(np.float64) + _LEAST_WEIGHT
    for _ in range(_MAX_ROUNDS):
        rates = followed / np.maximum(weights.sum() - weights, _LEAST_WEIGHT)
        fitted = counts / np.maximum(rates.sum() - rates, _LEAST_WEIGHT) + _LEAST_WEIGHT
        weights, change = fitted, np.abs(fitted / weights - 1).max()
        if change < _CLOSE_ENOUGH:
            break
    return weights


def _units(bits: float) -> int:
    return round(_UNITS_A_BIT * bits)
