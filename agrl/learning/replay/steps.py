"""The ring that stores each frame once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agrl.envs.observations import join_frames
from agrl.learning.replay.screens import Screens

Indices = NDArray[np.int64]


class Shapes(NamedTuple):
    """What replay must know of states and actions."""

    state: tuple[int, ...]
    dtype: np.dtype[Any]
    stack: int  # frames in a state, side by side on its last axis
    n_primitives: int

    @property
    def frame(self) -> tuple[int, ...]:
        return (*self.state[:-1], self.state[-1] // self.stack)


class StepRing:
    """Slots numbered from the start of the run, of which the last `capacity` are kept.

    A slot holds a frame and the step that led to it, and never changes. An episode's first slot
    has no step.
    """

    def __init__(self, capacity: int, shapes: Shapes) -> None:
        self.capacity = capacity
        self.written = 0
        self._shapes = shapes
        self._columns: dict[str, NDArray[Any] | Screens] = {
            name: Screens(capacity, shape, dtype)
            if name == "frame" and shapes.stack > 1
            else np.zeros((capacity, *shape), dtype)
            for name, (dtype, shape) in _layout(shapes).items()
        }

    @staticmethod
    def slot_bytes(shapes: Shapes) -> int:
        extra = Screens.extra_bytes(shapes.frame, shapes.dtype) if shapes.stack > 1 else 0
        return extra + sum(np.dtype(column).itemsize for column in _layout(shapes).values())

    @property
    def oldest(self) -> int:
        """The first slot whose whole stack of frames is still here."""
        overwritten = self.written - self.capacity
        return overwritten + self._shapes.stack - 1 if overwritten > 0 else 0

    def append(self, state: NDArray[Any], first: bool, **step: Any) -> None:
        position = self.written % self.capacity
        age = 0 if first else min(self._columns["age"][position - 1] + 1, self._shapes.stack)
        values = {"frame": state[..., -self._shapes.frame[-1] :], "age": age, **step}
        for name, column in self._columns.items():
            column[position] = values.get(name, 0)
        self.written += 1

    def read(self, name: str, slots: Indices, *within: Indices) -> NDArray[Any]:
        values: NDArray[Any] = self._columns[name][slots % self.capacity, *within]
        return values

    def states(self, slots: Indices) -> NDArray[Any]:
        """(n, *state). Early in an episode, its first frame stands in for the missing ones."""
        steps_back = np.arange(self._shapes.stack)[::-1, np.newaxis]
        frames = self.read("frame", slots - np.minimum(steps_back, self.read("age", slots)))
        return join_frames(list(frames))

    def export(self, start: int, stop: int) -> dict[str, NDArray[Any]]:
        return {name: self.read(name, np.arange(start, stop)) for name in self._columns}

    def insert(self, start: int, columns: dict[str, NDArray[Any]]) -> None:
        """Put back what `export` gave, oldest first."""
        self.written = start + len(columns["age"])
        positions = np.arange(start, self.written) % self.capacity
        for name, column in self._columns.items():
            if isinstance(column, Screens):
                for position, screen in zip(positions.tolist(), columns[name], strict=True):
                    column[position] = screen
            else:
                column[positions] = columns[name]


def _layout(shapes: Shapes) -> dict[str, tuple[Any, tuple[int, ...]]]:
    return {
        "frame": (shapes.dtype, shapes.frame),
        "age": (np.uint8, ()),  # steps since the episode began, counted up to the stack's depth
        "primitive": (np.int32, ()),
        "reward": (np.float32, ()),
        "terminal": (np.bool_, ()),
        "move": (np.int32, ()),  # the move that the agent was playing
        "offset": (np.int32, ()),  # how far into that move this step was
        "is_random": (np.bool_, ()),  # whether that move was picked at random
        "forbidden": (np.bool_, (shapes.n_primitives,)),  # what the mask rules out in this frame
    }
