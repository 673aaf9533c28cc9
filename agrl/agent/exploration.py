"""How much of the play is random at each step, and how likely each move then is."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agrl.config.settings import ExplorationSettings
from agrl.envs.actions import Macro
from agrl.macros.demonstrations import move_counts
from agrl.macros.sources import Predict


class Exploration(NamedTuple):
    epsilon: float = 0.0  # the chance that a move is random
    macro_bonus: float = 0.0  # how much likelier each macro then is than each primitive
    sample_policy: bool = False
    weights: NDArray[Any] | None = None  # (moves,); random moves follow these, and not the bonus
    predict: Predict | None = None  # shares out the weight of the primitives


NO_EXPLORATION = Exploration()


class ExplorationSchedule:
    """All moves are random in the warm-up and just after macros arrive. Else epsilon decays."""

    def __init__(
        self,
        settings: ExplorationSettings,
        warmup_steps: int,
        demos: Sequence[Sequence[int]],
        moves: Sequence[Macro],
    ) -> None:
        self._settings = settings
        self._random_until = warmup_steps
        self._examples = demos
        self._predict: Predict | None = None
        self._moves: list[Macro] = []  # as the examples would play them
        self.add_moves(moves)

    def at(self, step: int) -> Exploration:
        settings = self._settings
        if self.is_all_random(step):
            return Exploration(1.0, settings.exploration_bonus, False, self._weights, self._predict)
        left = max(0.0, 1 - step / max(settings.epsilon_decay_steps, 1))
        epsilon = settings.epsilon_final + (1 - settings.epsilon_final) * left
        if settings.epsilon_of == "steps":
            # A random move takes several steps, so fewer of them make up the same share.
            epsilon /= epsilon + (1 - epsilon) * self._random_move_length
        return Exploration(epsilon, settings.exploration_bonus, True, self._weights, self._predict)

    def is_all_random(self, step: int) -> bool:
        return step < self._random_until

    def add_moves(self, moves: Sequence[Macro]) -> None:
        self._moves += map(tuple, moves)
        self._weigh()

    def follow(self, examples: Sequence[Sequence[int]], predict: Predict | None) -> None:
        """Play at random as these episodes do, in place of the demonstrations."""
        self._examples, self._predict = examples, predict
        self._weigh()

    def _weigh(self) -> None:
        """A move's weight is the examples' uses of it, plus 1 so that none is 0."""
        self._weights = 1 + move_counts(self._examples, self._moves) if self._examples else None
        lengths = np.array([len(move) for move in self._moves], int)
        odds = np.where(lengths > 1, self._settings.exploration_bonus, 1.0)
        odds = odds if self._weights is None else self._weights
        self._random_move_length = float(odds @ lengths / odds.sum()) if len(odds) else 1.0

    def try_new_macros(self, step: int) -> None:
        self._random_until = max(self._random_until, step + self._settings.random_steps_after_round)

    def state_dict(self) -> dict[str, Any]:
        return {"random_until": self._random_until, "moves": self._moves}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._random_until = state["random_until"]
        self._moves = []
        self.add_moves(state["moves"])
