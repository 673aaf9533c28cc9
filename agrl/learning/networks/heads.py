"""Heads turn features into one number for each move."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from agrl.config.settings import NetworkSettings
from agrl.learning.networks.products import large_linear

# Adam takes steps of about one size for every weight, so a scaled output learns more slowly.
_CORRECTION_SCALE = 0.25

OnArrays = Callable[[NDArray[Any]], NDArray[Any]]  # a part's `forward` for one state, with no batch


class Head(nn.Module):
    """A hidden layer, then an output for each move. New moves leave the old outputs as they are.

    With `macro_corrections`, a macro's output is added to that of its first primitive, its parent.
    A macro with few rows in replay then stays close to a value that has many.
    """

    def __init__(
        self,
        n_features: int,
        n_primitives: int,
        dueling: bool,
        settings: NetworkSettings,
        reads_images: bool = False,
    ) -> None:
        super().__init__()
        units = settings.hidden_units
        self.hidden = nn.Linear(n_features, units)
        self.norm = nn.LayerNorm(units) if settings.layer_norm else None
        self.moves = nn.Linear(units, n_primitives)
        self.state_value = nn.Linear(units, 1) if dueling else None
        self._linear = large_linear if reads_images else functional.linear
        self._n_primitives = n_primitives
        self._values_macros = settings.choose_macros
        self._corrections = settings.macro_corrections
        self._has_corrections = False
        # Each is (moves,). A primitive is its own parent, with a correction that is scaled by 0.
        self._parents: Tensor
        self._scales: Tensor
        self.register_buffer("_parents", torch.arange(n_primitives), persistent=False)
        self.register_buffer("_scales", torch.zeros(n_primitives), persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        """(batch, features) to (batch, moves)."""
        hidden = self._linear(features, self.hidden.weight, self.hidden.bias)
        hidden = torch.relu_(hidden if self.norm is None else self.norm(hidden))
        outputs: Tensor = self.moves(hidden)
        if self._has_corrections:
            outputs = outputs.index_select(1, self._parents).addcmul(outputs, self._scales)
        if self.state_value is not None:
            # A mean over all moves would shift every output when a macro arrives.
            baseline = outputs[:, : self._n_primitives].mean(dim=1, keepdim=True)
            outputs = outputs + (self.state_value(hidden) - baseline)
        return outputs

    def on_arrays(self) -> OnArrays:
        """It follows the weights as they learn, until the head grows."""
        to_hidden, to_moves = linear_on_arrays(self.hidden), linear_on_arrays(self.moves)
        norm = self.norm and _norm_on_arrays(self.norm)
        to_value = self.state_value and linear_on_arrays(self.state_value)
        parents, scales, n = self._parents.numpy(), self._scales.numpy(), self._n_primitives

        def forward(features: NDArray[Any]) -> NDArray[Any]:
            hidden = to_hidden(features)
            hidden = np.maximum(norm(hidden) if norm else hidden, 0)
            outputs = to_moves(hidden)
            if self._has_corrections:
                outputs = outputs[parents] + outputs * scales
            return outputs + (to_value(hidden) - outputs[:n].sum() / n) if to_value else outputs

        return forward

    def grow(self, parents: Sequence[int]) -> None:
        """Add an output for each parent, equal to that parent's, unless macros only explore."""
        if not self._values_macros:
            return
        for name in ("weight", "bias"):
            old = getattr(self.moves, name)
            grown = with_copied_rows(old, parents)
            if self._corrections:
                grown[len(old) :] = 0.0
            setattr(self.moves, name, nn.Parameter(grown))
        self.moves.out_features += len(parents)
        self._parents = with_copied_rows(self._parents, parents)
        self._scales = functional.pad(self._scales, (0, len(parents)), value=_CORRECTION_SCALE)
        self._has_corrections = self._corrections and self.moves.out_features > self._n_primitives


def with_copied_rows(tensor: Tensor, rows: Sequence[int]) -> Tensor:
    return torch.cat([tensor, tensor[list(rows)]]).detach()


def linear_on_arrays(layer: nn.Linear) -> OnArrays:
    weight, bias = layer.weight.detach().numpy(), layer.bias.detach().numpy()
    # Unlike `@`, this wakes none of NumPy's threads, and gives equal rows equal sums.
    return lambda inputs: np.vecdot(weight, inputs) + bias


def _norm_on_arrays(norm: nn.LayerNorm) -> OnArrays:
    weight, bias = norm.weight.detach().numpy(), norm.bias.detach().numpy()

    def forward(inputs: NDArray[Any]) -> NDArray[Any]:
        centred = inputs - inputs.sum() / len(inputs)
        deviation = math.sqrt(float(centred.dot(centred)) / len(inputs) + norm.eps)
        outputs: NDArray[Any] = centred / deviation * weight + bias
        return outputs

    return forward
