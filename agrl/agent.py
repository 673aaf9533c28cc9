"""An agent: all that is needed to choose moves, and nothing that is needed only to learn."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from numpy.typing import NDArray

from agrl.abandon import AbandonShip
from agrl.envs.controls import Controls
from agrl.envs.observations import Encoder
from agrl.errors import InputError
from agrl.learners import LEARNERS
from agrl.macros.action_set import ActionSet, Macro, check_macros
from agrl.networks.network import Network, Outputs, Weights, get_weights, set_weights
from agrl.plan import Plan


class Agent:
    def __init__(
        self,
        plan: Plan,
        encoder: Encoder,
        controls: Controls,
        device: torch.device,
        macros: Sequence[Macro] = (),
    ) -> None:
        if plan.agent not in LEARNERS:
            raise InputError(f"this release has no agent {plan.agent!r}; upgrade action-grammar")
        settings = plan.settings
        self.plan = plan
        self.encoder = encoder
        self.controls = controls
        self.action_set = ActionSet(controls.actions, check_macros(macros, controls.actions))
        self.learner = LEARNERS[plan.agent](settings)
        self.abandon_ship = None
        if settings.abandon_z is not None:
            self.abandon_ship = AbandonShip(
                settings.abandon_z, settings.abandon_window, settings.abandon_warmup
            )
        self._device = device
        self._frozen_torso: Weights | None = None
        self.renew_network()

    def renew_network(self) -> None:
        """Start from an untrained network for the present action set."""
        moves, n_primitives = self.action_set.moves, self.action_set.n_primitives
        seed = int(self.plan.generator(f"weights for {len(moves)} moves").integers(2**63))
        network = Network(
            self.learner.heads,
            self.learner.scalars,
            self.encoder,
            n_primitives,
            self.plan.settings,
            seed,
        )
        network.grow([macro[0] for macro in moves[n_primitives:]])
        if self._frozen_torso is not None:
            network.freeze_torsos(self._frozen_torso)
        self.network = network.to(self._device)

    def freeze_torso(self, weights: Weights) -> None:
        """Use these weights for the torso from now on, in any new network too."""
        self.network.freeze_torsos(weights)
        self._frozen_torso = weights

    def check_fits(self, env: gym.Env[Any, Any]) -> None:
        space = Encoder.of(env, block=1).arguments["space"]
        if Controls.of(env) != self.controls or space != self.encoder.arguments["space"]:
            raise InputError(
                f"the actions or observations of {self.plan.env} have changed since this agent was "
                "trained; use the earlier version of the environment"
            )

    def look(self, state: NDArray[Any]) -> Outputs:
        return Outputs(self.network, torch.from_numpy(state[np.newaxis]).to(self._device))

    def snapshot(self) -> dict[str, Any]:
        return {
            "macros": self.action_set.macros,
            "weights": get_weights(self.network),
            "abandon_ship": self.abandon_ship and self.abandon_ship.snapshot(),
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        known = len(self.action_set.macros)
        self.action_set.extend(snapshot["macros"][known:])
        self.renew_network()
        set_weights(self.network, snapshot["weights"])
        if self.plan.torso is not None:
            self.freeze_torso(get_weights(self.network.torsos[0]))
        if self.abandon_ship:
            self.abandon_ship.restore(snapshot["abandon_ship"])


class TrainedAgent:
    """What `agrl.load` returns."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    @property
    def action_set(self) -> list[Macro]:
        """The primitives and then the macros, as tuples of the environment's action values."""
        return list(self._agent.action_set)

    @torch.inference_mode()
    def act(self, observation: Any) -> int:
        """The index in `action_set` of the best move for one observation."""
        agent = self._agent
        agent.encoder.check(observation)
        return agent.learner.choose(agent.look(agent.encoder.state(observation)), None)
