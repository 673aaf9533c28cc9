"""Torsos turn states, (batch, size) or (batch, height, width, channels), into (batch, features)."""

import copy
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from agrl.agent.linear import OnArrays, as_floats, linear, linear_on_arrays
from agrl.config.settings import NetworkSettings
from agrl.envs.observations import Encoder
from agrl.errors import InputError

_PATCH = 5
BLOCK_PIXELS = {"small": _PATCH**2, "nature": 1}  # a side of this multiple needs no padding


class Torso(nn.Module):
    n_features: int

    def on_arrays(self) -> OnArrays:
        @torch.inference_mode()
        def forward(state: NDArray[Any]) -> NDArray[Any]:
            features: Tensor = self(torch.from_numpy(state[None]))
            return features[0].numpy(force=True)

        return forward


def make_torso(encoder: Encoder, settings: NetworkSettings) -> Torso:
    if len(encoder.state_shape) == 1:
        return VectorTorso(encoder.state_shape[0], encoder.scale, settings.hidden_units)
    torso = SmallTorso if settings.network == "small" else NatureTorso
    gain = settings.motion_gain if encoder.stack > 1 else 1.0
    return torso(encoder.state_shape, _channel_mixer(encoder.state_shape[-1], encoder.scale, gain))


def _channel_mixer(channels: int, scale: float, motion_gain: float) -> Tensor:
    """A matrix that scales pixels, and magnifies how each frame differs from its stack's mean.

    It is symmetric and linear, so a torso applies it to its first weights, which are far fewer
    than the pixels. It is saved with them, so that a borrowed torso sees as its donor did.
    """
    mean = torch.full((channels, channels), 1 / channels)
    return scale * (motion_gain * torch.eye(channels) + (1 - motion_gain) * mean)


class UserTorso(Torso):
    """A user's module. It gets float32 observations in the shape of its space, not scaled."""

    def __init__(self, function: Callable[[Any], Any], encoder: Encoder) -> None:
        super().__init__()
        space = encoder.torso_space()
        module = function(space)
        if not isinstance(module, nn.Module):
            raise InputError(f"the torso function must return a torch.nn.Module, not {module!r}")
        self.module = copy.deepcopy(module).cpu()  # the function may return one module every time
        # A layer that the user has put in eval mode stays so.
        self._switched = [layer for layer in self.module.modules() if layer.training]
        self._shape, self._is_stack = space.shape, encoder.stack > 1
        with torch.no_grad():
            features = self(torch.zeros(2, *encoder.state_shape))
        if not (isinstance(features, Tensor) and features.ndim == 2 and len(features) == 2):
            raise InputError(
                f"the torso must turn observations {(2, *space.shape)} into features (2, n), "
                f"and gave {getattr(features, 'shape', type(features))}"
            )
        self.n_features = features.shape[1]

    def forward(self, states: Tensor) -> Tensor:
        if self._is_stack:
            states = states.permute(0, 3, 1, 2)
        # Dropout and batch statistics belong to the passes that are learned from.
        for layer in self._switched:
            layer.training = torch.is_grad_enabled()
        # A copy, because the module may write into its input, which the learner reads again.
        observations = states.to(torch.float32, copy=True, memory_format=torch.contiguous_format)
        features: Tensor = self.module(observations.view(len(states), *self._shape))
        return features


class VectorTorso(Torso):
    def __init__(self, size: int, scale: float, units: int) -> None:
        super().__init__()
        self.n_features = units
        self.layer = nn.Linear(size, units)
        self._scale = scale

    def forward(self, states: Tensor) -> Tensor:
        inputs = states.float() if self._scale == 1 else states * self._scale
        return torch.relu_(self.layer(inputs))

    def on_arrays(self) -> OnArrays:
        layer, scale = linear_on_arrays(self.layer), np.float32(self._scale)
        return lambda state: np.maximum(layer(state * scale), 0)


class SmallTorso(Torso):
    """Two convolutions of 32 and 64 channels, with kernel and stride 5.

    Their windows do not overlap, so each is one matrix product over rearranged pixels, which on a
    CPU is much faster than a general convolution.
    """

    def __init__(self, shape: tuple[int, ...], mixer: Tensor) -> None:
        super().__init__()
        height, width, channels = shape
        block = BLOCK_PIXELS["small"]
        rows, columns = math.ceil(height / block), math.ceil(width / block)
        self._size = (rows * block, columns * block)
        self._mixer: Tensor
        self.register_buffer("_mixer", mixer)
        self.n_features = rows * columns * 64
        self.first = nn.Linear(_PATCH**2 * channels, 32)
        self.second = nn.Linear(_PATCH**2 * 32, 64)
        # A strip is one row of a patch. This order lists them patch by patch within each block,
        # and gathering by it takes a quarter of the time of a permuted copy.
        strips = torch.arange(rows * columns * _PATCH**3).view(
            rows, _PATCH, _PATCH, columns, _PATCH
        )
        self._order: Tensor
        self.register_buffer("_order", strips.permute(0, 3, 1, 4, 2).flatten(), persistent=False)

    def forward(self, states: Tensor) -> Tensor:
        first, second = self.first, self.second
        strips = _padded(states, self._size).reshape(len(states), len(self._order), -1)
        patches = strips.index_select(1, self._order).view(-1, first.in_features)
        mixed = (first.weight.view(-1, len(self._mixer)) @ self._mixer).view_as(first.weight)
        hidden = linear(as_floats(patches), mixed, first.bias).relu_()
        features = linear(hidden.view(-1, second.in_features), second.weight, second.bias)
        return features.relu_().view(-1, self.n_features)

    def on_arrays(self) -> OnArrays:
        weight, bias = self.first.weight.detach().numpy(), self.first.bias.detach().numpy()
        second, order, mixer = (
            linear_on_arrays(self.second),
            self._order.numpy(),
            self._mixer.numpy(),
        )
        padded = np.zeros((*self._size, len(mixer)), np.float32)

        def forward(state: NDArray[Any]) -> NDArray[Any]:
            padded[: state.shape[0], : state.shape[1]] = state
            strips = padded.reshape(len(order), -1).take(order, axis=0)
            mixed = (weight.reshape(-1, len(mixer)) @ mixer).reshape(weight.shape)
            # A product for each block is too small to wake NumPy's threads.
            hidden = strips.reshape(-1, _PATCH**2, weight.shape[1]) @ mixed.T + bias
            return np.maximum(second(np.maximum(hidden, 0).reshape(len(hidden), 1, -1)), 0).ravel()

        return forward


class NatureTorso(Torso):
    """The three convolutions of Mnih et al. (2015)."""

    _SMALLEST_SIDE = 36

    def __init__(self, shape: tuple[int, ...], mixer: Tensor) -> None:
        super().__init__()
        height, width, channels = shape
        self._size = (max(height, self._SMALLEST_SIDE), max(width, self._SMALLEST_SIDE))
        self._mixer: Tensor
        self.register_buffer("_mixer", mixer)
        self.n_features = 64 * math.prod((side - 28) // 8 for side in self._size)
        self.first = nn.Conv2d(channels, 32, kernel_size=8, stride=4)
        self.second = nn.Conv2d(32, 64, kernel_size=4, stride=2)
        self.third = nn.Conv2d(64, 64, kernel_size=3, stride=1)

    def forward(self, states: Tensor) -> Tensor:
        # Both permutations are free: the channels stay last in memory, where a CPU wants them.
        hidden = as_floats(_padded(states, self._size)).permute(0, 3, 1, 2)
        mixed = (self.first.weight.permute(0, 2, 3, 1) @ self._mixer).permute(0, 3, 1, 2)
        for layer in (self.first, self.second, self.third):
            weight = mixed if layer is self.first else layer.weight
            hidden = _convolve(hidden, weight, layer.bias, layer.stride[0]).relu_()
        return hidden.permute(0, 2, 3, 1).flatten(1)


def _convolve(images: Tensor, weight: Tensor, bias: Tensor | None, stride: int) -> Tensor:
    assert bias is not None
    weight, bias = weight.to(images.dtype), bias.to(images.dtype)
    if len(images) > 1:
        return functional.conv2d(images, weight, bias, stride)
    # Acting reads one image, for which a matrix product is quicker than the general kernel.
    size = weight.shape[-1]
    windows = images.unfold(2, size, stride).unfold(3, size, stride).permute(0, 2, 3, 4, 5, 1)
    kernels = weight.permute(0, 2, 3, 1).flatten(1)
    return functional.linear(windows.flatten(3), kernels, bias).permute(0, 3, 1, 2)


def _padded(images: Tensor, size: tuple[int, int]) -> Tensor:
    below, right = size[0] - images.shape[1], size[1] - images.shape[2]
    return functional.pad(images, (0, 0, 0, right, 0, below)) if below or right else images
