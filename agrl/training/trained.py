"""What `agrl.load` returns."""

import logging
from collections.abc import Callable
from typing import Any

import torch

from agrl.envs.actions import Macro
from agrl.envs.inspection import MASK_KEY, Env
from agrl.envs.normalisers import set_observation_statistics
from agrl.errors import InputError, check_count, check_fraction
from agrl.training.agent import Agent
from agrl.training.policy import Exploration, Policy

log = logging.getLogger("agrl")


class TrainedPolicy:
    """Call it with each observation, for one action of the environment."""

    def __init__(self, agent: Agent, policy: Policy, epsilon: float) -> None:
        self._agent, self._policy, self._exploration = agent, policy, Exploration(epsilon)

    def reset(self) -> None:
        """Call it as an episode starts, and on Atari at a lost life."""
        self._policy.end_episode()

    def __call__(self, observation: Any, mask: Any = None) -> Any:
        """`mask` is the environment's action mask, if it has one outside the observation."""
        actions, encoder = self._agent.actions, self._agent.encoder
        state = encoder.state(observation)
        if mask is None and encoder.layout.has_mask:
            mask = observation[MASK_KEY]
        allowed = actions.mask(mask)
        if allowed is not None and not allowed.any():
            raise InputError("the action mask allows nothing")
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

    def policy(
        self, seed: int = 0, epsilon: float | None = None, *, env: Env | None = None
    ) -> TrainedPolicy:
        """A policy that plays as evaluation does, with its macros and Abandon Ship.

        Args:
            seed: Decides any random actions, as the `seed` of `evaluate` does.
            epsilon: The chance of a random action. By default the run's `eval_epsilon`, which is
                0 outside Atari.
            env: The environment to be played, if it has a `NormalizeObservation` wrapper. That
                wrapper is given the statistics of training, and frozen.
        """
        epsilon = self._epsilon if epsilon is None else check_fraction("epsilon", epsilon)
        if env is not None:
            set_observation_statistics(env, self._agent.observation_statistics, frozen=True)
        elif self._agent.observation_statistics:
            log.warning(
                "This agent trained under NormalizeObservation. Call policy(env=env), so that "
                "your environment normalises with the same statistics."
            )
        policy = self._new_policy(check_count("seed", seed, least=0))
        return TrainedPolicy(self._agent, policy, epsilon)
