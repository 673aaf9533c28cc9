"""For each move, the slots where a row of it starts."""

import numpy as np

from agrl.learning.replay.steps import Indices


class RowIndex:
    """A queue of slot numbers for each move, oldest first.

    A move has at most one row at a slot, so a queue never outgrows the ring of steps.
    """

    BYTES_PER_ENTRY = 4

    def __init__(self, n_moves: int, capacity: int) -> None:
        self.counts = np.zeros(n_moves, np.int64)
        self._heads = np.zeros(n_moves, np.int64)
        self._starts = np.zeros((n_moves, capacity), np.int32)
        self._capacity = capacity

    def add(self, moves: Indices, starts: Indices) -> None:
        """Add a row for each move (n,) and start (n,)."""
        order = np.lexsort((starts, moves))
        moves, starts = moves[order], starts[order]
        ranks = np.arange(len(moves)) - np.searchsorted(moves, moves)
        positions = (self._heads[moves] + self.counts[moves] + ranks) % self._capacity
        # A row that a mask cut short can arrive before a whole one that began earlier.
        is_late = (self.counts[moves] > 0) & (starts < self.starts(moves, self.counts[moves] - 1))
        self._starts[moves, positions] = starts
        self.counts += np.bincount(moves, minlength=len(self.counts))
        for move in set(moves[is_late].tolist()):
            queue = (self._heads[move] + np.arange(self.counts[move])) % self._capacity
            self._starts[move, queue] = np.sort(self._starts[move, queue], kind="stable")

    def drop_before(self, slot: int) -> None:
        moves = np.arange(len(self.counts))
        while (stale := (self.counts > 0) & (self.starts(moves, 0) < slot)).any():
            self._heads += stale
            self.counts -= stale

    def starts(self, moves: Indices, ranks: Indices | int) -> Indices:
        return self._starts[moves, (self._heads[moves] + ranks) % self._capacity].astype(np.int64)

    def draw_uniform(self, size: int, rng: np.random.Generator) -> tuple[Indices, Indices]:
        """Moves and starts, with every row as likely as any other."""
        ends = np.cumsum(self.counts)
        rows = rng.integers(ends[-1], size=size)
        moves = np.searchsorted(ends, rows, side="right")
        return moves, self.starts(moves, rows - (ends - self.counts)[moves])

    def draw_balanced(self, size: int, rng: np.random.Generator) -> tuple[Indices, Indices]:
        """Equal shares for the moves that have rows, and the rest to distinct random ones."""
        moves = np.resize(rng.permutation(np.flatnonzero(self.counts)), size)
        return moves, self.starts(moves, rng.integers(self.counts[moves]))
