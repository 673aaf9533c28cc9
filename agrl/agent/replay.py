"""Replay: which rows the stored steps give, and the batches made of them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import grammar
from agrl.agent.counts import Chance
from agrl.agent.sampling import Priorities, RowIndex
from agrl.agent.storage import Indices, Shapes, StepRing
from agrl.agent.successes import Novelty, Successes
from agrl.config.settings import ReplaySettings
from agrl.envs.actions import Macro, Mask

_INDEX_EVERY = 32  # slots; matching many at once spreads the cost of building the automaton
_CANDIDATES = 64  # rows of a move; weighing all of them for each batch would be too slow
_RELABEL_CHUNK = 50_000  # slots; bounds the memory that matching a full ring takes

_LONGEST_HORIZON = 1_000  # steps; without a discount it would have no end


class Transitions(NamedTuple):
    observation: NDArray[Any]  # (batch, *state)
    action: Indices  # (batch,)
    reward: NDArray[np.float32]  # (batch,), discounted over the row's steps
    discount: NDArray[np.float32]  # (batch,), for the value of the next observation
    next_observation: NDArray[Any]  # (batch, *state)
    mask: Mask | None  # (batch, moves), or None if all are allowed
    next_mask: Mask | None
    floor: NDArray[np.float32] | None  # (batch,), the least that a target may be
    is_imitated: Mask | None = None  # (batch,)
    ceiling: NDArray[np.float32] | None = None  # (1,), the most that a next state may be worth


class Replay:
    """A row is a move and the slot where it starts. The rest is worked out when it is drawn.

    With Hindsight Action Replay there is a row wherever a move matches the primitives played, and
    one for each chosen macro that death, a time limit or a mask cut short. Without it, there is
    one for each decision. Moves are tuples of primitives, and `budget` is the run's steps.
    Unless `macro_rows`, only primitives have rows.
    """

    def __init__(
        self,
        shapes: Shapes,
        moves: Sequence[Macro],
        settings: ReplaySettings,
        budget: int,
        rng: np.random.Generator,
        macro_rows: bool = True,
        chance: Chance | None = None,
    ) -> None:
        self.steps = StepRing(_capacity(shapes, settings, budget), shapes)
        self._settings = settings
        self._rng = rng
        self._n_valued = None if macro_rows else shapes.n_primitives
        self._reward_size = RewardSize(settings.gamma)
        self._indexed = 0  # every row that ends before this slot is in the index
        self._taken = np.zeros(self.steps.capacity, np.int32)  # by the decision at each slot
        self._has_masks = False
        # While every positive reward has been terminal, no return can exceed the largest.
        self._best_return = 0.0
        self._priorities = None
        if settings.priority_exponent:
            self._priorities = Priorities(self.steps.capacity, settings.priority_exponent)
        self._drawn = np.zeros(0, np.int64)  # the starts of the last batch
        self._floors = ReturnFloors(self.steps, settings.gamma) if settings.return_floor else None
        self.successes = Successes(self.steps, settings.gamma, chance or Chance())
        self._novelty = Novelty(self.steps) if settings.novelty_bonus else None
        self.relabel(moves)

    @staticmethod
    def bytes_needed(shapes: Shapes, n_moves: int, settings: ReplaySettings, budget: int) -> int:
        per_slot = StepRing.slot_bytes(shapes) + RowIndex.BYTES_PER_ENTRY * (n_moves + 1)
        if settings.priority_exponent:
            per_slot += Priorities.slot_bytes(n_moves)
        if settings.return_floor:
            per_slot += ReturnFloors.SLOT_BYTES
        if settings.novelty_bonus:
            per_slot += Novelty.SLOT_BYTES
        return _capacity(shapes, settings, budget) * per_slot

    def start_episode(self, state: NDArray[Any], mask: Mask | None = None) -> None:
        self.steps.append(state, first=True, forbidden=self._forbidden(mask))
        self._note_newest_slot(state, first=True)

    def add(
        self,
        move: int,
        offset: int,
        reward: float,
        terminal: bool,
        next_state: NDArray[Any],
        next_mask: Mask | None = None,
        is_random: bool = False,
    ) -> None:
        """Store the step at `offset` within `move`."""
        if self._settings.clip_rewards:
            reward = min(max(reward, -1.0), 1.0)
        self._reward_size.note(reward)
        if reward > 0:
            self._best_return = max(self._best_return, reward if terminal else math.inf)
        self.steps.append(
            next_state,
            first=False,
            primitive=self._moves[move][offset],
            reward=reward,
            terminal=terminal,
            move=move,
            offset=offset,
            is_random=is_random,
            forbidden=self._forbidden(next_mask),
        )
        self._note_newest_slot(next_state, first=False)

    def relabel(self, moves: Sequence[Macro]) -> None:
        """Index the stored steps afresh, for an action set that has grown."""
        self._moves = list(moves)
        self._lengths = np.array([len(move) for move in moves])
        self._primitives = np.concatenate(moves, dtype=np.int32)  # all moves, end to end
        self._firsts = self._lengths.cumsum() - self._lengths  # where each begins in that
        self._rows = RowIndex(len(moves), self.steps.capacity)
        if self._priorities:
            self._priorities.drop_before(self.steps.oldest)
            self._priorities.forget_rows(len(moves))
        for start in range(self.steps.oldest, self._indexed, _RELABEL_CHUNK):
            self._index(start, min(start + _RELABEL_CHUNK, self._indexed))

    def sample(self) -> Transitions | None:
        """A full batch, or None while there is no row."""
        self._rows.drop_before(self.steps.oldest)
        if self._priorities:
            self._priorities.drop_before(self.steps.oldest)
        # Only the next slot shows whether a move ended, so the newest slot is not indexed yet.
        ready = self.steps.written - 1
        if ready - self._indexed >= (_INDEX_EVERY if self._rows.counts.any() else 1):
            self._index(self._indexed, ready)
            self._indexed = ready
        if not self._rows.counts.any():
            return None
        size, share = self._settings.batch_size, self._settings.imitation_share
        if not share:
            moves, self._drawn = self._draw(size)
            return self._transitions(moves, self._drawn)
        imitated = self.successes.draw(share * size, self._rng)
        moves, starts = self._draw(size - len(imitated.starts))
        self._drawn = np.append(starts, imitated.starts)
        batch = self._transitions(np.append(moves, imitated.primitives), self._drawn)
        floor = np.full(size, -np.inf, np.float32) if batch.floor is None else batch.floor
        floor[len(starts) :] = imitated.returns / self._unit
        # As imitation fades, the values of actions that are seldom played can feed on each other,
        # and rise above any real one. A solved task would then be lost.
        is_fading = self.successes.rarity < 1 and 0 < self._best_return < math.inf
        return batch._replace(
            floor=floor,
            is_imitated=np.arange(size) >= len(starts),
            ceiling=np.array([self._best_return / self._unit], np.float32) if is_fading else None,
        )

    def prioritise(self, errors: NDArray[np.float32]) -> None:
        """Note the errors of the last batch, (batch,)."""
        if self._priorities:
            self._priorities.update(self._drawn, errors)

    def state_dict(self) -> dict[str, Any]:
        """All but the steps, which a checkpoint saves piece by piece and puts back first."""
        return {
            "indexed": self._indexed,
            "has_masks": self._has_masks,
            "best_return": self._best_return,
            "priorities": self._priorities and self._priorities.state_dict(),
            "floors": self._floors and self._floors.state_dict(),
            "successes": self.successes.state_dict(),
            "novelty": self._novelty and self._novelty.state_dict(),
            "reward_size": self._reward_size.state_dict(),
            "rng": self._rng.bit_generator.state,
        }

    def load_state_dict(self, state: dict[str, Any], moves: Sequence[Macro]) -> None:
        self._indexed, self._has_masks = state["indexed"], state["has_masks"]
        self._best_return = state["best_return"]
        self._rng.bit_generator.state = state["rng"]
        self._reward_size.load_state_dict(state["reward_size"])
        if self._priorities:
            self._priorities.load_state_dict(state["priorities"])
        if self._floors:
            self._floors.load_state_dict(state["floors"])
        if self._novelty:
            self._novelty.load_state_dict(state["novelty"])
        self.successes.load_state_dict(state["successes"])
        self.relabel(moves)

    @property
    def _unit(self) -> float:
        return self._reward_size.unit if self._settings.scale_rewards else 1.0

    def _note_newest_slot(self, state: NDArray[Any], first: bool) -> None:
        if self._floors:
            self._floors.note_newest_slot()
        if self._novelty:
            self._novelty.note(state, first)

    def _draw(self, size: int) -> tuple[Indices, Indices]:
        """Moves and starts. Balance decides each move's share, and priorities which of its rows."""
        rows, priorities, rng = self._rows, self._priorities, self._rng
        if not (self._settings.balanced_replay and self._lengths.max() > 1):
            return priorities.draw(size, rng) if priorities else rows.draw_uniform(size, rng)
        moves, starts = rows.draw_balanced(size, rng)
        if priorities:
            column = moves[:, np.newaxis]
            ranks = rng.integers(rows.counts[column], size=(size, _CANDIDATES))
            starts = priorities.pick(rows.starts(column, ranks), rng)
        return moves, starts

    def _forbidden(self, mask: Mask | None) -> Mask | bool:
        self._has_masks |= mask is not None
        return False if mask is None else ~mask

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
            if self._has_masks:
                stopped |= self._is_forbidden(moves, taken, ends)
            keep &= stopped & (taken < self._lengths[moves])
            matched_moves, matched_starts = self._matches(start, stop)
            moves = np.concatenate([moves[keep], matched_moves])
            self._add_rows(moves, np.concatenate([starts[keep], matched_starts]))
        else:
            self._taken[starts[keep] % steps.capacity] = taken[keep]
            self._add_rows(moves[keep], starts[keep])

    def _add_rows(self, moves: Indices, starts: Indices) -> None:
        if self._n_valued is not None:
            moves, starts = moves[moves < self._n_valued], starts[moves < self._n_valued]
        self._rows.add(moves, starts)
        if self._priorities:
            self._priorities.add(moves, starts)

    def _matches(self, start: int, stop: int) -> tuple[Indices, Indices]:
        steps = self.steps
        slots = np.arange(max(start - self._lengths.max() + 1, steps.oldest + 1), stop)
        slots = slots[steps.read("age", slots) > 0]
        rows = grammar.hindsight(
            self._moves,
            steps.read("primitive", slots),
            steps.read("reward", slots),
            terminated=steps.read("terminal", slots),
            truncated=steps.read("age", slots + 1) == 0,
        )
        is_new = slots[rows.start + rows.length - 1] >= start
        return rows.action[is_new], slots[rows.start[is_new]] - 1

    def _is_forbidden(self, moves: Indices, offsets: Indices, slots: Indices) -> Mask:
        """Whether the mask in each slot rules out that step of that move. Shapes broadcast."""
        within = offsets < self._lengths[moves]
        primitives = self._primitives[self._firsts[moves] + offsets * within]
        forbidden: Mask = within & self.steps.read("forbidden", slots, primitives)
        return forbidden

    def _row_lengths(self, moves: Indices, starts: Indices) -> Indices:
        if not self._settings.hindsight:
            return self._taken[starts % self.steps.capacity].astype(np.int64)
        lengths = self._lengths[moves]
        if not self._has_masks:
            return lengths
        offsets = np.arange(lengths.max())
        cut = self._is_forbidden(moves[:, np.newaxis], offsets, starts[:, np.newaxis] + offsets)
        return np.where(cut.any(axis=1), cut.argmax(axis=1), lengths)

    def _allowed_moves(self, slots: Indices) -> Mask | None:
        if not self._has_masks:
            return None
        return ~self.steps.read("forbidden", slots)[
            :, self._primitives[self._firsts[: self._n_valued]]
        ]

    def _transitions(self, moves: Indices, starts: Indices) -> Transitions:
        steps, settings = self.steps, self._settings
        lengths = self._row_lengths(moves, starts)
        wanted = np.maximum(lengths, settings.n_step)[:, np.newaxis]
        ahead = np.arange(min(wanted.max(), steps.capacity))
        slots = starts[:, np.newaxis] + 1 + ahead  # (batch, steps ahead)

        # A return runs over the move and on to n steps, but not past a death, the episode's end
        # or the present.
        terminal = steps.read("terminal", slots)
        counted = (ahead < wanted) & (slots < steps.written) & (steps.read("age", slots) > 0)
        counted[:, 1:] &= ~terminal[:, :-1]
        if settings.cut_returns:
            # What follows a random move tells of that move, and not of the policy.
            counted &= (ahead < lengths[:, np.newaxis]) | ~steps.read("is_random", slots)
        counted = np.logical_and.accumulate(counted, axis=1)
        spans = counted.sum(axis=1)

        undiscounted = np.zeros_like(lengths) if settings.discount_within_macros else lengths - 1
        weights = settings.gamma ** np.maximum(ahead - undiscounted[:, np.newaxis], 0)
        rewards, unit = steps.read("reward", slots), self._unit
        if self._novelty:
            bonus = settings.novelty_bonus * self.successes.rarity * unit
            rewards = rewards + bonus * self._novelty.at(slots)
        rewards = (rewards * weights * counted).sum(axis=1)
        discounts = settings.gamma ** np.maximum(spans - undiscounted, 1)
        discounts[(terminal & counted).any(axis=1)] = 0.0
        return Transitions(
            observation=steps.states(starts),
            action=moves,
            reward=(rewards / unit).astype(np.float32),
            discount=discounts.astype(np.float32),
            next_observation=steps.states(starts + spans),
            mask=self._allowed_moves(starts),
            next_mask=self._allowed_moves(starts + spans),
            floor=self._floors.at(starts) / unit if self._floors else None,
        )


def _capacity(shapes: Shapes, settings: ReplaySettings, budget: int) -> int:
    return min(settings.replay_size, budget) + shapes.stack + 1


class ReturnFloors:
    """The discounted return from each slot, once its episode has terminated, and -inf until then.

    In a deterministic task the best policy earns at least that much. So one success lifts the
    values along its whole path at once, without waiting for the target network.
    """

    SLOT_BYTES = 4

    def __init__(self, steps: StepRing, gamma: float) -> None:
        self._steps, self._gamma = steps, gamma
        self._floors = np.full(steps.capacity, -np.inf, np.float32)

    def note_newest_slot(self) -> None:
        steps, newest = self._steps, np.array(self._steps.written - 1)
        self._floors[newest % steps.capacity] = -np.inf
        if not steps.read("terminal", newest):
            return
        slot, value = newest, 0.0
        while slot > steps.oldest and steps.read("age", slot) > 0:
            value = float(steps.read("reward", slot)) + self._gamma * value
            slot = slot - 1
            self._floors[slot % steps.capacity] = value
            if steps.read("terminal", slot):  # an earlier life has its own returns
                break

    def at(self, slots: Indices) -> NDArray[np.float32]:
        return self._floors[slots % self._steps.capacity]

    def state_dict(self) -> dict[str, Any]:
        return {"floors": self._floors}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._floors[:] = state["floors"]


class RewardSize:
    """A unit for rewards, in which returns are of about size 1 whatever the task pays.

    A rare reward is its own unit. Frequent ones add up over the discount's horizon.
    """

    def __init__(self, gamma: float) -> None:
        self._horizon = 1 / max(1 - gamma**2, 1 / _LONGEST_HORIZON)
        self._steps, self._paid_steps, self._sum_of_squares = 0, 0, 0.0

    @property
    def unit(self) -> float:
        if not self._sum_of_squares:
            return 1.0
        within_horizon = max(1.0, self._horizon * self._paid_steps / self._steps)
        return math.sqrt(within_horizon * self._sum_of_squares / self._paid_steps)

    def note(self, reward: float) -> None:
        self._steps += 1
        self._paid_steps += reward != 0
        self._sum_of_squares += reward * reward

    def state_dict(self) -> dict[str, Any]:
        return {"sums": [self._steps, self._paid_steps, self._sum_of_squares]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._steps, self._paid_steps, self._sum_of_squares = state["sums"]
