"""Picking a move and playing it out: in training, in evaluation, and for a loaded agent."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agrl.agent.agent import Agent
from agrl.agent.counts import Tries
from agrl.agent.exploration import Exploration
from agrl.agent.network import StateOutputs
from agrl.envs.actions import Mask
from agrl.envs.episode import Episode, Outcome

# A count may turn the agent away from its best move, but not to one that is worth far less.
_MOST_LOST_SHARE, _SMALL_LOSS = 0.5, 0.05


class PlayedStep(NamedTuple):
    """One primitive step of a move."""

    primitive: int
    move: int
    offset: int
    abandoned: int | None  # the macro that was left for this move
    is_random: bool = False


class Policy:
    """Gives an agent's moves one primitive at a time. Only a `learning` one changes the agent.

    Abandon Ship watches `abandon_share` of the moves that the agent picks, and no random one.
    With a `repeat_penalty`, the agent shuns what it has already tried in this state and episode.
    """

    def __init__(
        self,
        agent: Agent,
        rng: np.random.Generator,
        learning: bool,
        abandon_share: float = 1.0,
        repeat_penalty: float = 0.0,
    ) -> None:
        self._agent = agent
        self._rng = rng
        self._learning = learning
        self._abandon_share = abandon_share
        self._repeat_penalty = repeat_penalty
        self._tries = Tries(agent.action_set.n_primitives, agent.chance if learning else None)
        self._move: int | None = None
        self._offset = 0
        self._is_random = self._is_unwatched = False

    def play_step(
        self, episode: Episode, exploration: Exploration, outputs: StateOutputs | None = None
    ) -> tuple[PlayedStep, Outcome]:
        played = self.next_step(episode.state, episode.mask, exploration, outputs)
        outcome = episode.step(played.primitive)
        if outcome.terminal:
            self.end_episode()
        return played, outcome

    def next_step(
        self,
        state: NDArray[Any],
        mask: Mask | None,
        exploration: Exploration,
        outputs: StateOutputs | None = None,
    ) -> PlayedStep:
        """Lines 13 to 15 of Algorithm 1. `mask` is (n_primitives,), and `outputs` the state's."""
        moves = self._agent.action_set.moves
        if outputs is None:
            outputs = self._agent.look(state)  # the network runs only if a head is read
        counts = self._tries.arrive(state) if self._repeat_penalty else None
        abandoned = None
        if self._move is not None:
            primitive = moves[self._move][self._offset]
            if mask is not None and not mask[primitive]:
                self._move = None
            elif self._should_abandon(outputs, primitive, mask):
                abandoned, self._move = self._move, None
        if self._move is None:
            self._move, self._offset = self._pick_move(outputs, mask, counts, exploration), 0
        primitive = moves[self._move][self._offset]
        played = PlayedStep(primitive, self._move, self._offset, abandoned, self._is_random)
        self._tries.latest.append(primitive)
        self._offset += 1
        if self._offset == len(moves[self._move]):
            self._move = None
        return played

    def end_episode(self) -> None:
        self._move = None
        self._tries.clear()

    def state_dict(self) -> dict[str, Any]:
        return {
            "move": [self._move, self._offset, self._is_unwatched],
            "is_random": self._is_random,
            "tries": self._tries.state_dict(),
            "rng": self._rng.bit_generator.state,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._move, self._offset, self._is_unwatched = state["move"]
        self._is_random = state["is_random"]
        self._tries.load_state_dict(state["tries"])
        self._rng.bit_generator.state = state["rng"]

    def _pick_move(
        self,
        outputs: StateOutputs,
        mask: Mask | None,
        counts: NDArray[Any] | None,
        exploration: Exploration,
    ) -> int:
        agent, firsts = self._agent, self._agent.action_set.first_primitives
        allowed = None if mask is None else mask[firsts]
        counts = None if counts is None or agent.chance.is_shown else counts[firsts]
        is_random, share = self._rng.random() < exploration.epsilon, self._abandon_share
        self._is_random = is_random
        self._is_unwatched = is_random or (share < 1 and self._rng.random() >= share)
        if is_random:
            return self._random_move(allowed, counts, exploration)
        rng = self._rng if exploration.sample_policy else None
        preferences = agent.learner.preferences(outputs, rng)
        if counts is not None and counts.any():
            values = _without_forbidden(agent.learner.values(outputs), allowed)
            best = values.max()
            allowed = values >= best - max(_MOST_LOST_SHARE * best, _SMALL_LOSS)
            penalty = self._repeat_penalty / agent.learner.temperature
            preferences = preferences - penalty * counts[: len(values)]
        return int(_without_forbidden(preferences, allowed).argmax())

    def _random_move(
        self, allowed: Mask | None, counts: NDArray[Any] | None, exploration: Exploration
    ) -> int:
        action_set, weights = self._agent.action_set, exploration.weights
        if weights is None and counts is None and exploration.predict is None:
            return self._even_move(allowed, exploration.macro_bonus)
        n_primitives = action_set.n_primitives
        if weights is None:
            weights = np.where(
                np.arange(len(action_set)) < n_primitives, 1, exploration.macro_bonus
            )
        if exploration.predict is not None:
            chances = exploration.predict(self._tries.latest)
            weights = np.append(chances * weights[:n_primitives].sum(), weights[n_primitives:])
        weights = weights if counts is None else weights / (1 + counts) ** 2
        weights = weights if allowed is None else weights * allowed
        return int(self._rng.choice(len(weights), p=weights / weights.sum()))

    def _even_move(self, allowed: Mask | None, macro_bonus: float) -> int:
        action_set = self._agent.action_set
        moves = np.arange(len(action_set)) if allowed is None else np.flatnonzero(allowed)
        n_primitives = int(np.searchsorted(moves, action_set.n_primitives))
        macro_weight = macro_bonus * (len(moves) - n_primitives)
        if self._rng.random() * (n_primitives + macro_weight) < macro_weight:
            return int(moves[self._rng.integers(n_primitives, len(moves))])
        return int(moves[self._rng.integers(n_primitives)])

    def _should_abandon(self, outputs: StateOutputs, primitive: int, mask: Mask | None) -> bool:
        agent, ship = self._agent, self._agent.abandon_ship
        if ship is None or self._is_unwatched:
            return False
        values = agent.learner.values(outputs)[: agent.action_set.n_primitives]
        return ship.judge(_without_forbidden(values, mask), primitive, self._learning)


def _without_forbidden(values: NDArray[Any], allowed: Mask | None) -> NDArray[Any]:
    """`allowed` may go on past `values`, to macros that have none."""
    return values if allowed is None else np.where(allowed[: len(values)], values, -np.inf)
