"""Double DQN (van Hasselt et al., 2015)."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from agrl.agent.learner import VALUE_LOSSES, Batch, masked
from agrl.agent.network import HeadSpec, Network, StateOutputs


def double_q_value(online_values: Tensor, target_values: Tensor) -> Tensor:
    """The target network's value of the online network's choice: (batch, moves) to (batch,)."""
    return target_values.gather(1, online_values.argmax(dim=1, keepdim=True))[:, 0]


class DoubleDQN:
    def __init__(self, loss: str, dueling: bool) -> None:
        self.heads = {"q": HeadSpec(dueling=dueling)}
        self.scalars: dict[str, float] = {}
        self.temperature = 1.0
        self._error = VALUE_LOSSES[loss]

    def values(self, outputs: StateOutputs) -> NDArray[Any]:
        return outputs["q"]

    def preferences(self, outputs: StateOutputs, rng: np.random.Generator | None) -> NDArray[Any]:
        return outputs["q"]

    def loss(self, online: Network, target: Network, batch: Batch) -> dict[str, Tensor]:
        with torch.no_grad():
            after = batch.next_observation
            choices = masked(online(after)["q"], batch.next_mask)
            targets = batch.targets(double_q_value(choices, target(after)["q"]))
        every_value = online(batch.observation)["q"]
        values = batch.chosen(every_value)
        return {
            "loss": self._error(values, targets) + batch.margin_loss(every_value),
            "value": values.mean(),
            "errors": values - targets,
        }
