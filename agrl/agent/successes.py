"""Rare rewards: the latest successes, shortened for imitation, and a bonus for what is new."""

import zlib
from collections import deque
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agrl.agent.counts import Chance
from agrl.agent.storage import Indices, StepRing

_KEPT = 50  # successes
_LONGEST = 10_000  # steps, of the end of a success
_TRUSTED = 3  # successes; the first few may be flukes
# Successes were lucky, so what is learned from them alone overrates luck. It stops once there are
# this many, which ordinary replay can learn from.
_ENOUGH, _ENOUGH_UNDER_CHANCE = 400, 40
_CELLS = 2**18  # states are counted by their checksums' last bits
# Where more states than this are new, as under sensor noise, a bonus would only pay for loitering.
_MOST_NEW = 0.75


class Success(NamedTuple):
    starts: Indices  # the slot before each step
    primitives: Indices
    returns: NDArray[np.float64]  # discounted, from each step on
    score: float = 0.0  # of the whole episode


class Successes:
    """It keeps slots and no states, so it can imitate only what is still in the ring."""

    def __init__(self, steps: StepRing, gamma: float, chance: Chance) -> None:
        self.latest: deque[Success] = deque(maxlen=_KEPT)
        self._steps, self._gamma, self._chance = steps, gamma, chance
        self._count = 0
        self._gather()

    @property
    def rarity(self) -> float:
        """1 for the first half of enough successes, and then down in a line to 0."""
        enough = _ENOUGH_UNDER_CHANCE if self._chance.is_shown else _ENOUGH
        return min(max(2 - 2 * self._count / enough, 0.0), 1.0)

    def add(self, length: int, score: float) -> None:
        """The episode that has just ended, after this many steps."""
        steps, last = self._steps, self._steps.written - 1
        starts = np.arange(max(last - min(length, _LONGEST), steps.oldest), last)
        states = [zlib.crc32(steps.states(start).tobytes()) for start in starts[:, np.newaxis]]
        starts = starts[shortest_path(states, (steps.read("reward", starts + 1) > 0).tolist())]
        returns = steps.read("reward", starts + 1).astype(np.float64)
        for i in reversed(range(len(returns) - 1)):
            returns[i] += self._gamma * returns[i + 1]
        primitives = steps.read("primitive", starts + 1).astype(np.int64)
        self.latest.append(Success(starts, primitives, returns, score))
        self._count += 1
        self._gather()

    def draw(self, most: float, rng: np.random.Generator) -> Success:
        """Up to `most` of their steps, as one."""
        first = np.searchsorted(self._all.starts, self._steps.oldest)
        size = round(most * min(self._count / _TRUSTED, self.rarity))
        end = len(self._all.starts)
        rows = rng.integers(first, end, size) if first < end else np.zeros(0, np.int64)
        starts, primitives, returns, _ = self._all
        return Success(starts[rows], primitives[rows], returns[rows])

    def state_dict(self) -> dict[str, Any]:
        return {"count": self._count, "latest": [each._asdict() for each in self.latest]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._count = state["count"]
        self.latest = deque((Success(**each) for each in state["latest"]), _KEPT)
        self._gather()

    def _gather(self) -> None:
        none = np.zeros(0, np.int64)
        self._all = Success(
            np.concatenate([none, *(each.starts for each in self.latest)]),
            np.concatenate([none, *(each.primitives for each in self.latest)]),
            np.concatenate([none, *(each.returns for each in self.latest)]),
        )


def shortest_path(states: Sequence[Hashable], is_paid: Sequence[bool]) -> list[int]:
    """The fewest steps, in order, that lead through an episode and miss no pay.

    Step `i` begins in `states[i]`, so any later step from an equal state can take its place.
    """
    best: dict[Hashable, tuple[int, int]] = {}  # for a state: the steps to the end, and the first
    taken, left = [0] * len(states), 0
    for i in reversed(range(len(states))):
        if is_paid[i]:
            best.clear()
        left, taken[i] = best[states[i]] = min((left + 1, i), best.get(states[i], (left + 1, i)))
    path: list[int] = []
    while (i := path[-1] + 1 if path else 0) < len(states):
        path.append(taken[i])
    return path


class Novelty:
    """An episode's first visit to a state is worth `1 / sqrt(episodes that have visited it)`.

    That is worked out when a step is drawn, so old steps do not keep a bonus that has run out.
    """

    SLOT_BYTES = 4

    def __init__(self, steps: StepRing) -> None:
        self._steps = steps
        self._cells = np.zeros(steps.capacity, np.int32)  # 0 for a visit that is not the first
        self._episodes = np.zeros(_CELLS + 1, np.int32)
        self._last_visits = np.full(_CELLS + 1, -1, np.int32)  # slots
        self._episode_start = self._n_seen = 0

    def note(self, state: NDArray[Any], first: bool) -> None:
        """The state in the newest slot."""
        slot, cell = self._steps.written - 1, 1 + zlib.crc32(state.tobytes()) % _CELLS
        self._episode_start = slot if first else self._episode_start
        is_first_visit = self._last_visits[cell] < self._episode_start
        self._last_visits[cell] = slot
        self._n_seen += int(self._episodes[cell] == 0)
        self._episodes[cell] += is_first_visit
        self._cells[slot % self._steps.capacity] = cell if is_first_visit else 0

    def at(self, slots: Indices) -> NDArray[np.float64]:
        if self._n_seen > _MOST_NEW * self._steps.written:
            return np.zeros(slots.shape)
        cells = self._cells[slots % self._steps.capacity]
        bonus: NDArray[np.float64] = (cells > 0) / np.sqrt(np.maximum(self._episodes[cells], 1))
        return bonus

    def state_dict(self) -> dict[str, Any]:
        arrays = {"cells": self._cells, "episodes": self._episodes, "visits": self._last_visits}
        return arrays | {"episode_start": self._episode_start}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._cells[:], self._episodes[:] = state["cells"], state["episodes"]
        self._last_visits[:], self._episode_start = state["visits"], state["episode_start"]
        self._n_seen = int(np.count_nonzero(self._episodes))
