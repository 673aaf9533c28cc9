"""Soft Actor-Critic for discrete actions, with exact expectations."""

import math
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from agrl.agent.learner import VALUE_LOSSES, Batch, masked
from agrl.agent.network import HeadSpec, Network, StateOutputs
from agrl.config.settings import SacSettings

_Array = TypeVar("_Array", Tensor, NDArray[Any])  # learning is in torch, and acting in NumPy

_LEAST_TEMPERATURE = 1e-6
# An entropy target that the policy cannot reach would push the temperature without end.
_LOG_TEMPERATURE_RANGE = (math.log(_LEAST_TEMPERATURE), math.log(10.0))


def soft_value(log_policy: Tensor, values: Tensor, temperature: Tensor | float) -> Tensor:
    """The expected value plus the entropy times the temperature: (batch, moves) to (batch,)."""
    return (log_policy.exp() * (values - temperature * log_policy)).sum(dim=1)


def _largest_entropy(n_moves: int, mask: Tensor | None) -> Tensor | float:
    """Of a choice among the first `n_moves`."""
    return math.log(n_moves) if mask is None else mask[:, :n_moves].sum(dim=1).log().mean()


class SoftActorCritic:
    def __init__(self, settings: SacSettings, loss: str, dueling: bool) -> None:
        shared = settings.shared_torso
        self.heads = {
            "critic1": HeadSpec(torso=0, dueling=dueling),
            "critic2": HeadSpec(torso=0 if shared else 1, dueling=dueling),
        }
        if settings.learned_actor:
            self.heads["actor"] = HeadSpec(torso=0 if shared else 2, trains_torso=not shared)
        self.scalars: dict[str, float] = {}
        if settings.entropy_target is not None:
            self.scalars["log_temperature"] = math.log(settings.temperature)
        self.temperature = max(settings.temperature, _LEAST_TEMPERATURE)
        self._settings = settings
        self._error = VALUE_LOSSES[loss]

    def values(self, outputs: StateOutputs) -> NDArray[Any]:
        return outputs["critic1"]

    def preferences(self, outputs: StateOutputs, rng: np.random.Generator | None) -> NDArray[Any]:
        logits = self._logits(outputs)
        # The largest logit after Gumbel noise is a draw from the softmax.
        return logits if rng is None else logits + rng.gumbel(size=len(logits))

    def loss(self, online: Network, target: Network, batch: Batch) -> dict[str, Tensor]:
        with torch.no_grad():
            temperature = self._temperature(online)
            after = target(batch.next_observation)
            # With a shared torso, the target network's actor costs no further pass through one.
            next_actor = after if self._settings.target_actor else online(batch.next_observation)
            next_log_policy = masked(self._logits(next_actor), batch.next_mask).log_softmax(dim=1)
            next_values = self._combine(after["critic1"], after["critic2"])
            pay = temperature if self._settings.entropy_reward else 0.0
            targets = batch.targets(soft_value(next_log_policy, next_values, pay))

        now = online(batch.observation)
        first, second = now["critic1"], now["critic2"]
        error = self._error
        critic_loss = error(batch.chosen(first), targets) + error(batch.chosen(second), targets)

        values = self._combine(first.detach(), second.detach())
        logits = now["actor"] if self._settings.learned_actor else values / self.temperature
        log_policy = masked(logits, batch.mask).log_softmax(dim=1)
        loss = critic_loss
        if batch.is_imitated is not None:
            # Two squared errors weigh four times as much as DDQN's one Huber loss.
            loss = loss + 4 * batch.margin_loss((first + second) / 2)
        if self._settings.learned_actor:
            loss = loss + self._actor_loss(log_policy, values, temperature, batch.mask).mean()

        entropy = torch.special.entr(log_policy.detach().exp()).sum(dim=1).mean()
        if self._settings.entropy_target is not None:
            of_all = self._settings.entropy_of == "moves"
            n_moves = log_policy.shape[1] if of_all else online.n_primitives
            wanted = self._settings.entropy_target * _largest_entropy(n_moves, batch.mask)
            loss = loss + online.scalars["log_temperature"] * (entropy - wanted)
        return {
            "loss": loss,
            "critic_loss": critic_loss,
            "value": batch.chosen(values).mean(),
            "entropy": entropy,
            "temperature": temperature,
            "errors": batch.chosen(values) - targets,
        }

    def _actor_loss(
        self, log_policy: Tensor, values: Tensor, temperature: Tensor, mask: Tensor | None
    ) -> Tensor:
        """(batch,). Either loss is least where the policy is `softmax(values / temperature)`.

        The soft value's gradient vanishes for a move that the policy has given up, however good
        the critics later find it. That of the cross-entropy does not.
        """
        if self._settings.actor_loss == "soft_value":
            return -soft_value(log_policy, values, temperature)
        values = masked(values, mask)
        advantages = values - values.amax(dim=1, keepdim=True)
        best_policy = (advantages / temperature.clamp(min=_LEAST_TEMPERATURE)).softmax(dim=1)
        return -(best_policy * log_policy).sum(dim=1)

    def _logits(self, outputs: Mapping[str, _Array]) -> _Array:
        """Without an actor, the policy is the one that an actor would learn to be."""
        if self._settings.learned_actor:
            return outputs["actor"]
        logits: _Array = self._combine(outputs["critic1"], outputs["critic2"]) / self.temperature
        return logits

    def _temperature(self, network: Network) -> Tensor:
        if self._settings.entropy_target is None:
            return torch.tensor(self._settings.temperature)
        return torch.exp(network.scalars["log_temperature"].clamp_(*_LOG_TEMPERATURE_RANGE))

    def _combine(self, first: _Array, second: _Array) -> _Array:
        return (first + second) / 2 if self._settings.critics == "mean" else first.clip(max=second)
