"""From an environment's observations to the arrays that replay stores and networks read."""

from collections.abc import Sequence
from typing import Any

import cv2
import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from agrl.envs.atari import Atari
from agrl.envs.spaces import build, describe, flat_scales, image_axes, scale_of
from agrl.errors import InputError


class Encoder:
    """Turns an observation into a state: an image with its channels last, or a vector.

    A state is `stack` frames side by side on the last axis, of which only the newest is new.
    The arguments are plain JSON, so that a saved agent loads without its environment.
    """

    def __init__(
        self, space: dict[str, Any], stacked: bool = False, crop: int | None = None
    ) -> None:
        self.arguments = {"space": space, "stacked": stacked, "crop": crop}
        self._space = build(space)
        self._crop = crop
        is_box = isinstance(self._space, spaces.Box)
        self._raw_shape = tuple(space["shape"]) if is_box else None
        self._axes = image_axes(self._raw_shape or ())
        self.stack: int = space["shape"][0] if stacked else 1
        self.dtype = np.dtype(np.uint8 if space.get("dtype") == "uint8" else np.float32)
        # A box is stored as it comes and scaled by the network. Parts are scaled before that.
        self.scale = scale_of(space)
        self._scales = np.ones(1, np.float32) if is_box else flat_scales(space)
        self.state_shape: tuple[int, ...] = self.state(self._space.sample()).shape
        self.frame_shape = (*self.state_shape[:-1], self.state_shape[-1] // self.stack)

    @classmethod
    def of(cls, env: gym.Env[Any, Any], block: int) -> "Encoder":
        """Atari screens lose their margins, down to a multiple of `block` pixels."""
        space = describe(env.observation_space)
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
            return np.asarray(spaces.flatten(self._space, observation), self.dtype) * self._scales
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
