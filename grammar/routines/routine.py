"""A routine that has been found, with its occurrences."""

from collections import Counter
from collections.abc import Hashable
from itertools import pairwise

import numpy as np

from grammar._core.alignment import find_slips
from grammar._core.bodies import Bodies, Int32s, Int64s
from grammar.routines.costs import Fit
from grammar.routines.runs import Runs, each_position
from grammar.sequences.alphabet import Spelling
from grammar.sequences.inputs import whole_number


class Found:
    """A routine in codes, for the rest of the package."""

    def __init__(self, fit: Fit, runs: Runs) -> None:
        self.steps = np.array(fit.steps, np.int32)
        self.bits_saved = fit.bits_saved
        self.spans = runs.spans(fit.starts, fit.stops)
        self.support = 1 + int(np.count_nonzero(np.diff(self.spans[:, 0])))
        offsets = np.append(0, np.cumsum(fit.stops - fit.starts)).astype(np.int32)
        codes = runs.codes[each_position(fit.starts, fit.stops)]
        self.ways = Bodies(int(runs.codes[0]), 0, codes, offsets)  # each occurrence, a code a run

    def slips(self, ways: Bodies) -> Int32s:
        """Rows of (way, kind, step, index in the way), as `alignment.find_slips` defines them."""
        rows = find_slips(ways.symbols, self.steps, ways.offsets[:-1], ways.offsets[1:])
        rows[:, 3] -= ways.offsets[rows[:, 0]]
        return rows

    def variants(self, n: int) -> tuple[Bodies, list[int]]:
        """The `n` commonest ways, and their counts. Of two as common, the earlier comes first."""
        data = self.ways.symbols.tobytes()
        offsets = self.ways.symbols.itemsize * self.ways.offsets.astype(np.int64)
        keys = [data[start:stop] for start, stop in pairwise(offsets.tolist())]
        examples = {key: way for way, key in enumerate(keys)}
        commonest = Counter(keys).most_common(n)
        chosen = np.array([examples[key] for key, _ in commonest], np.int64)
        return self.ways.chosen(chosen), [count for _, count in commonest]


class Routine:
    """A pattern that recurs with slips: a step may be missing, extra, or swapped with the next.

    A token that comes several times in a row counts once, in the steps and in the variants.
    """

    def __init__(self, found: Found, spelling: Spelling) -> None:
        self._found, self._spelling = found, spelling

    @property
    def steps(self) -> tuple[Hashable, ...]:
        """The usual way through."""
        return tuple(self._spelling.tokens[code] for code in self._found.steps.tolist())

    @property
    def count(self) -> int:
        """The occurrences. None shares a token with another, of this routine or any other."""
        return len(self._found.spans)

    @property
    def support(self) -> int:
        """The input sequences with at least one occurrence."""
        return self._found.support

    @property
    def bits_saved(self) -> float:
        """Against drawing each token by its frequency, after paying to spell the routine."""
        return self._found.bits_saved

    def occurrences(self) -> Int64s:
        """Sorted rows of (sequence, start, stop, edits), where `edits` counts the slips."""
        found = self._found
        edits = np.bincount(found.slips(found.ways)[:, 0], minlength=self.count)
        return np.column_stack([found.spans, edits])

    def variants(self, n: int = 5) -> list[tuple[tuple[Hashable, ...], int]]:
        """The `n` commonest ways in which it occurs, each with its count."""
        ways, counts = self._found.variants(whole_number(n, "n", minimum=0))
        return list(zip(self._spelling.tuples(ways), counts, strict=True))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Routine):
            return NotImplemented
        return self.steps == other.steps and np.array_equal(self._found.spans, other._found.spans)

    def __hash__(self) -> int:
        return hash(self.steps)

    def __repr__(self) -> str:
        return f"<Routine: steps={self.steps!r}, count={self.count}, support={self.support}>"
