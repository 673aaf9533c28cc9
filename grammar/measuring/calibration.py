"""From how odd a sequence looks to the share of normal sequences that look as odd.

A fault may be sharp, in one stretch, or spread thin over the whole. Each view is ranked among the
normal sequences', with an allowance for length, and then their weighted sum is ranked again.
"""

from typing import NamedTuple

import numpy as np

from grammar._core.bodies import Floats, Int32s

ALARM = 2  # the surprise from which a sequence is marked: one normal sequence in a hundred
# Ranks are too coarse among the highest few values, so a tail that is fitted to more takes over.
_N_UNRANKED = 10
_N_FITTED = 60
_FEW = 20  # values, from which the scale of that tail is a mere guess
_CAP = 3  # scales of that tail, past which a value counts for no more in the fit
# Every sequence has some worst stretch, and an ordinary one says nothing. A rare one says much.
_SHARP_FROM = 1.75
_SHARP_WEIGHT = 3
_LEAST_VARIANCE = 1e-6  # where all tokens cost the same


class Oddness(NamedTuple):
    """An entry for each sequence."""

    sharp: Floats  # the excess of its worst stretch, in bits
    spread: Floats  # its bits a token
    lengths: Int32s


class Calibration:
    """`normal` is of sequences that the model had not learned from. There is at least one."""

    def __init__(self, normal: Oddness, token_variance: float) -> None:
        # Bits a token vary by chance, which fades with length, and by sequence, which does not.
        self._mean = np.average(normal.spread, weights=normal.lengths)
        self._within = max(token_variance, _LEAST_VARIANCE)
        unexplained = (normal.spread - self._mean) ** 2 - self._within / normal.lengths
        self._between = max(float(np.average(unexplained, weights=normal.lengths)), 0)
        self._sharp = _Tail(normal.sharp, 1 / np.log(2), normal.lengths)
        self._spread = _Tail(self._deviations(normal), 1 / 2)
        is_unsure = len(normal.lengths) < _FEW
        self._both = _Tail(self._both_views(normal), 1 / np.log(10), is_unsure=is_unsure)
        self._vouched = max(np.log10(len(normal.lengths)), ALARM)

    def surprise(self, oddness: Oddness) -> Floats:
        fitted = self._both.surprise(self._both_views(oddness))
        # n sequences cannot vouch for odds far below 1 in n, and a fitted tail makes them too long.
        beyond = np.maximum(fitted - self._vouched, 0)
        return np.asarray(np.minimum(fitted, self._vouched) + np.log10(1 + beyond))

    def _deviations(self, oddness: Oddness) -> Floats:
        variance = self._between + self._within / oddness.lengths
        return np.asarray((oddness.spread - self._mean) / np.sqrt(variance))

    def _both_views(self, oddness: Oddness) -> Floats:
        sharp = np.maximum(self._sharp.surprise(oddness.sharp, oddness.lengths) - _SHARP_FROM, 0)
        return np.asarray(self._spread.surprise(self._deviations(oddness)) + _SHARP_WEIGHT * sharp)


class _Tail:
    """How seldom a value is reached, when each is the highest of so many `tries`.

    Among the values, this is Nelson and Aalen's estimate, run from the top down. Past them it falls
    exponentially. `usual_scale` is the rise that would make a value `e` times rarer in theory, and
    has the weight of one value. A tail that `is_unsure` is averaged over the scales that might be
    right, which makes it fall as a power.
    """

    def __init__(
        self,
        values: Floats,
        usual_scale: float,
        tries: Int32s | int = 1,
        *,
        is_unsure: bool = False,
    ) -> None:
        order = np.argsort(values, kind="stable")
        values, n = values[order], len(values)
        rates = np.cumsum(1 / np.cumsum(np.broadcast_to(tries, n)[order])[::-1])[::-1]
        n_ranked = n - max(min(_N_UNRANKED, n // 4) - 1, 0)
        self._values, firsts = np.unique(values[:n_ranked], return_index=True)
        self._log_rates = np.log(rates[firsts])
        top = values[-min(_N_FITTED, n // 2) - 1 :]
        excesses = top[1:] - top[0]
        if len(excesses):  # capped, so that a few faults among the normal do not hide each other
            excesses = np.minimum(excesses, _CAP * np.median(excesses) / np.log(2))
        self._scale = (excesses.sum() / -np.expm1(-_CAP) + usual_scale) / len(top)
        self._power = len(top) + 1 if is_unsure else None

    def surprise(self, values: Floats, tries: Int32s | int = 1) -> Floats:
        """Minus the base-10 logarithm of the chance of each value or a higher one."""
        beyond = np.maximum(values - self._values[-1], 0) / self._scale
        if self._power:
            beyond = self._power * np.log1p(beyond / self._power)
        log_expected = np.interp(values, self._values, self._log_rates) + np.log(tries) - beyond
        # The chance is 1 - exp(-expected). Far out that is `expected`, which would underflow.
        near = np.maximum(log_expected, -30)
        return np.asarray((near - log_expected - np.log(-np.expm1(-np.exp(near)))) / np.log(10))
