"""What `agrl.load` returns."""

from collections.abc import Callable
from typing import Any

import torch

from agrl.envs.actions import Macro
from agrl.envs.inspection import Env
from agrl.envs.normalisers import set_observation_statistics
from agrl.errors import InputError, check_count
from agrl.training.agent import Agent
from agrl.training.policy import Exploration, Policy


class TrainedPolicy:
    """Call it with each observation, for one action of the environment."""

    def __init__(self, agent: Agent, policy: Policy, epsilon: float) -> None:
        self._agent, self._policy, self._exploration = agent, policy, Exploration(epsilon)

    def reset(self) -> None:
        """End the running macro. Call it as an episode starts, and on Atari at a lost life."""
        self._policy.end_move()

    def __call__(self, observation: Any, mask: Any = None) -> Any:
        """`mask` is the environment's action mask for this observation, if it has one."""
        actions = self._agent.actions
        allowed = actions.mask(mask)
        if allowed is not None and not allowed.any():
            raise InputError("the action mask allows nothing")
        state = self._agent.encoder.state(observation)
        return actions.for_env(self._policy.next_turn(state, allowed, self._exploration).primitive)


class TrainedAgent:
    def __init__(self, agent: Agent, new_policy: Callable[[int], Policy], epsilon: float) -> None:
        self._agent, self._new_policy, self._epsilon = agent, new_policy, epsilon

    @property
    def action_set(self) -> list[Macro]:
        """The primitives and then the macros, as tuples of the environment's action values."""
        return list(self._agent.action_set)

    @torch.inference_mode()
    def act(self, observation: Any) -> int:
        """The index in `action_set` of the best move for one observation."""
        outputs = self._agent.look(self._agent.encoder.state(observation))
        return int(self._agent.learner.preferences(outputs, None).argmax())

    def policy(self, seed: int = 0, *, env: Env | None = None) -> TrainedPolicy:
        """A policy that plays as evaluation does, with its macros, Abandon Ship and epsilon.

        Args:
            seed: Decides its few random actions, as the `seed` of `evaluate` does.
            env: The environment to be played, if it has a `NormalizeObservation` wrapper. That
                wrapper is given the statistics of training, and frozen.
        """
        if env is not None:
            set_observation_statistics(env, self._agent.observation_statistics, frozen=True)
        policy = self._new_policy(check_count("seed", seed, least=0))
        return TrainedPolicy(self._agent, policy, self._epsilon)
