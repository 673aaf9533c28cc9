"""The exact words from which routines grow."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from grammar._core import threads
from grammar._core.bodies import Flags, Int32s, joined
from grammar._core.words import frequent_words
from grammar.routines.costs import MIN_COUNT, MIN_STEPS, Background, Fit, Steps
from grammar.routines.refining import grown

_MAX_LENGTH = 16
_MAX_SEEDS = 2_000
# So many of a word's places show how much of it routines have claimed, and this share must be left.
_N_PROBES = 16
_MIN_SHARE_LEFT = 0.25
_MAX_PIECES = 32  # each reads all the codes, to find its own


class Seed(NamedTuple):
    word: Steps
    places: Int32s  # in no order, and some may be claimed
    share_left: float


class Seeds:
    """The words that chance explains least. They stay of use while walls are added to `codes`."""

    def __init__(self, codes: Int32s, background: Background) -> None:
        self._codes, self.n_tokens = codes, background.n_tokens
        self._places, rows, bits = _frequent_words(codes, background)
        best = np.argsort(-bits, kind="stable")[:_MAX_SEEDS]
        self._rows, self._bits = rows[best], bits[best]
        firsts, counts, _ = self._rows.T[:, :, None]
        self._probes = self._places[firsts + np.arange(_N_PROBES) * counts // _N_PROBES]
        self._words = codes.take(self._probes[:, :1] + np.arange(_MAX_LENGTH), mode="clip")
        self._grown: dict[tuple[Steps, float], Fit] = {}

    def ranked(self) -> Iterator[Seed]:
        shares = self._is_left(self._probes, self._rows[:, 2:]).mean(axis=1)
        order = np.argsort(-shares * self._bits, kind="stable")
        for seed in order[shares[order] >= _MIN_SHARE_LEFT].tolist():
            first, count, length = self._rows[seed].tolist()
            word = tuple(self._words[seed, :length].tolist())
            yield Seed(word, self._places[first : first + count], shares[seed])

    def grown(self, seed: Seed, background: Background) -> Fit:
        """A seed is grown again only if more of it has been claimed."""
        key = seed.word, seed.share_left
        if key not in self._grown:
            starts = np.sort(seed.places[self._is_left(seed.places, len(seed.word))])
            self._grown[key] = grown(background, self._codes, seed.word, starts)
        return self._grown[key]

    def _is_left(self, starts: Int32s, lengths: Int32s | int) -> Flags:
        codes, wall = self._codes, self._codes[0]
        return np.asarray((codes[starts] != wall) & (codes[starts + lengths - 1] != wall))


def _frequent_words(codes: Int32s, background: Background) -> tuple[Int32s, Int32s, Int32s]:
    """The positions, rows and evidence of all words. A piece has those of some first tokens."""

    def beginning_with(tokens: tuple[int, int]) -> tuple[Int32s, Int32s, Int32s]:
        places = np.flatnonzero((codes >= tokens[0]) & (codes < tokens[1])).astype(np.int32)
        costs = background.after, background.own, background.n_tokens
        rows, bits = frequent_words(codes, places, *costs, MIN_COUNT, MIN_STEPS, _MAX_LENGTH)
        rows[:, 0] += int(background.counts[: tokens[0]].sum())
        return places, rows, bits

    middles = np.cumsum(background.counts) - background.counts / 2
    cuts = np.searchsorted(middles, threads.even_cuts(background.n_tokens, _MAX_PIECES))
    pieces = list(pairwise(sorted({0, *cuts.tolist(), int(codes[0])})))
    places, rows, bits = zip(*threads.map_in_threads(beginning_with, pieces), strict=True)
    # The kernel lists later tokens first.
    return joined([*places]), np.concatenate(rows[::-1]), np.concatenate(bits[::-1])


class Explored:
    """Holds the words that would grow into steps which have been seen already."""

    def __init__(self) -> None:
        self._pieces: set[Steps] = set()

    def add(self, *routines: Steps) -> None:
        for steps in routines:
            for length in range(min(len(steps), MIN_STEPS), min(len(steps), _MAX_LENGTH) + 1):
                self._pieces.update(_pieces(steps, length))

    def __contains__(self, word: Steps) -> bool:
        """A pair is held only if a routine shrank to it, so any word that has it would too."""
        most = max(len(word) - len(word) // 3, MIN_STEPS)
        return not self._pieces.isdisjoint(_pieces(word, most) + _pieces(word, 2))


def _pieces(steps: Steps, length: int) -> list[Steps]:
    return [steps[start : start + length] for start in range(len(steps) - length + 1)]
