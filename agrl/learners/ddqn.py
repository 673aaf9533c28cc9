"""Double DQN (van Hasselt et al., 2015)."""

import numpy as np
import torch
from torch import Tensor

from agrl.learners.protocol import VALUE_LOSSES, Batch
from agrl.networks.network import HeadSpec, Network, Outputs
from agrl.settings import Settings


def double_q_value(online_values: Tensor, target_values: Tensor) -> Tensor:
    """The target network's value of the action that the online network prefers."""
    return target_values.gather(1, online_values.argmax(dim=1, keepdim=True))[:, 0]


class DoubleDQN:
    def __init__(self, settings: Settings) -> None:
        self.heads = {"q": HeadSpec(dueling=settings.dueling)}
        self.scalars: dict[str, float] = {}
        self._settings = settings

    def values(self, outputs: Outputs) -> Tensor:
        return outputs["q"]

    def choose(self, outputs: Outputs, rng: np.random.Generator | None) -> int:
        return int(outputs["q"].argmax())

    def loss(self, online: Network, target: Network, batch: Batch) -> dict[str, Tensor]:
        with torch.no_grad():
            after = batch.next_observation
            targets = batch.targets(double_q_value(online(after)["q"], target(after)["q"]))
        values = batch.chosen(online(batch.observation)["q"])
        return {"loss": VALUE_LOSSES[self._settings.loss](values, targets), "value": values.mean()}
