"""An agent: all that is needed to choose moves, and nothing that is needed only to learn."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from agrl.agent.abandon_ship import AbandonShip
from agrl.agent.counts import Chance
from agrl.agent.device import CPU
from agrl.agent.learner import Learner
from agrl.agent.network import (
    ActingOutputs,
    Network,
    Outputs,
    OutputsRow,
    StateOutputs,
    get_weights,
    set_weights,
)
from agrl.envs.actions import Actions, ActionSet
from agrl.envs.normalisers import Statistics
from agrl.envs.observations import Encoder

_LEAST_BATCH = 6  # on a CPU, fewer states are quicker one by one


class Agent:
    """`new_network` gives an untrained network, with an output for each move of an action set."""

    def __init__(
        self,
        encoder: Encoder,
        actions: Actions,
        action_set: ActionSet,
        learner: Learner,
        new_network: Callable[[ActionSet], Network],
        abandon_ship: AbandonShip | None,
    ) -> None:
        self.encoder = encoder
        self.actions = actions
        self.action_set = action_set
        self.learner = learner
        self.abandon_ship = abandon_ship
        self.chance = Chance()
        self.observation_statistics: Statistics = []  # of the environment that it trained in
        self._new_network = new_network
        self._torsos_are_frozen = False
        self.network = new_network(action_set)
        self._device = next(self.network.parameters()).device

    def freeze_torsos(self) -> None:
        """Keep the torsos as they are now, in any new network too."""
        self._torsos_are_frozen = True
        self.network.torsos.requires_grad_(False)

    def renew_network(self) -> None:
        """Forget what was learned, and start again with the present action set."""
        torsos, self.network = self.network.torsos, self._new_network(self.action_set)
        if self._torsos_are_frozen:
            self.network.torsos = torsos

    def look(self, state: NDArray[Any]) -> StateOutputs:
        return self.look_at_each([state])[0]

    def look_at_each(self, states: Sequence[NDArray[Any]]) -> list[StateOutputs]:
        if self._device == CPU and len(states) < _LEAST_BATCH:
            return [ActingOutputs(self.network, state) for state in states]
        batch = Outputs(self.network, torch.from_numpy(np.stack(states)).to(self._device))
        return [OutputsRow(batch, row) for row in range(len(states))]

    def state_dict(self) -> dict[str, Any]:
        return {
            "macros": self.action_set.macros,
            "weights": get_weights(self.network),
            "abandon_ship": self.abandon_ship and self.abandon_ship.state_dict(),
            "chance": [self.chance.repeats, self.chance.differing],
            "observation_statistics": self.observation_statistics,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.action_set = ActionSet(self.actions.values, state["macros"])
        self.renew_network()
        set_weights(self.network, state["weights"])
        if self.abandon_ship and state["abandon_ship"]:
            self.abandon_ship.load_state_dict(state["abandon_ship"])
        self.chance.repeats, self.chance.differing = map(int, state["chance"])
        self.observation_statistics = state["observation_statistics"]
