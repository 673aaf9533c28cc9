"""The paper's R and D: the base algorithm, learning from replay."""

from collections.abc import Sequence
from typing import Any

from agrl.config.settings import LearningSettings
from agrl.envs.actions import Macro
from agrl.learning.optimiser import Optimiser
from agrl.learning.replay.buffer import Replay
from agrl.training.agent import Agent


class Learning:
    """Updates the agent's network on schedule, and carries it over when macros arrive."""

    def __init__(
        self, agent: Agent, replay: Replay, settings: LearningSettings, budget: int
    ) -> None:
        self.replay = replay
        self.optimiser = Optimiser(agent.learner, agent.network, settings)
        self._agent, self._settings, self._budget = agent, settings, budget
        self._metrics: list[dict[str, float]] = []  # of the updates since the last report

    def learn(self, step: int) -> None:
        settings = self._settings
        is_time = step >= settings.warmup_steps and step % settings.update_every == 0
        if is_time and (batch := self.replay.sample()) is not None:
            self._metrics.append(self.optimiser.update(batch, step / self._budget))
        if step % settings.target_sync_every == 0:
            self.optimiser.sync_target()

    def transfer(self, macros: Sequence[Macro]) -> None:
        """Add new macros. With `transfer`, each starts with the value of its first primitive."""
        agent, known = self._agent, len(self._agent.action_set)
        agent.action_set.extend(macros)
        if self._settings.transfer:
            self.optimiser.grow(agent.action_set.first_primitives[known:])
        else:
            agent.renew_network()
            self.optimiser = Optimiser(agent.learner, agent.network, self._settings)
        self.replay.relabel(agent.action_set.moves)

    def take_metrics(self, step: int) -> dict[str, float]:
        """Every `log_every` steps, the means over the updates since. Otherwise nothing."""
        if not self._metrics or step % self._settings.log_every:
            return {}
        updates, self._metrics = self._metrics, []
        return {key: sum(each[key] for each in updates) / len(updates) for key in updates[0]}

    def state_dict(self) -> dict[str, Any]:
        return {
            "optimiser": self.optimiser.state_dict(),
            "replay": self.replay.state_dict(),
            "metrics": self._metrics,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """The agent's state must be loaded first."""
        agent = self._agent
        self.optimiser = Optimiser(agent.learner, agent.network, self._settings)
        self.optimiser.load_state_dict(state["optimiser"])
        self.replay.load_state_dict(state["replay"], agent.action_set.moves)
        self._metrics = state["metrics"]
