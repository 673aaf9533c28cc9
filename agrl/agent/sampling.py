"""Which rows of replay to draw: evenly, in equal shares for each move, or by priority."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from agrl.agent.storage import Indices

_BLOCK = 256  # slots; a draw picks a block by its sum, and then a slot within it
_LEAST_ERROR = 1e-3  # so that no step is left out for good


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


class Priorities:
    """Draws a slot by its last error to the power `exponent`, and then any of its rows."""

    def __init__(self, capacity: int, exponent: float) -> None:
        self._capacity, self._exponent = capacity, exponent
        self._blocks = np.zeros((-(-capacity // _BLOCK), _BLOCK))
        self._sums = np.zeros(len(self._blocks))
        self._highest = 1.0  # a new slot gets this, so that it is soon drawn
        self._oldest = 0
        self.forget_rows(n_moves=0)

    @staticmethod
    def slot_bytes(n_moves: int) -> int:
        return np.float64().itemsize + n_moves

    def forget_rows(self, n_moves: int) -> None:
        """The slots keep their priorities, for rows that are about to be added again."""
        self._has_row = np.zeros((self._capacity, n_moves), bool)

    def add(self, moves: Indices, starts: Indices) -> None:
        positions = starts % self._capacity
        self._has_row[positions, moves] = True
        self._set(positions[self._blocks.flat[positions] == 0], self._highest)

    def drop_before(self, slot: int) -> None:
        if slot == self._oldest:
            return
        positions = np.arange(self._oldest, slot) % self._capacity
        self._has_row[positions] = False
        self._set(positions, 0.0)
        self._oldest = slot

    def draw(self, size: int, rng: np.random.Generator) -> tuple[Indices, Indices]:
        """Moves and starts, each (size,)."""
        blocks = _draw_columns(self._sums[np.newaxis], rng.random(size))
        positions = blocks * _BLOCK + _draw_columns(self._blocks[blocks], rng.random(size))
        moves = _draw_columns(self._has_row[positions], rng.random(size))
        return moves, self._oldest + (positions - self._oldest) % self._capacity

    def pick(self, starts: Indices, rng: np.random.Generator) -> Indices:
        """One of each row's slots, by priority: (size, candidates) to (size,)."""
        columns = _draw_columns(self._blocks.flat[starts % self._capacity], rng.random(len(starts)))
        return starts[np.arange(len(starts)), columns]

    def update(self, starts: Indices, errors: NDArray[Any]) -> None:
        priorities = (np.abs(errors, dtype=np.float64) + _LEAST_ERROR) ** self._exponent
        self._set(starts % self._capacity, priorities)
        self._highest = max(self._highest, float(priorities.max()))

    def state_dict(self) -> dict[str, Any]:
        return {"blocks": self._blocks, "highest": self._highest, "oldest": self._oldest}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._blocks[:] = state["blocks"]
        self._highest, self._oldest = state["highest"], state["oldest"]
        self._sums = self._blocks.sum(axis=1)

    def _set(self, positions: Indices, priorities: NDArray[Any] | float) -> None:
        self._blocks.flat[positions] = priorities
        blocks = np.flatnonzero(np.bincount(positions // _BLOCK))
        self._sums[blocks] = self._blocks[blocks].sum(axis=1)


def _draw_columns(weights: NDArray[Any], uniform: NDArray[Any]) -> Indices:
    """For each number in [0, 1), a column in proportion to the weights, (n, k) or (1, k)."""
    ends = weights.cumsum(axis=1)
    columns: Indices = (ends > uniform[:, np.newaxis] * ends[:, -1:]).argmax(axis=1)
    return columns
