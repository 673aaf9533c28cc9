"""Replay: which rows the stored steps give, and the batches made of them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import grammar
from agrl.envs.observations import Encoder
from agrl.macros.action_set import ActionSet
from agrl.replay.rows import RowIndex
from agrl.replay.steps import Indices, StepRing
from agrl.settings import Settings

_INDEX_EVERY = 32  # slots; matching many at once spreads the cost of building the automaton
_RELABEL_CHUNK = 50_000  # slots; bounds the memory that matching a full ring takes


class Transitions(NamedTuple):
    observation: NDArray[Any]
    action: Indices
    reward: NDArray[np.float32]
    discount: NDArray[np.float32]
    next_observation: NDArray[Any]


class Replay:
    """A row is a move and the slot where it starts. The rest is worked out when it is drawn.

    With hindsight there is a row wherever a move matches the primitives played, and one for each
    chosen macro that death or a time limit cut short. Without, there is one for each decision.
    """

    def __init__(
        self, encoder: Encoder, action_set: ActionSet, settings: Settings, rng: np.random.Generator
    ) -> None:
        self.steps = StepRing(self.capacity(encoder, settings), encoder)
        self._action_set = action_set
        self._settings = settings
        self._rng = rng
        self._indexed = 0  # every row that ends before this slot is in the index
        self._taken = np.zeros(self.steps.capacity, np.int32)  # by the decision at each slot
        self.relabel()

    @staticmethod
    def capacity(encoder: Encoder, settings: Settings) -> int:
        return min(settings.replay_size, settings.steps) + encoder.stack + 1

    @classmethod
    def bytes_needed(cls, encoder: Encoder, settings: Settings, n_moves: int) -> int:
        per_slot = StepRing.slot_bytes(encoder) + RowIndex.BYTES_PER_ENTRY * (n_moves + 1)
        return cls.capacity(encoder, settings) * per_slot

    def start_episode(self, state: NDArray[Any]) -> None:
        self.steps.append(state, first=True)

    def add(
        self, move: int, offset: int, reward: float, terminal: bool, next_state: NDArray[Any]
    ) -> None:
        """Store the step at `offset` within `move`."""
        self.steps.append(
            next_state,
            first=False,
            primitive=self._action_set.moves[move][offset],
            reward=min(max(reward, -1.0), 1.0) if self._settings.clip_rewards else reward,
            terminal=terminal,
            move=move,
            offset=offset,
        )

    def relabel(self) -> None:
        """Index the stored steps afresh, as is needed when the action set has grown."""
        self._lengths = np.array([len(move) for move in self._action_set.moves])
        self._rows = RowIndex(len(self._lengths), self.steps.capacity)
        for start in range(self.steps.oldest, self._indexed, _RELABEL_CHUNK):
            self._index(start, min(start + _RELABEL_CHUNK, self._indexed))

    def sample(self) -> Transitions | None:
        """A full batch, or None while there is no row."""
        self._rows.drop_before(self.steps.oldest)
        # Whether a move ended at a slot shows in the next, so the newest slot has to wait.
        ready = self.steps.written - 1
        if ready - self._indexed >= (_INDEX_EVERY if self._rows.counts.any() else 1):
            self._index(self._indexed, ready)
            self._indexed = ready
        if not self._rows.counts.any():
            return None
        has_macros = len(self._action_set) > self._action_set.n_primitives
        balanced = self._settings.balanced_replay and has_macros
        draw = self._rows.draw_balanced if balanced else self._rows.draw_uniform
        return self._transitions(*draw(self._settings.batch_size, self._rng))

    def snapshot(self) -> dict[str, Any]:
        """All but the steps, which a checkpoint saves piece by piece and puts back first."""
        return {"indexed": self._indexed, "rng": self._rng.bit_generator.state}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._indexed = snapshot["indexed"]
        self._rng.bit_generator.state = snapshot["rng"]
        self.relabel()

    def _index(self, start: int, stop: int) -> None:
        """Add the rows whose last step is in these slots."""
        steps = self.steps
        slots = np.arange(max(start, steps.oldest + 1), stop)
        ends = slots[(steps.read("age", slots) > 0) & (steps.read("offset", slots + 1) == 0)]
        moves, taken = steps.read("move", ends), steps.read("offset", ends) + 1
        starts = ends - taken
        keep = starts >= steps.oldest
        if self._settings.hindsight:
            stopped = steps.read("terminal", ends) | (steps.read("age", ends + 1) == 0)
            keep &= stopped & (taken < self._lengths[moves])
            matched_moves, matched_starts = self._matches(start, stop)
            moves = np.concatenate([moves[keep], matched_moves])
            self._rows.add(moves, np.concatenate([starts[keep], matched_starts]))
        else:
            self._taken[starts[keep] % steps.capacity] = taken[keep]
            self._rows.add(moves[keep], starts[keep])

    def _matches(self, start: int, stop: int) -> tuple[Indices, Indices]:
        steps = self.steps
        slots = np.arange(max(start - self._lengths.max() + 1, steps.oldest + 1), stop)
        slots = slots[steps.read("age", slots) > 0]
        rows = grammar.hindsight(
            self._action_set.moves,
            steps.read("primitive", slots),
            steps.read("reward", slots),
            terminated=steps.read("terminal", slots),
            truncated=steps.read("age", slots + 1) == 0,
        )
        is_new = slots[rows.start + rows.length - 1] >= start
        return rows.action[is_new], slots[rows.start[is_new]] - 1

    def _transitions(self, moves: Indices, starts: Indices) -> Transitions:
        steps, settings = self.steps, self._settings
        lengths = (
            self._lengths[moves] if settings.hindsight else self._taken[starts % steps.capacity]
        )
        wanted = np.maximum(lengths, settings.n_step)[:, np.newaxis]
        ahead = np.arange(min(wanted.max(), steps.capacity))
        slots = starts[:, np.newaxis] + 1 + ahead

        # A return runs over the move and on to n steps, but not past a death, the episode's end
        # or the present.
        terminal = steps.read("terminal", slots)
        counted = (ahead < wanted) & (slots < steps.written) & (steps.read("age", slots) > 0)
        counted[:, 1:] &= ~terminal[:, :-1]
        counted = np.logical_and.accumulate(counted, axis=1)
        spans = counted.sum(axis=1)

        undiscounted = np.zeros_like(lengths) if settings.discount_within_macros else lengths - 1
        weights = settings.gamma ** np.maximum(ahead - undiscounted[:, np.newaxis], 0)
        rewards = (steps.read("reward", slots) * weights * counted).sum(axis=1)
        discounts = settings.gamma ** np.maximum(spans - undiscounted, 1)
        discounts[(terminal & counted).any(axis=1)] = 0.0
        return Transitions(
            observation=steps.states(starts),
            action=moves,
            reward=rewards.astype(np.float32),
            discount=discounts.astype(np.float32),
            next_observation=steps.states(starts + spans),
        )
