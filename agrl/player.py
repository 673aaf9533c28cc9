"""Picking a move and playing it out, for training and evaluation alike."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from agrl.abandon import regret
from agrl.agent import Agent
from agrl.networks.network import Outputs


class Exploration(NamedTuple):
    epsilon: float = 0.0  # the chance that a move is random
    macro_bonus: float = 0.0  # how much likelier each macro then is than each primitive
    sample_policy: bool = False


class Turn(NamedTuple):
    """One primitive step of a move."""

    primitive: int
    move: int
    offset: int
    abandoned: int | None  # the macro that was left for this move


class Player:
    """Turns an agent's moves into one primitive at a time. Only a `learning` one changes it."""

    def __init__(self, agent: Agent, rng: np.random.Generator, learning: bool) -> None:
        self._agent = agent
        self._rng = rng
        self._learning = learning
        self._move: int | None = None
        self._offset = 0
        self._is_random = False

    def next_turn(self, state: NDArray[Any], exploration: Exploration) -> Turn:
        outputs = self._agent.look(state)  # costs nothing until a head is read
        abandoned = None
        if self._move is not None and self._should_abandon(outputs, self._move):
            abandoned, self._move = self._move, None
        if self._move is None:
            self._move, self._offset = self._choose(outputs, exploration), 0
        primitives = self._agent.action_set.moves[self._move]
        turn = Turn(primitives[self._offset], self._move, self._offset, abandoned)
        self._offset += 1
        if self._offset == len(primitives):
            self._move = None
        return turn

    def end_move(self) -> None:
        self._move = None

    def snapshot(self) -> dict[str, Any]:
        return {
            "move": [self._move, self._offset, self._is_random],
            "rng": self._rng.bit_generator.state,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._move, self._offset, self._is_random = snapshot["move"]
        self._rng.bit_generator.state = snapshot["rng"]

    def _choose(self, outputs: Outputs, exploration: Exploration) -> int:
        self._is_random = self._rng.random() < exploration.epsilon
        if self._is_random:
            return self._random_move(exploration.macro_bonus)
        with torch.inference_mode():
            return self._agent.learner.choose(
                outputs, self._rng if exploration.sample_policy else None
            )

    def _random_move(self, macro_bonus: float) -> int:
        n_moves, n_primitives = len(self._agent.action_set), self._agent.action_set.n_primitives
        macro_weight = macro_bonus * (n_moves - n_primitives)
        if self._rng.random() * (n_primitives + macro_weight) < macro_weight:
            return int(self._rng.integers(n_primitives, n_moves))
        return int(self._rng.integers(n_primitives))

    def _should_abandon(self, outputs: Outputs, move: int) -> bool:
        agent, ship = self._agent, self._agent.abandon_ship
        if ship is None or self._is_random:
            return False
        with torch.inference_mode():
            values = agent.learner.values(outputs).numpy(force=True)[0]
        primitive = agent.action_set.moves[move][self._offset]
        value = regret(values[: agent.action_set.n_primitives], primitive)
        verdict = value > ship.threshold
        if self._learning:
            ship.record(value)
        return verdict
