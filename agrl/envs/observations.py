"""From an environment's observations to the states that replay stores and networks read."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from agrl.config.settings import Record
from agrl.envs.features import (
    SMALL_BYTE,
    Numbers,
    OneHot,
    Reader,
    Words,
    categories_or_amounts,
    small_bytes,
)
from agrl.envs.inspection import MASK_KEY, Env
from agrl.envs.spaces import Description, Path, describe, image_axes, leaves, part_at
from agrl.errors import InputError

_SMALLEST_FLAT_GRID, _LARGEST_ONE_HOT = 16, 1_024  # in bytes


class Reading(Record):
    """How one part of an observation becomes numbers."""

    kind: Literal["numbers", "one_hot", "small_bytes", "either", "words", "ordered_words"]
    scale: float = 1.0  # of numbers
    counts: tuple[int, ...] = ()  # of the categories in each channel of a one-hot Box


class Layout(Record):
    """How observations are read. It is chosen when a run starts, and saved with the agent."""

    space: Description
    dtype: Literal["uint8", "float32"]
    readings: tuple[Reading, ...]  # one for each leaf of the space
    axes: tuple[int, ...] | None = None  # of an image, height and width first
    stacked: bool = False  # the first axis is Atari's last screens, of which one is new
    crop: int | None = None
    bounds: tuple[Any, Any] | None = None  # of a Box that goes to a user's torso as it is
    has_mask: bool = False  # the observation holds the action mask


def choose_layout(env: Env, block: int, own_torso: bool, follow_masks: bool = True) -> Layout:
    """From what the environment declares. Atari screens are cut to a multiple of `block`."""
    space, given = describe(env.observation_space), env.observation_space
    stacked = getattr(env, "stacks_screens", False)
    if own_torso and space["kind"] == "box":
        bounds = (
            (_brief(given.low), _brief(given.high)) if isinstance(given, spaces.Box) else (0, 1)
        )
        as_it_is = (Reading(kind="numbers"),)
        return Layout(
            space=space, dtype=_dtype(space), readings=as_it_is, stacked=stacked, bounds=bounds
        )
    readings = tuple(_reading(env, path, leaf) for path, leaf in leaves(space))
    only_flags = all(reading.kind not in ("numbers", "either") for reading in readings)
    return Layout(
        space=space,
        dtype="uint8" if only_flags else _dtype(space),
        readings=readings,
        axes=None if stacked else image_axes(space),
        stacked=stacked,
        crop=space["shape"][-1] // block * block if stacked else None,
        has_mask=follow_masks and isinstance(given, spaces.Dict) and MASK_KEY in given.spaces,
    )


class Encoder:
    """Turns an observation into a state: an image (height, width, channels), or a vector.

    A state is `stack` frames side by side on the last axis, of which only the newest is new.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.dtype = np.dtype(layout.dtype)
        self.stack: int = layout.space["shape"][0] if layout.stacked else 1
        self._readers = [
            (path, _reader(leaf, reading))
            for (path, leaf), reading in zip(leaves(layout.space), layout.readings, strict=True)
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


def _reading(env: Env, path: Path, leaf: Description) -> Reading:
    if leaf["kind"] != "box":
        return Reading(kind="ordered_words" if leaf["kind"] == "mission" else "one_hot")
    is_bytes, is_image = leaf["dtype"] == "uint8", image_axes(leaf) is not None
    size, high = math.prod(leaf["shape"]), leaf["high"]
    if is_bytes and high > 1:
        # MiniGrid declares 0 to 255 for a few categories, and its adapter says so.
        view, counts = getattr(env, "category_grid", (None, ()))
        are_categories = getattr(env, "bytes_are_categories", False)
        if is_image or size > _LARGEST_ONE_HOT:  # one-hot would take twenty times the memory
            return Reading(kind="numbers", scale=4 / SMALL_BYTE if are_categories else 1 / high)
        if part_at(env.observation_space, path) is view:
            return Reading(kind="one_hot", counts=counts)
        is_grid = len(leaf["shape"]) > 1
        if are_categories or (high < SMALL_BYTE and (is_grid or size >= _SMALLEST_FLAT_GRID)):
            return Reading(kind="small_bytes")
        if is_grid:
            return Reading(kind="either")
    is_scaled = is_bytes or (is_image and high == 255)
    return Reading(kind="numbers", scale=1 / max(high, 1) if is_scaled else 1.0)


def _reader(leaf: Description, reading: Reading) -> Reader:
    shape = tuple(leaf.get("shape", ()))
    match reading.kind:
        case "numbers":
            return Numbers(shape, leaf["dtype"] == "uint8", reading.scale)
        case "one_hot" if reading.counts:
            return OneHot(np.broadcast_to(reading.counts, shape))
        case "one_hot":
            return OneHot(leaf["n"], leaf["start"])
        case "small_bytes":
            return small_bytes(shape)
        case "either":
            return categories_or_amounts(shape)
    return Words(ordered=reading.kind == "ordered_words")


def _dtype(space: Description) -> Literal["uint8", "float32"]:
    return "uint8" if space.get("dtype") == "uint8" else "float32"


def _brief(bound: NDArray[Any]) -> Any:
    return bound.flat[0].item() if (bound == bound.flat[0]).all() else bound.tolist()
