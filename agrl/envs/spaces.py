"""Observation spaces as plain JSON, and what such a description implies."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from agrl.errors import InputError

_SMALLEST_IMAGE = 16  # a smaller grid is better read as a vector


def image_axes(shape: tuple[int, ...]) -> tuple[int, ...] | None:
    """The order of axes that puts height and width first, or None if this is no image."""
    axes: tuple[int, ...]
    match shape:
        case (_, _):
            axes = (0, 1)
        case (first, _, last):
            axes = (1, 2, 0) if first < last else (0, 1, 2)
        case (_, second, _, last):  # stacked colour images
            axes = (2, 3, 0, 1) if second < last else (1, 2, 0, 3)
        case _:
            return None
    return axes if min(shape[axes[0]], shape[axes[1]]) >= _SMALLEST_IMAGE else None


def scale_of(space: dict[str, Any]) -> float:
    """What brings bytes and pixels into [0, 1]. Other numbers stay as they are."""
    if space["kind"] != "box":
        return 1.0
    is_image = image_axes(tuple(space["shape"])) is not None and space["high"] == 255
    return 1 / max(float(space["high"]), 1) if is_image or space["dtype"] == "uint8" else 1.0


def flat_scales(space: dict[str, Any]) -> NDArray[np.float32]:
    if "parts" not in space:
        return np.full(spaces.flatdim(build(space)), scale_of(space), np.float32)
    parts = [part[1] if space["kind"] == "dict" else part for part in space["parts"]]
    return np.concatenate([flat_scales(part) for part in parts])


def describe(space: gym.Space[Any]) -> dict[str, Any]:
    match space:
        case spaces.Box():
            high = min(float(space.high.max()), float(np.finfo(np.float32).max))
            return {
                "kind": "box",
                "shape": list(space.shape),
                "dtype": space.dtype.name,
                "high": high,
            }
        case spaces.MultiBinary():
            return {"kind": "box", "shape": list(space.shape), "dtype": "uint8", "high": 1}
        case spaces.Discrete():
            return {"kind": "discrete", "n": int(space.n), "start": int(space.start)}
        case spaces.MultiDiscrete():
            return {"kind": "multi", "n": space.nvec.tolist(), "start": space.start.tolist()}
        case spaces.Tuple():
            return {"kind": "tuple", "parts": [describe(part) for part in space.spaces]}
        case spaces.Dict():
            return {
                "kind": "dict",
                "parts": [[key, describe(part)] for key, part in space.items()],
            }
    raise InputError(
        f"observations of the space {space} have no fixed shape; wrap the environment so that it "
        "gives Box or discrete observations, or a Tuple or Dict of those"
    )


def build(space: dict[str, Any]) -> gym.Space[Any]:
    """A space that flattens observations as the described one does."""
    match space["kind"]:
        case "box":
            return spaces.Box(0, 1, tuple(space["shape"]), np.float32)
        case "discrete":
            return spaces.Discrete(space["n"], start=space["start"])
        case "multi":
            return spaces.MultiDiscrete(space["n"], start=space["start"])
        case "tuple":
            return spaces.Tuple(map(build, space["parts"]))
        case _:
            return spaces.Dict([(key, build(part)) for key, part in space["parts"]])
