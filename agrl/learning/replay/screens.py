"""A ring of screens that stores only the lines of pixels that change."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_SCREENS_PER_SPARE_LINE = 4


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
