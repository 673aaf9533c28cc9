"""What a learning rule provides, and what it is given."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from agrl.agent.network import HeadSpec, Network, StateOutputs

_MARGIN, _MARGIN_WEIGHT = 0.05, 0.1


class Batch(NamedTuple):
    """`Transitions` as tensors."""

    observation: Tensor  # (batch, *state_shape)
    action: Tensor  # (batch,)
    reward: Tensor  # (batch,)
    discount: Tensor  # (batch,)
    next_observation: Tensor  # (batch, *state_shape)
    mask: Tensor | None = None  # (batch, moves), true where allowed
    next_mask: Tensor | None = None
    floor: Tensor | None = None  # (batch,)
    is_imitated: Tensor | None = None  # (batch,)
    ceiling: Tensor | None = None  # (1,)

    def targets(self, next_values: Tensor) -> Tensor:
        if self.ceiling is not None:
            next_values = next_values.minimum(self.ceiling)
        targets = self.reward + self.discount * next_values
        return targets if self.floor is None else targets.maximum(self.floor)

    def chosen(self, values: Tensor) -> Tensor:
        """From values (batch, moves), those of the moves taken, (batch,)."""
        return values.gather(1, self.action[:, None])[:, 0]

    def margin_loss(self, values: Tensor) -> Tensor | float:
        """By how much each imitated move fails to lead all others by a margin, as in DQfD."""
        if self.is_imitated is None:
            return 0.0
        margins = values.new_full(values.shape, _MARGIN).scatter_(1, self.action[:, None], 0.0)
        shortfalls = masked(values + margins, self.mask).amax(dim=1) - self.chosen(values)
        return _MARGIN_WEIGHT * (shortfalls * self.is_imitated).mean()


class Learner(Protocol):
    """A learner holds no state. All that is learned lives in the network that it describes."""

    heads: dict[str, HeadSpec]
    scalars: dict[str, float]
    temperature: float  # the gap in values that makes a gap of 1 in preferences

    def values(self, outputs: StateOutputs) -> NDArray[Any]:
        """The value of every move, (moves,)."""

    def preferences(self, outputs: StateOutputs, rng: np.random.Generator | None) -> NDArray[Any]:
        """(moves,). The highest is played; with a generator, it may explore."""

    def loss(self, online: Network, target: Network, batch: Batch) -> dict[str, Tensor]:
        """`loss`, to minimise; each row's error, as `errors`; and any numbers worth logging."""


def masked(outputs: Tensor, mask: Tensor | None) -> Tensor:
    """Forbidden moves lose every comparison. The number is finite, since 0 * inf is NaN."""
    return outputs if mask is None else outputs.masked_fill(~mask, -1e30)


VALUE_LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "huber": functional.huber_loss,
    "mse": functional.mse_loss,
}
