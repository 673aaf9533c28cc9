"""Gradient steps and the target network, which are the same for every learner."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import torch
from numpy.typing import NDArray

from agrl.config.settings import LearningSettings
from agrl.errors import RunError
from agrl.learning.device import flushing_denormals, generator_states, set_generator_states
from agrl.learning.learners.protocol import Batch, Learner
from agrl.learning.networks.heads import with_copied_rows
from agrl.learning.networks.network import Network, get_weights, set_weights
from agrl.learning.replay.buffer import Transitions


def learning_rate(settings: LearningSettings, progress: float) -> float:
    """At this share of the run. It falls in a line to 0 over the last `anneal_share`."""
    share_left = max(0.0, 1 - progress)
    if share_left >= settings.anneal_share:
        return settings.learning_rate
    return settings.learning_rate * share_left / settings.anneal_share


class Optimiser:
    def __init__(self, learner: Learner, online: Network, settings: LearningSettings) -> None:
        self.target = copy.deepcopy(online).requires_grad_(False)
        self._online = online
        self._learner = learner
        self._settings = settings
        self._device = next(online.parameters()).device
        self._set_moments({})

    @flushing_denormals()
    def update(
        self, transitions: Transitions, progress: float
    ) -> tuple[dict[str, float], NDArray[Any]]:
        """Take a gradient step at this share of the run. Returns metrics, and each row's error."""
        batch = Batch(*map(self._on_device, transitions))
        terms = self._learner.loss(self._online, self.target, batch)
        errors = terms.pop("errors").numpy(force=True)
        metrics = {name: term.item() for name, term in terms.items()}
        if not math.isfinite(metrics["loss"]):
            raise RunError(
                f"the loss is {metrics['loss']}, so training has stopped. Lower "
                "learning_rate, or scale the observations, or set clip_rewards=true"
            )
        for group in self._adam.param_groups:
            group["lr"] = learning_rate(self._settings, progress)
        self._adam.zero_grad()
        torch.autograd.backward(terms["loss"])
        self._adam.step()
        return metrics, errors

    def sync_target(self) -> None:
        self.target.load_state_dict(self._online.state_dict())

    def grow(self, parents: Sequence[int]) -> None:
        """Add outputs that copy their parents', in both networks and in Adam's moments."""
        moments = self._moments()
        self._online.grow(parents)
        self.target.grow(parents)
        self.target.requires_grad_(False)
        for name, parameter in self._online.named_parameters():
            for key, moment in moments.get(name, {}).items():
                if moment.ndim and moment.shape != parameter.shape:
                    moments[name][key] = with_copied_rows(moment, parents)
        self._set_moments(moments)

    def state_dict(self) -> dict[str, Any]:
        moments = {
            name: {key: moment.numpy(force=True) for key, moment in state.items()}
            for name, state in self._moments().items()
        }
        rng = generator_states(self._device)  # a user's torso may have dropout
        return {"target": get_weights(self.target), "moments": moments, "rng": rng}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        set_weights(self.target, state["target"])
        self._set_moments(state["moments"])
        set_generator_states(self._device, state["rng"])

    def _on_device(self, array: Any) -> Any:
        return None if array is None else torch.from_numpy(array).to(self._device)

    def _moments(self) -> dict[str, dict[str, Any]]:
        state = self._adam.state
        return {name: state[p] for name, p in self._online.named_parameters() if p in state}

    def _set_moments(self, moments: dict[str, dict[str, Any]]) -> None:
        trained = {name: p for name, p in self._online.named_parameters() if p.requires_grad}
        weights = [p for name, p in trained.items() if not name.startswith("scalars.")]
        scalars = list(self._online.scalars.values())
        # Decay would pull a learned temperature toward 1.
        groups: list[dict[str, Any]] = [{"params": weights}, {"params": scalars, "weight_decay": 0}]
        self._adam = torch.optim.AdamW(
            groups,
            self._settings.learning_rate,
            eps=self._settings.adam_epsilon,
            weight_decay=self._settings.weight_decay,
            fused=True,
        )
        for name, state in moments.items():
            parameter = trained[name]
            # The fused kernel walks raw memory, so a moment must be laid out like its parameter.
            self._adam.state[parameter] = {
                key: (
                    torch.empty_like(parameter) if key != "step" else parameter.new_empty(())
                ).copy_(torch.as_tensor(value))
                for key, value in state.items()
            }
