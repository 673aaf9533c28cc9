from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from rl.toys import settings_with

from agrl.agent.learner import Batch
from agrl.agent.replay import Replay
from agrl.agent.sampling import Priorities
from agrl.agent.storage import Screens, Shapes
from agrl.envs.actions import ActionSet

STACK = 4
BYTES = np.dtype(np.uint8)


class Tape:
    """Feeds a replay frames that count up, and keeps every step for the slow oracle."""

    def __init__(self, macros, n_primitives=2, macro_rows=True, **changes):
        defaults = {"gamma": 0.9, "n_step": 1, "batch_size": 600, "balanced_replay": False}
        self.settings = settings_with(**defaults | changes).replay
        self.action_set = ActionSet(range(n_primitives), macros)
        shapes, rng = Shapes((1, 1, STACK), BYTES, STACK, n_primitives), np.random.default_rng(0)
        self.replay = Replay(shapes, self.action_set.moves, self.settings, 250, rng, macro_rows)
        self.frames, self.episodes = 0, []
        self.reset()

    def reset(self):
        self.state = (self.frames,) * STACK
        self.frames += 1
        self.episodes.append([])
        self.replay.start_episode(np.array([[self.state]], np.uint8))

    def play(self, move, rewards, terminal=False, then_forbid=None, is_random=False):
        for offset, reward in enumerate(rewards):
            before, self.state = self.state, (*self.state[1:], self.frames)
            self.frames += 1
            dies = terminal and offset == len(rewards) - 1
            forbidden = then_forbid if offset == len(rewards) - 1 else None
            mask = None if forbidden is None else np.arange(2) != forbidden
            self.replay.add(
                move, offset, reward, dies, np.array([[self.state]], np.uint8), mask, is_random
            )
            primitive = self.action_set.moves[move][offset]
            self.episodes[-1].append(
                (before, primitive, reward, dies, self.state, move, offset, forbidden)
            )

    def rows(self):
        """The distinct rows that replay gives, once every step is indexed."""
        self.reset()
        state = self.replay.state_dict() | {"indexed": self.frames - 1}
        self.replay.load_state_dict(state, self.action_set.moves)
        return drawn(self.replay)

    def expected_rows(self):
        return {
            row
            for steps in self.episodes
            for start in range(len(steps))
            for move, length in self._moves_at(steps[start:])
            if (row := self._row(steps[start:], move, length))[0][-1] >= self.replay.steps.oldest
        }

    def _moves_at(self, steps):
        chosen, taken = steps[0][5], 1
        while taken < len(steps) and steps[taken][6]:
            taken += 1
        is_decision = steps[0][6] == 0
        if not self.settings.hindsight:
            return [(chosen, taken)] if is_decision else []
        found = {
            (move, len(macro))
            for move, macro in enumerate(self.action_set.moves)
            if tuple(step[1] for step in steps[: len(macro)]) == macro
            and not any(step[3] for step in steps[: len(macro) - 1])
        }
        is_barred = self.action_set.moves[chosen][taken : taken + 1] == (steps[taken - 1][7],)
        if is_decision and (steps[taken - 1][3] or taken == len(steps) or is_barred):
            found.add((chosen, taken))
        return found

    def _row(self, steps, move, length):
        total, discount = 0.0, 1.0
        for step in steps[: max(length, self.settings.n_step)]:
            total += discount * step[2]
            discount *= 0.0 if step[3] else self.settings.gamma
            if step[3]:
                break
        return steps[0][0], move, total, discount, step[4]


def drawn(replay, batches=10):
    return {
        (tuple(before.ravel().tolist()), move, reward, discount, tuple(after.ravel().tolist()))
        for _ in range(batches)
        if (batch := replay.sample()) is not None
        for before, move, reward, discount, after in zip(*batch[:5], strict=True)
    }


def rows_of(move, rows):
    return sorted(row for row in rows if row[1] == move)


def test_the_target_of_a_three_step_macro():
    tape = Tape([(0, 1, 0)])
    tape.play(2, [1, 1, 1])
    [(_, _, reward, discount, _)] = rows_of(2, tape.rows())
    batch = Batch(None, None, torch.tensor(reward), torch.tensor(discount), None)
    assert batch.targets(torch.tensor(10.0)).item() == pytest.approx(10.0)


def test_the_authors_target_has_one_discount_for_the_whole_macro():
    tape = Tape([(0, 1, 0)], discount_within_macros=False)
    tape.play(2, [1, 1, 1])
    assert rows_of(2, tape.rows())[0][2:4] == pytest.approx((3, 0.9))


def test_a_time_limit_inside_a_macro_keeps_the_bootstrap_and_the_real_last_frame():
    tape = Tape([(0, 1, 1, 0)])
    tape.play(2, [1, 1])
    tape.reset()
    tape.play(1, [1])
    tape.play(0, [1])
    [(before, _, reward, discount, after)] = rows_of(2, tape.rows())
    assert (before, after) == ((0, 0, 0, 0), (0, 0, 1, 2))
    assert (reward, discount) == pytest.approx((1.9, 0.9**2))


def test_a_macro_learns_of_a_lost_life():
    tape = Tape([(0, 1, 1, 0)])
    tape.play(2, [0, 1], terminal=True)
    tape.play(1, [1])
    tape.play(0, [1])
    assert [row[2:4] for row in rows_of(2, tape.rows())] == [pytest.approx((0.9, 0))]


@pytest.mark.parametrize(("hindsight", "n_rows"), [(True, 0), (False, 1)])
def test_an_abandoned_macro_has_a_row_only_without_hindsight(hindsight, n_rows):
    tape = Tape([(0, 1, 1, 0)], hindsight=hindsight)
    tape.play(2, [0, 0])
    tape.play(0, [0])
    assert len(rows_of(2, tape.rows())) == n_rows


@pytest.mark.parametrize(("hindsight", "n_rows"), [(True, 9), (False, 4)])
def test_the_example_of_appendix_a(hindsight, n_rows):
    tape = Tape([(0, 1, 0, 1)], hindsight=hindsight)
    for move in (0, 2, 0, 1):
        tape.play(move, [0] * len(tape.action_set[move]))
    assert len(tape.rows()) == n_rows


def test_a_macro_that_a_mask_ends_has_a_row_of_its_real_length_and_the_masks_of_moves():
    tape = Tape([(0, 1, 1, 0), (1, 0)])
    tape.play(2, [1, 1], then_forbid=1)
    tape.play(0, [1])
    tape.play(0, [1])
    assert [row[2:4] for row in rows_of(2, tape.rows())] == [pytest.approx((1.9, 0.81))]
    batch = tape.replay.sample()
    row = batch.action.tolist().index(2)
    assert batch.mask[row].all()
    assert batch.next_mask[row].tolist() == [True, False, True, False]


def test_old_steps_are_relabelled_when_macros_arrive():
    tape = Tape([])
    for move in (0, 1, 0, 1):
        tape.play(move, [0])
    tape.rows()
    tape.action_set.extend([(0, 1)])
    tape.replay.relabel(tape.action_set.moves)
    assert [row[0][-1] for row in rows_of(2, drawn(tape.replay))] == [0, 2]


@pytest.mark.parametrize(("clip", "expected"), [(True, 1 - 0.9), (False, 5 - 0.9 * 3)])
def test_rewards_are_clipped_step_by_step(clip, expected):
    tape = Tape([(0, 1)], clip_rewards=clip)
    tape.play(2, [5, -3])
    assert rows_of(2, tape.rows())[0][2] == pytest.approx(expected)


@pytest.mark.parametrize(("cut", "expected"), [(True, [3, 2, 12]), (False, [15, 14, 12])])
def test_a_return_can_stop_before_a_random_move(cut, expected):
    tape = Tape([], gamma=1, n_step=4, cut_returns=cut, clip_rewards=False)
    for reward, is_random in [(1, False), (2, False), (4, True), (8, False)]:
        tape.play(0, [reward], is_random=is_random)
    returns = [row[2] for row in sorted(tape.rows())]
    assert returns[:3] == expected


def test_macros_that_only_explore_give_rows_for_their_primitives_alone():
    tape = Tape([(0, 1, 0)], macro_rows=False)
    tape.play(2, [1, 1, 1], then_forbid=1)
    assert [row[1] for row in sorted(tape.rows())] == [0, 1, 0]
    assert tape.replay.sample().next_mask.shape == (600, 2)


@pytest.mark.parametrize("rewards", [[0] * 99 + [1], [1] * 100, [-1, 0, 20, -10] * 25])
def test_scaled_rewards_are_the_same_in_any_unit(rewards):
    def batch(unit):
        tape = Tape([], scale_rewards=True, clip_rewards=False, return_floor=True)
        for step, reward in enumerate(rewards):
            tape.play(0, [unit * reward], terminal=step == 99)
        tape.rows()
        drawn = tape.replay.sample()
        return np.array([drawn.reward, drawn.floor])

    assert 0.5 < np.abs(batch(1)).max() < 5
    for unit in (0.001, 1000):
        np.testing.assert_allclose(batch(unit), batch(1), rtol=1e-4, atol=1e-6)


def lopsided(**changes):
    tape = Tape([(1, 1), (2, 2, 2)], n_primitives=3, **changes)
    for move in [1, 1, *[0] * 90, 2]:
        tape.play(move, [0])
    tape.reset()
    return tape.replay


def test_a_balanced_batch_is_full_and_shared_among_the_moves_with_rows():
    replay, favoured = lopsided(balanced_replay=True, batch_size=10), set()
    for _ in range(20):
        shares = Counter(replay.sample().action.tolist())
        assert sorted(shares) == [0, 1, 2, 3]
        assert sorted(shares.values()) == [2, 2, 3, 3]
        favoured |= {move for move, share in shares.items() if share == 3}
    assert favoured == {0, 1, 2, 3}


def test_a_plain_batch_follows_the_rows():
    assert np.mean(lopsided(batch_size=5000).sample().action == 0) == pytest.approx(
        90 / 94, abs=0.01
    )


def test_a_step_is_drawn_by_its_error_and_then_any_of_its_rows():
    priorities, rng = Priorities(capacity=600, exponent=0.5), np.random.default_rng(0)
    priorities.forget_rows(n_moves=2)
    priorities.add(moves=np.array([0, 0, 1, 0]), starts=np.array([5, 300, 300, 599]))
    priorities.update(np.array([5, 300, 599]), np.array([1.0, -16.0, 9.0]))
    priorities.drop_before(6)
    priorities.add(moves=np.array([1]), starts=np.array([605]))  # in the place of slot 5
    counts = Counter(zip(*priorities.draw(22_000, rng), strict=True))
    shares = {row: 11 * count / 22_000 for row, count in counts.items()}
    assert shares == pytest.approx({(0, 300): 2, (1, 300): 2, (0, 599): 3, (1, 605): 4}, abs=0.12)


def test_a_floor_is_the_real_return_to_the_end_of_a_life_and_a_time_limit_gives_none():
    tape = Tape([], gamma=0.5, return_floor=True, clip_rewards=False)
    for reward, terminal in [(1, False), (4, True), (0, False), (8, True), (5, False)]:
        tape.play(0, [reward], terminal)
    tape.rows()
    batch = tape.replay.sample()
    floors = dict(
        zip(batch.observation[..., -1].ravel().tolist(), batch.floor.tolist(), strict=True)
    )
    assert floors == {0: 3, 1: 4, 2: 4, 3: 8, 4: -np.inf}
    ones = torch.ones(2)
    lifted = Batch(None, None, ones, ones, None, floor=torch.tensor([3, -np.inf]))
    assert lifted.targets(ones).tolist() == [3, 2]


def test_replay_favours_the_steps_that_were_most_wrong():
    replay = lopsided(priority_exponent=1.0, batch_size=5000)
    batch = replay.sample()
    replay.prioritise(np.where(batch.action == 2, 92.0, 1.0).astype(np.float32))
    assert np.mean(replay.sample().action == 2) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("macros", [[], [(1, 1)]])
def test_balanced_replay_leaves_priorities_on(macros):
    tape = Tape(macros, priority_exponent=1.0, balanced_replay=True, batch_size=5000)
    for move in [0] * 10 + [1] * 2:
        tape.play(move, [0])
    tape.reset()
    is_first = tape.replay.sample().observation[..., -1].ravel() == 0
    tape.replay.prioritise(np.where(is_first, 9.0, 1.0).astype(np.float32))
    batch = tape.replay.sample()
    starts = batch.observation[batch.action == 0, ..., -1]
    assert np.mean(starts == 0) == pytest.approx(0.5, abs=0.05)
    assert np.mean(batch.action == 0) == pytest.approx(1 / 3 if macros else 0.9, abs=0.02)


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    capacity=st.sampled_from([3, 11, 40, 250]),
    hindsight=st.booleans(),
    n_step=st.sampled_from([1, 3]),
    masks=st.booleans(),
    priority=st.sampled_from([0, 0.6]),
)
def test_rows_agree_with_brute_force_as_the_ring_wraps(
    seed, capacity, hindsight, n_step, masks, priority
):
    """No row mixes old and new steps, or two episodes, and none is missing."""
    macros = [(0, 0), (0, 1, 0), (1, 1, 1, 1, 0)]
    changes = {"hindsight": hindsight, "n_step": n_step, "replay_size": capacity}
    tape = Tape(
        macros, gamma=0.5, priority_exponent=priority, **changes
    )  # halves are exact in floating point
    rng = np.random.default_rng(seed)
    forbidden = None
    while tape.frames < 120:
        move = rng.choice([i for i, move in enumerate(tape.action_set) if move[0] != forbidden])
        forbidden = int(rng.integers(2)) if masks and rng.random() < 0.5 else None
        length = len(tape.action_set[move])
        taken = length if rng.random() < 0.6 else rng.integers(1, length + 1)
        tape.play(move, rng.integers(-1, 2, taken).tolist(), rng.random() < 0.1, forbidden)
        if rng.random() < 0.1:
            tape.reset()
        tape.replay.sample()

    indexed_as_it_went = drawn(tape.replay)
    tape.replay.relabel(tape.action_set.moves)
    assert drawn(tape.replay) == indexed_as_it_went
    rows = tape.rows()
    assert rows == tape.expected_rows()
    assert {row for row in indexed_as_it_went if row[0][-1] >= tape.replay.steps.oldest} <= rows


@pytest.mark.parametrize("crop", [75, 84])
def test_an_atari_step_takes_under_8_kb_and_the_ring_fits_the_run(crop):
    shapes = Shapes((crop, crop, STACK), BYTES, STACK, n_primitives=18)
    action_set = ActionSet(range(18), [(0,) * length for length in range(2, 102)])
    usual, budget = settings_with().replay, 5_000
    replay = Replay(shapes, action_set.moves, usual, budget, np.random.default_rng(0))
    holders = [vars(replay), vars(replay._rows), replay.steps._columns]
    size = sum(getattr(value, "nbytes", 0) for holder in holders for value in holder.values())
    assert crop**2 < size / budget < 8_000
    assert Replay.bytes_needed(shapes, len(action_set), usual, budget) == pytest.approx(
        size, rel=0.001
    )


def test_the_memory_needed_counts_priorities_and_floors():
    shapes, budget = Shapes((4,), BYTES, 1, n_primitives=6), 50_000
    moves = ActionSet(range(6)).moves
    settings = settings_with(priority_exponent=0.6, return_floor=True, balanced_replay=False).replay
    replay = Replay(shapes, moves, settings, budget, np.random.default_rng(0))
    parts = [replay, replay._rows, replay._priorities, replay._floors]
    holders = [*map(vars, parts), replay.steps._columns]
    size = sum(getattr(value, "nbytes", 0) for holder in holders for value in holder.values())
    assert Replay.bytes_needed(shapes, 6, settings, budget) == pytest.approx(size, rel=0.01)


@pytest.mark.parametrize("share_changed", [0, 0.1, 0.9, 1])
@pytest.mark.parametrize("capacity", [1, 5, 24, 75])
def test_screens_stay_whole_as_the_ring_goes_round(capacity, share_changed):
    rng, shape = np.random.default_rng(0), (6, 3, 1)
    screens, plain = Screens(capacity, shape, BYTES), np.zeros((capacity, *shape), BYTES)
    screen = rng.integers(256, size=shape, dtype=BYTES)
    for slot in range(400):
        # The first line never changes, so it is shared for as long as that is allowed.
        screen[1:, slot % 3][rng.random(5) < share_changed] += 1
        screens[slot % capacity] = plain[slot % capacity] = screen
        kept = np.arange(min(slot + 1, capacity))
        np.testing.assert_array_equal(screens[kept], plain[kept])


def test_a_line_that_does_not_change_is_not_stored_again():
    screens, screen = Screens(6_000, (6, 3, 1), BYTES), np.ones((6, 3, 1), BYTES)
    for slot in range(100):
        screen[2] += 1
        screens[slot] = screen
    assert screens._lines.any(axis=1).sum() == 6 + 99
