"""Heads turn features into one number for each move."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from agrl.config.settings import NetworkSettings

# Adam takes steps of about one size for every weight, so a scaled output learns more slowly.
_CORRECTION_SCALE = 0.25


class Head(nn.Module):
    """A hidden layer, then an output for each move. New moves leave the old outputs as they are.

    With `macro_corrections`, a macro's output is added to that of its first primitive, its parent.
    A macro with few rows in replay then stays close to a value that has many.
    """

    def __init__(
        self, n_features: int, n_primitives: int, dueling: bool, settings: NetworkSettings
    ) -> None:
        super().__init__()
        units = settings.hidden_units
        self.hidden = nn.Linear(n_features, units)
        self.norm = nn.LayerNorm(units) if settings.layer_norm else None
        self.moves = nn.Linear(units, n_primitives)
        self.state_value = nn.Linear(units, 1) if dueling else None
        self._n_primitives = n_primitives
        self._values_macros = settings.choose_macros
        self._corrections = settings.macro_corrections
        self._parents: list[int] = []

    def forward(self, features: Tensor) -> Tensor:
        """(batch, features) to (batch, moves)."""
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
        self._parents += parents


def with_copied_rows(tensor: Tensor, rows: Sequence[int]) -> Tensor:
    return torch.cat([tensor, tensor[list(rows)]]).detach()
