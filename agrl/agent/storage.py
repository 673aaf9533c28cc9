"""The ring of steps behind replay, which stores each frame once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agrl.envs.observations import join_frames

Indices = NDArray[np.int64]

_SCREENS_PER_SPARE_LINE = 4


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


class Screens:
    """Indexed like an array (capacity, height, ...). The last `capacity` screens set are whole.

    A screen is a list of lines, and shares each unchanged one with the screen before it. There is
    room for every line to change, but the system gives memory only to the part that is written.
    """

    def __init__(self, capacity: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        height, spares = shape[0], capacity // _SCREENS_PER_SPARE_LINE
        # A line must outlive the screens that share it. So there are spare lines, and a screen is
        # stored in full before sharing could outlast them.
        self._lines = np.zeros((capacity * height + spares, *shape[1:]), dtype)
        self._in_full_every = 1 + spares // height
        self._lines_of = np.zeros((capacity, height), np.min_scalar_type(len(self._lines)))
        self._latest = np.zeros(height, np.int64)
        self._n_screens = self._n_lines = 0

    @staticmethod
    def extra_bytes(shape: tuple[int, ...], dtype: np.dtype[Any]) -> int:
        """The most that a screen takes beyond its pixels."""
        line = np.dtype((dtype, shape[1:])).itemsize
        return line // _SCREENS_PER_SPARE_LINE + shape[0] * np.uint32().itemsize

    @property
    def nbytes(self) -> int:
        return self._lines.nbytes + self._lines_of.nbytes

    def __getitem__(self, positions: Any) -> NDArray[Any]:
        screens: NDArray[Any] = self._lines.take(self._lines_of[positions], axis=0)
        return screens

    def __setitem__(self, position: int, screen: NDArray[Any]) -> None:
        differs = self._lines.take(self._latest, axis=0) != screen
        is_new = differs.reshape(len(screen), -1).any(axis=1)
        if self._n_screens % self._in_full_every == 0:
            is_new[:] = True
        lines = screen[is_new]
        places = np.arange(self._n_lines, self._n_lines + len(lines)) % len(self._lines)
        self._lines[places], self._latest[is_new] = lines, places
        self._lines_of[position] = self._latest
        self._n_screens += 1
        self._n_lines += len(lines)
