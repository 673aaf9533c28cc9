"""From an environment's observations to the arrays that replay stores and networks read."""

from collections.abc import Sequence
from typing import Any

import cv2
import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from agrl.envs.atari import Atari
from agrl.errors import InputError

_SMALLEST_IMAGE = 16  # a smaller grid is better read as a vector


class Encoder:
    """Turns an observation into a state: an image with its channels last, or a vector.

    A state is `stack` frames side by side on the last axis, of which only the newest is new.
    The arguments are plain JSON, so that a saved agent loads without its environment.
    """

    def __init__(
        self, space: dict[str, Any], stacked: bool = False, crop: int | None = None
    ) -> None:
        self.arguments = {"space": space, "stacked": stacked, "crop": crop}
        self._space = _build(space)
        self._crop = crop
        is_box = isinstance(self._space, spaces.Box)
        self._raw_shape = tuple(space["shape"]) if is_box else None
        self._axes = _image_axes(self._raw_shape or ())
        self.stack: int = space["shape"][0] if stacked else 1
        self.dtype = np.dtype(np.uint8 if space.get("dtype") == "uint8" else np.float32)
        is_scaled = self.dtype == np.uint8 or (self._axes is not None and space["high"] == 255)
        self.scale = 1 / max(space["high"], 1) if is_scaled else 1.0
        self.state_shape: tuple[int, ...] = self.state(self._space.sample()).shape
        self.frame_shape = (*self.state_shape[:-1], self.state_shape[-1] // self.stack)

    @classmethod
    def of(cls, env: gym.Env[Any, Any], block: int) -> "Encoder":
        """Atari screens lose their margins, down to a multiple of `block` pixels."""
        space = _describe(env.observation_space)
        if isinstance(env, Atari) and env.has_screens:
            return cls(space, stacked=True, crop=space["shape"][-1] // block * block)
        return cls(space)

    def check(self, observation: Any) -> None:
        """Refuse what `state` would silently misread. Too slow for every step of training."""
        if isinstance(self._space, spaces.Discrete | spaces.MultiDiscrete):
            if not self._space.contains(observation):
                raise InputError(f"expected an observation from {self._space}, not {observation!r}")
        elif self.dtype == np.uint8 and np.any(np.asarray(observation) % 1):
            raise InputError("expected an observation of whole numbers; do not scale it first")

    def state(self, observation: Any) -> NDArray[Any]:
        if self._raw_shape is None:
            return np.asarray(spaces.flatten(self._space, observation), self.dtype)
        array = np.asarray(observation, self.dtype)
        if array.shape != self._raw_shape:
            raise InputError(
                f"expected an observation of shape {self._raw_shape}, not {array.shape}; "
                "preprocess the environment as in training"
            )
        if self.stack > 1:
            return join_frames(list(self._cropped(array)[..., np.newaxis]))
        if self._axes is None:
            return array.flatten()
        image = array.transpose(self._axes)
        return image.reshape(*image.shape[:2], -1).copy()

    def newest_frame(self, state: NDArray[Any]) -> NDArray[Any]:
        return state[..., -self.frame_shape[-1] :]

    def _cropped(self, screens: NDArray[Any]) -> NDArray[Any]:
        side = self._crop or screens.shape[-1]
        margin = (screens.shape[-1] - side) // 2
        return screens[:, margin : margin + side, margin : margin + side]


def join_frames(frames: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Put frames, or batches of frames, side by side on the last axis."""
    if len(frames) == 1:
        return frames[0]
    # Stacked frames have one channel, and OpenCV interleaves those three times faster than NumPy.
    *leading, width, _ = frames[0].shape
    return cv2.merge([frame.reshape(-1, width) for frame in frames]).reshape(*leading, width, -1)


def _image_axes(shape: tuple[int, ...]) -> tuple[int, ...] | None:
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


def _describe(space: gym.Space[Any]) -> dict[str, Any]:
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
            return {"kind": "tuple", "parts": [_describe(part) for part in space.spaces]}
        case spaces.Dict():
            return {
                "kind": "dict",
                "parts": [[key, _describe(part)] for key, part in space.items()],
            }
    raise InputError(
        f"observations of the space {space} have no fixed shape; wrap the environment so that it "
        "gives Box or discrete observations, or a Tuple or Dict of those"
    )


def _build(space: dict[str, Any]) -> gym.Space[Any]:
    """A space that flattens observations as the described one does."""
    match space["kind"]:
        case "box":
            return spaces.Box(0, 1, tuple(space["shape"]), np.float32)
        case "discrete":
            return spaces.Discrete(space["n"], start=space["start"])
        case "multi":
            return spaces.MultiDiscrete(space["n"], start=space["start"])
        case "tuple":
            return spaces.Tuple(map(_build, space["parts"]))
        case _:
            return spaces.Dict([(key, _build(part)) for key, part in space["parts"]])
