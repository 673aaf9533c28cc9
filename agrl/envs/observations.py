"""From an environment's observations to the states that replay stores and networks read."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from agrl.config.record import Record
from agrl.envs.features import SMALL_BYTE, Numbers, OneHot, Reader, SmallBytes, Words
from agrl.envs.inspection import Env
from agrl.envs.spaces import Description, describe, image_axes, leaves, part_at
from agrl.errors import InputError


class Layout(Record):
    """How observations are read. It is chosen when a run starts, and saved with the agent."""

    space: Description
    dtype: Literal["uint8", "float32"]
    axes: tuple[int, ...] | None = None  # of an image, height and width first
    stacked: bool = False  # the first axis is Atari's last screens, of which one is new
    crop: int | None = None
    # For each leaf of the space that is a grid of categories: how many each channel has, if known.
    categories: dict[int, tuple[int, ...]] = {}  # noqa: RUF012
    bounds: tuple[Any, Any] | None = None  # of a Box that goes to a user's torso as it is


def choose_layout(env: Env, observe: Callable[[], Any], block: int, own_torso: bool) -> Layout:
    """`observe` gives a first observation. Atari screens are cut to a multiple of `block`."""
    space, given = describe(env.observation_space), env.observation_space
    stacked = getattr(env, "stacks_screens", False)
    is_box = space["kind"] == "box"
    if own_torso and is_box:
        bounds = (
            (_brief(given.low), _brief(given.high)) if isinstance(given, spaces.Box) else (0, 1)
        )
        return Layout(space=space, dtype=_dtype(space), stacked=stacked, bounds=bounds)
    if stacked:
        crop = space["shape"][-1] // block * block
        return Layout(space=space, dtype="uint8", stacked=True, crop=crop)

    categories = _category_grids(env, space, cache(observe))
    only_flags = all(
        leaf["kind"] != "box" or (index in categories and image_axes(leaf) is None)
        for index, (_, leaf) in enumerate(leaves(space))
    )
    dtype = "uint8" if only_flags else _dtype(space)
    return Layout(space=space, dtype=dtype, axes=image_axes(space), categories=categories)


class Encoder:
    """Turns an observation into a state: an image (height, width, channels), or a vector.

    A state is `stack` frames side by side on the last axis, of which only the newest is new.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.dtype = np.dtype(layout.dtype)
        self.stack: int = layout.space["shape"][0] if layout.stacked else 1
        self._readers = [
            (path, _reader(leaf, layout.categories.get(index)))
            for index, (path, leaf) in enumerate(leaves(layout.space))
        ]
        # A lone Box is stored as it comes, and the network scales it. Parts are scaled here.
        self._is_box = layout.space["kind"] == "box"
        self.scale = self._readers[0][1].scale if self._is_box else 1.0
        self.state_shape: tuple[int, ...] = (
            self.state(np.zeros(layout.space["shape"], self.dtype)).shape
            if self._is_box
            else (sum(reader.size for _, reader in self._readers),)
        )

    def state(self, observation: Any) -> NDArray[Any]:
        if not self._is_box:
            return self._joined(observation)
        array = self._readers[0][1](observation)
        if self.layout.stacked:
            return join_frames(list(self._cropped(array)[..., np.newaxis]))
        if self.layout.axes is None:
            return array.flatten()
        image = array.transpose(self.layout.axes)
        return image.reshape(*image.shape[:2], -1).copy()

    def torso_space(self) -> spaces.Box:
        """The space of what a user's torso is given: a Box as it is, and all else flattened."""
        if self.layout.bounds is None:
            low, high = (0, 1) if self.dtype == np.uint8 else (-np.inf, np.inf)
            return spaces.Box(low, high, self.state_shape, np.float32)
        shape, dtype = tuple(self.layout.space["shape"]), self.layout.space["dtype"]
        low, high = (np.full(shape, bound, dtype) for bound in self.layout.bounds)  # type: ignore[assignment]
        return spaces.Box(low, high, shape, dtype)

    def _joined(self, observation: Any) -> NDArray[Any]:
        vectors = []
        for path, reader in self._readers:
            try:
                part = part_at(observation, path)
            except (LookupError, TypeError):
                raise InputError(f"expected an observation with the part {list(path)}") from None
            vector = reader(part).ravel()
            vectors.append(vector if reader.scale == 1 else vector * np.float32(reader.scale))
        return np.concatenate(vectors, dtype=self.dtype)

    def _cropped(self, screens: NDArray[Any]) -> NDArray[Any]:
        side = self.layout.crop or screens.shape[-1]
        margin = (screens.shape[-1] - side) // 2
        return screens[:, margin : margin + side, margin : margin + side]


def join_frames(frames: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Frames (..., width, 1) side by side, as (..., width, len(frames)). One frame is unchanged."""
    if len(frames) == 1:
        return frames[0]
    import cv2  # only Atari stacks frames; OpenCV interleaves them three times faster than NumPy

    *leading, width, _ = frames[0].shape
    return cv2.merge([frame.reshape(-1, width) for frame in frames]).reshape(*leading, width, -1)


def _category_grids(
    env: Env, space: Description, observe: Callable[[], Any]
) -> dict[int, tuple[int, ...]]:
    """Spaces often say 0 to 255 for a few categories, so only an observation can tell."""
    known_space, counts = getattr(env, "category_grid", (None, ()))
    grids = {}
    for index, (path, leaf) in enumerate(leaves(space)):
        if leaf.get("dtype") != "uint8" or len(leaf["shape"]) < 2 or leaf["high"] <= 1:
            continue
        is_image = image_axes(leaf) is not None
        if part_at(env.observation_space, path) is known_space and not is_image:
            grids[index] = counts
        elif not is_image or leaf["high"] >= SMALL_BYTE:
            largest = np.max(part_at(observe(), path))
            if largest < SMALL_BYTE and (largest > 0 or not is_image):  # a screen may start black
                grids[index] = ()
    return grids


def _reader(leaf: Description, categories: tuple[int, ...] | None) -> Reader:
    if leaf["kind"] == "mission":
        return Words()
    if leaf["kind"] != "box":
        return OneHot(leaf["n"], leaf["start"])
    shape, is_bytes = tuple(leaf["shape"]), leaf["dtype"] == "uint8"
    is_image = image_axes(leaf) is not None
    if categories is None:
        is_scaled = is_bytes or (is_image and leaf["high"] == 255)
        return Numbers(shape, is_bytes, 1 / max(leaf["high"], 1) if is_scaled else 1.0)
    if is_image:  # one-hot, it would take twenty times the memory
        return Numbers(shape, is_bytes, scale=4 / SMALL_BYTE)
    return OneHot(np.broadcast_to(categories, shape)) if categories else SmallBytes(shape)


def _dtype(space: Description) -> Literal["uint8", "float32"]:
    return "uint8" if space.get("dtype") == "uint8" else "float32"


def _brief(bound: NDArray[Any]) -> Any:
    return bound.flat[0].item() if (bound == bound.flat[0]).all() else bound.tolist()
