"""Heads turn features into one number for each move."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from agrl.settings import Settings

_CORRECTION_SCALE = 0.25


class Head(nn.Module):
    """A hidden layer, then an output for each move. New moves leave the old outputs as they are."""

    def __init__(
        self, n_features: int, n_primitives: int, dueling: bool, settings: Settings
    ) -> None:
        super().__init__()
        units = settings.hidden_units
        self.hidden = nn.Linear(n_features, units)
        self.norm = nn.LayerNorm(units) if settings.layer_norm else None
        self.moves = nn.Linear(units, n_primitives)
        self.state_value = nn.Linear(units, 1) if dueling else None
        self._n_primitives = n_primitives
        self._corrections = settings.macro_corrections
        self._parents: list[int] = []

    def forward(self, features: Tensor) -> Tensor:
        hidden = self.hidden(features)
        hidden = torch.relu_(hidden if self.norm is None else self.norm(hidden))
        outputs: Tensor = self.moves(hidden)
        if self._corrections and self._parents:
            own, corrections = outputs.tensor_split([self._n_primitives], dim=1)
            outputs = torch.cat([own, own[:, self._parents] + _CORRECTION_SCALE * corrections], 1)
        if self.state_value is not None:
            # A mean over all moves would shift every output when a macro arrives.
            baseline = outputs[:, : self._n_primitives].mean(dim=1, keepdim=True)
            outputs = outputs + (self.state_value(hidden) - baseline)
        return outputs

    def grow(self, parents: Sequence[int]) -> None:
        """Add an output for each parent, as a copy of that parent's."""
        self.moves.weight = nn.Parameter(with_copied_rows(self.moves.weight, parents))
        self.moves.bias = nn.Parameter(with_copied_rows(self.moves.bias, parents))
        self.moves.out_features += len(parents)
        self._parents += parents
        if self._corrections and parents:
            self.moves.weight.data[-len(parents) :] = 0.0
            self.moves.bias.data[-len(parents) :] = 0.0


def with_copied_rows(tensor: Tensor, rows: Sequence[int]) -> Tensor:
    return torch.cat([tensor, tensor[list(rows)]]).detach()
