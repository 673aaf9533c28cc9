"""Loops: steps that go round several times in a row. A routine has one round of each."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from grammar._core.bodies import Flags, Int32s
from grammar.routines.costs import Background, Fit, Steps
from grammar.routines.runs import sample

_MAX_ROUND = 16  # steps
_N_READ = 48  # occurrences
_MARGIN = 128  # tokens on either side of one
_MIN_SHARE = 0.2  # of the occurrences
_MANY_REPEATED = 6  # tokens
_SMALL_PART = 0.25  # of a routine; a second round of no more is a mere slip


class Loop(NamedTuple):
    steps: Steps  # one round, as it usually begins
    # Steps may just happen to come twice. Not so if many tokens repeat, or a varying number.
    is_certain: bool


def loops_of(background: Background, codes: Int32s, fit: Fit) -> Iterator[Loop]:
    """The loops that a routine's occurrences often run into, shortest first."""
    around, _ = sample(codes, fit.starts, fit.stops, _N_READ, _MARGIN)
    _, starts, stops, *_ = background.fit(fit.steps, around, fit.n_expected)
    enough = _MIN_SHARE * len(starts)
    for period in range(2, min(len(fit.steps), _MAX_ROUND) + 1):
        is_again = (around[period:] == around[:-period]) & (around[period:] != around[0])
        firsts, lasts = np.flatnonzero(np.diff(is_again, prepend=0, append=0)).reshape(-1, 2).T
        n_rounds = (lasts - firsts) // period + 1
        n_met = np.searchsorted(starts, lasts + period) - np.searchsorted(stops, firsts, "right")
        rounds: Counter[Steps] = Counter()
        n_with: Counter[tuple[frozenset[int], int]] = Counter()
        for i in np.flatnonzero((n_rounds > 1) & (n_met > 0)):
            steps = tuple(around[firsts[i] : firsts[i] + period].tolist())
            if any(steps == steps[k:] + steps[:k] for k in range(1, period)):
                continue  # several rounds of a shorter loop
            rounds[steps] += n_met[i]
            n_with[frozenset(steps), n_rounds[i]] += n_met[i]
        for steps, _ in rounds.most_common(1):
            counts = {n: count for (kinds, n), count in n_with.items() if kinds == set(steps)}
            usual = max(counts, key=counts.__getitem__)
            total, is_long = sum(counts.values()), (usual - 1) * period >= _MANY_REPEATED
            if total > enough and set(steps) <= set(fit.steps):
                is_certain = bool(is_long or total - counts[usual] > enough)
                if is_certain or period > _SMALL_PART * len(fit.steps):
                    yield Loop(steps, is_certain)


def is_further_round(codes: Int32s, loop: Steps) -> Flags:
    """For each token, whether it is in a round that comes straight after another."""
    starts = np.arange(len(codes) - 2 * len(loop) + 1)
    for offset, step in enumerate(loop * 2):
        starts = starts[codes[starts + offset] == step]
    flags = np.zeros(len(codes), np.bool_)
    flags[starts[:, None] + len(loop) + np.arange(len(loop))] = True
    return flags
