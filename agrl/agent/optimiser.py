"""Gradient steps and the target network, which are the same for every learner."""

import copy
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.optim.adamw import adamw

from agrl.agent.device import flushing_denormals, generator_states, set_generator_states
from agrl.agent.learner import Batch, Learner
from agrl.agent.network import Network, get_weights, set_weights, with_copied_rows
from agrl.agent.replay import Transitions
from agrl.config.settings import LearningSettings
from agrl.errors import RunError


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
        torch.autograd.backward(terms["loss"])
        self._step(learning_rate(self._settings, progress))
        return metrics, errors

    def sync_target(self) -> None:
        self.target.load_state_dict(self._online.state_dict())

    def grow(self, parents: Sequence[int]) -> None:
        """Add outputs that copy their parents', in both networks and in Adam's moments."""
        moments = self._moments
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
            for name, state in self._moments.items()
        }
        rng = generator_states(self._device)  # a user's torso may have dropout
        return {"target": get_weights(self.target), "moments": moments, "rng": rng}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        set_weights(self.target, state["target"])
        self._set_moments(state["moments"])
        set_generator_states(self._device, state["rng"])

    def _on_device(self, array: Any) -> Any:
        return None if array is None else torch.from_numpy(array).to(self._device)

    def _set_moments(self, moments: Mapping[str, Mapping[str, Any]]) -> None:
        self._trained = {name: p for name, p in self._online.named_parameters() if p.requires_grad}
        self._moments = {name: _new_moments(self._trained[name]) for name in moments}
        for name, state in moments.items():
            for key, moment in self._moments[name].items():
                moment.copy_(torch.as_tensor(state[key]))

    @torch.no_grad()
    def _step(self, rate: float) -> None:
        """AdamW as a function. Its class costs more than its sums, and loads torch's compiler."""
        groups = defaultdict(list)
        for name, parameter in self._trained.items():
            if (gradient := parameter.grad) is None:
                continue
            parameter.grad = None
            if name not in self._moments:
                self._moments[name] = _new_moments(parameter)
            # Decay would pull a learned temperature toward 1.
            decay = 0.0 if name.startswith("scalars.") else self._settings.weight_decay
            groups[decay].append((parameter, gradient, *self._moments[name].values()))
        for decay, rows in groups.items():
            parameters, gradients, steps, means, squares = map(list, zip(*rows, strict=True))
            adamw(
                parameters,
                gradients,
                means,
                squares,
                max_exp_avg_sqs=[],
                state_steps=steps,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=rate,
                weight_decay=decay,
                eps=self._settings.adam_epsilon,
                maximize=False,
            )


def _new_moments(parameter: Tensor) -> dict[str, Tensor]:
    # The fused kernel walks raw memory, so a moment must be laid out like its parameter.
    return {
        "step": parameter.new_zeros((), dtype=torch.float32),
        "exp_avg": torch.zeros_like(parameter),
        "exp_avg_sq": torch.zeros_like(parameter),
    }
