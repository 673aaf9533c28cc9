"""Observation spaces as plain JSON, so that a saved agent loads without its environment."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from agrl.errors import InputError

Description = dict[str, Any]
Path = tuple[str | int, ...]  # the keys and indices that lead to a part of an observation

_SMALLEST_IMAGE = 16  # a smaller grid is better read as a vector


def describe(space: gym.Space[Any]) -> Description:
    match space:
        case spaces.Box():
            high = min(float(space.high.max()), float(np.finfo(np.float32).max))
            shape, dtype = list(space.shape), space.dtype.name
            return {"kind": "box", "shape": shape, "dtype": dtype, "high": high}
        case spaces.MultiBinary():
            return {"kind": "box", "shape": list(space.shape), "dtype": "uint8", "high": 1}
        case spaces.Discrete():
            return {"kind": "discrete", "n": int(space.n), "start": int(space.start)}
        case spaces.MultiDiscrete():
            return {"kind": "multi", "n": space.nvec.tolist(), "start": space.start.tolist()}
        case spaces.Tuple():
            return {"kind": "tuple", "parts": [describe(part) for part in space.spaces]}
        case spaces.Dict():
            return {"kind": "dict", "parts": [[key, describe(part)] for key, part in space.items()]}
        case _ if hasattr(space, "mission_func"):  # MiniGrid's instructions in words
            return {"kind": "mission"}
    raise InputError(
        f"observations of the space {space} have no fixed shape; wrap the environment so that it "
        "gives Box or discrete observations, or a Tuple or Dict of those"
    )


def leaves(space: Description, path: Path = ()) -> Iterator[tuple[Path, Description]]:
    """The parts that hold no others, in the order of gymnasium's `flatten`."""
    if "parts" not in space:
        yield path, space
        return
    for key, part in space["parts"] if space["kind"] == "dict" else enumerate(space["parts"]):
        yield from leaves(part, (*path, key))


def part_at(whole: Any, path: Path) -> Any:
    """Of an observation, or of its space."""
    for key in path:
        whole = whole[key]
    return whole


def image_axes(space: Description) -> tuple[int, ...] | None:
    """The order of axes that puts height and width first, or None if this is no image."""
    shape = space.get("shape", ())
    axes: tuple[int, ...]
    match shape:
        case (_, _):
            axes = (0, 1)
        case (first, second, last):
            # Two equal sides make a square. Failing that, channels are fewer than pixels.
            channels_first = first != second and (second == last or first < last)
            axes = (1, 2, 0) if channels_first else (0, 1, 2)
        case (_, _, _, _):  # stacked colour images: a square, or else the longest neighbours
            orders = [(1, 2, 0, 3), (2, 3, 0, 1), (0, 1, 2, 3)]
            sides = {order: (shape[order[0]], shape[order[1]]) for order in orders}
            squares = [
                each for each in orders if sides[each][0] == sides[each][1] >= _SMALLEST_IMAGE
            ]
            axes = max(squares or orders, key=lambda order: min(sides[order]))
        case _:
            return None
    return axes if min(shape[axes[0]], shape[axes[1]]) >= _SMALLEST_IMAGE else None
