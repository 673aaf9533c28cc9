"""Episodic counts, so that play does not loop, and the signs of chance that switch them off."""

import zlib
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Two places can look alike, so even a deterministic task has some repeats that differ.
_MOST_DIFFERING = 0.3
_DOUBT = 10  # repeats

_MOST_STATES = 2**14  # an episode may have no end
_IDLE_TRIES = 4  # what a try counts for if it left the state as it was
_LATEST = 32  # primitives; the grammar reads no further back
_UNTRIED = -1


@dataclass
class Chance:
    """Counts the times that an action was repeated in one state of one episode."""

    repeats: int = 0
    differing: int = 0  # those that led to another state than the time before

    @property
    def is_shown(self) -> bool:
        return self.differing > _MOST_DIFFERING * (self.repeats + _DOUBT)

    def note(self, differs: bool) -> None:
        self.repeats += 1
        self.differing += differs


class Tries:
    """A state is known by its checksum. With `chance`, each repeated try is reported to it."""

    def __init__(self, n_primitives: int, chance: Chance | None) -> None:
        self.latest: deque[int] = deque(maxlen=_LATEST)
        self._chance = chance
        self._untried = np.array([[0], [_UNTRIED]], np.int64).repeat(n_primitives, axis=1)
        self._states: dict[int, NDArray[np.int64]] = {}  # rows of counts and of last outcomes
        self._here: int | None = None

    def arrive(self, state: NDArray[Any]) -> NDArray[np.int64]:
        """Note where the latest primitive led, and return the count of each one there."""
        before, here = self._here, zlib.crc32(state.tobytes())
        if before is not None:
            (counts, outcomes), primitive = self._states[before], self.latest[-1]
            differs = outcomes[primitive] != here
            if outcomes[primitive] != _UNTRIED and self._chance is not None:
                self._chance.note(bool(differs))
            counts[primitive] = 0 if differs else counts[primitive]
            counts[primitive] += _IDLE_TRIES if here == before else 1
            outcomes[primitive] = here
        if here not in self._states:
            if len(self._states) == _MOST_STATES:
                self._states.clear()
            self._states[here] = self._untried.copy()
        self._here = here
        counts_here: NDArray[np.int64] = self._states[here][0]
        return counts_here

    def clear(self) -> None:
        self.latest.clear()
        self._states, self._here = {}, None

    def state_dict(self) -> dict[str, Any]:
        return {
            "latest": list(self.latest),
            "states": list(self._states),
            "tries": np.array(list(self._states.values()), np.int64),
            "here": self._here,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.latest = deque(state["latest"], _LATEST)
        self._states = dict(zip(state["states"], np.array(state["tries"]), strict=True))
        self._here = state["here"]
