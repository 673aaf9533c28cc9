"""What a learning rule provides, and what it is given."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from agrl.learning.networks.network import HeadSpec, Network, Outputs


class Batch(NamedTuple):
    """`Transitions` as tensors."""

    observation: Tensor  # (batch, *state_shape)
    action: Tensor  # (batch,)
    reward: Tensor  # (batch,)
    discount: Tensor  # (batch,)
    next_observation: Tensor  # (batch, *state_shape)
    mask: Tensor | None = None  # (batch, moves), true where allowed
    next_mask: Tensor | None = None

    def targets(self, next_values: Tensor) -> Tensor:
        return self.reward + self.discount * next_values

    def chosen(self, values: Tensor) -> Tensor:
        """From values (batch, moves), those of the moves taken, (batch,)."""
        return values.gather(1, self.action[:, None])[:, 0]


class Learner(Protocol):
    """A learner holds no state. All that is learned lives in the network that it describes."""

    heads: dict[str, HeadSpec]
    scalars: dict[str, float]

    def values(self, outputs: Outputs) -> Tensor:
        """The value of every move, (batch, moves)."""

    def preferences(self, outputs: Outputs, rng: np.random.Generator | None) -> NDArray[Any]:
        """(moves,) for one state. The highest is played; with a generator, it may explore."""

    def loss(self, online: Network, target: Network, batch: Batch) -> dict[str, Tensor]:
        """The number to minimise, as `loss`, and any others that are worth logging."""


def masked(outputs: Tensor, mask: Tensor | None) -> Tensor:
    """Forbidden moves lose every comparison. The number is finite, since 0 * inf is NaN."""
    return outputs if mask is None else outputs.masked_fill(~mask, -1e30)


VALUE_LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "huber": functional.huber_loss,
    "mse": functional.mse_loss,
}
