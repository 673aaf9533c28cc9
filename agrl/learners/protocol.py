"""What a learning rule provides, and what it is given."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from torch import Tensor
from torch.nn import functional

from agrl.networks.network import HeadSpec, Network, Outputs


class Batch(NamedTuple):
    observation: Tensor
    action: Tensor
    reward: Tensor
    discount: Tensor
    next_observation: Tensor

    def targets(self, next_values: Tensor) -> Tensor:
        return self.reward + self.discount * next_values

    def chosen(self, values: Tensor) -> Tensor:
        """From a value for every action, that of the action taken."""
        return values.gather(1, self.action[:, None])[:, 0]


class Learner(Protocol):
    """A learner holds no state. All that is learned lives in the network that it describes."""

    heads: dict[str, HeadSpec]
    scalars: dict[str, float]

    def values(self, outputs: Outputs) -> Tensor:
        """The value of every action."""

    def choose(self, outputs: Outputs, rng: np.random.Generator | None) -> int:
        """An action for one state: the best, unless there is a generator to explore with."""

    def loss(self, online: Network, target: Network, batch: Batch) -> dict[str, Tensor]:
        """The number to minimise, as `loss`, and any others that are worth logging."""


VALUE_LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "huber": functional.huber_loss,
    "mse": functional.mse_loss,
}
