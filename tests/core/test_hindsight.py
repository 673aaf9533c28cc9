import numpy as np
import oracles
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import grammar

PRIMITIVES = [(0,), (1,)]


def test_appendix_a():
    rows = grammar.hindsight([(0,), (1,), (0, 1, 0, 1)], [0, 0, 1, 0, 1, 0, 1], [0] * 7)
    assert len(rows) == 9
    assert rows.action.tolist() == [0, 0, 1, 0, 2, 1, 0, 2, 1]
    assert rows.start.tolist() == [0, 1, 2, 3, 1, 4, 5, 3, 6]


def test_a_macros_target_worked_by_hand():
    rows = grammar.hindsight([(0,), (0, 0, 0)], [0, 0, 0], [1, 1, 1], gamma=0.9)
    (row,) = np.flatnonzero(rows.action == 1)
    assert rows.reward[row] + rows.discount[row] * 10 == pytest.approx(10.0)


@settings(max_examples=300)
@given(st.data(), st.sampled_from([0, 1e-200, 0.5, 0.99, 1]))
def test_against_brute_force(data, gamma):
    action = st.sampled_from([-1, 0, 2**40][: data.draw(st.integers(1, 3))])
    macros = data.draw(st.sets(st.lists(action, min_size=2, max_size=5).map(tuple), max_size=8))
    action_set = data.draw(st.permutations([(-1,), (0,), (2**40,), *sorted(macros)]))
    rare = st.sampled_from([False] * 7 + [True])
    steps = data.draw(st.lists(st.tuples(action, st.floats(-1e6, 1e6), rare, rare), max_size=50))
    actions, rewards, terminated, truncated = ([step[i] for step in steps] for i in range(4))

    rows = grammar.hindsight(
        action_set, actions, rewards, terminated=terminated, truncated=truncated, gamma=gamma
    )
    expected = oracles.hindsight_rows(action_set, actions, rewards, terminated, truncated, gamma)
    found = np.column_stack([rows.start, rows.length, rows.action])
    assert found.tolist() == [list(row[:3]) for row in expected]
    tolerance = 1e-12 * sum(map(abs, rewards))
    assert rows.reward.tolist() == pytest.approx([row[3] for row in expected], abs=tolerance)
    assert rows.discount.tolist() == pytest.approx([row[4] for row in expected])


@pytest.mark.parametrize("longest", [7, 3000])
def test_spans_that_cross_the_kernels_blocks(longest):
    rewards = np.random.default_rng(0).normal(size=10_000)
    rows = grammar.hindsight([(0,), (0,) * longest], [0] * len(rewards), rewards, gamma=0.999)
    expected = np.correlate(rewards, 0.999 ** np.arange(longest))
    assert rows.reward[rows.action == 1] == pytest.approx(expected, abs=1e-10)


def test_a_huge_reward_does_not_blur_another_episode():
    rows = grammar.hindsight(
        [(0,), (0, 0)], [0] * 4, [1e-9, 1e-9, 1e15, 1e15], truncated=[0, 1, 0, 0], gamma=1
    )
    assert rows.reward[rows.action == 1].tolist() == [2e-9, 2e15]


def test_single_steps_and_unrewarded_spans_are_exact():
    rewards = np.zeros(200_000)
    rewards[::50] = 0.1
    rows = grammar.hindsight([(0,), (0, 0, 0)], np.zeros(len(rewards), int), rewards)
    assert np.array_equal(rows.reward[rows.action == 0], rewards)
    is_unrewarded = np.isin(rows.start % 50, range(1, 48))
    assert not rows.reward[is_unrewarded].any()


def test_the_action_set_may_hold_arrays_and_the_actions_be_any_tokens():
    rows = grammar.hindsight([np.array([7], "u1"), [7, 7]], np.array([7, 7]), np.ones(2, "f4"))
    assert rows.action.tolist() == [0, 1, 0]
    assert len(grammar.hindsight([("up",), ("up", "up")], ["up", "up"], [0, 0])) == 3


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"action_set": [*PRIMITIVES, ()]}, ValueError, r"action_set\[2\] is empty"),
        ({"action_set": [*PRIMITIVES, (0,)]}, ValueError, r"\[2\] repeats action_set\[0\]"),
        ({"action_set": [0, 1]}, TypeError, r"write a primitive as \(0,\)"),
        ({"action_set": {(0,), (1,)}}, TypeError, "no order"),
        ({"action_set": [(0, 1)]}, ValueError, "action 0 at step 0 has no one-step entry"),
        ({"actions": [0, 5]}, ValueError, "action 5 at step 1 has no one-step entry"),
        ({"actions": np.array([0.0, 1.0])}, TypeError, "floating-point"),
        ({"rewards": [0, np.nan]}, ValueError, "finite.*step 1"),
        ({"rewards": [np.inf, 0]}, ValueError, "finite.*step 0"),
        ({"rewards": [1e308, 1e308]}, ValueError, "scale them down"),
        ({"rewards": [0]}, ValueError, "each of the 2 actions"),
        ({"rewards": [0, [1]]}, ValueError, "one number for each action"),
        ({"rewards": ["0", "1"]}, TypeError, "numbers"),
        ({"terminated": True}, ValueError, "terminated must have one value for each"),
        ({"truncated": [0, 0.5]}, ValueError, "truncated must hold flags"),
        ({"gamma": 1.01}, ValueError, "from 0 to 1"),
        ({"gamma": -0.1}, ValueError, "from 0 to 1"),
        ({"gamma": np.nan}, ValueError, "from 0 to 1"),
        ({"gamma": "0.9"}, TypeError, "a number"),
    ],
)
def test_bad_input(change, error, message):
    arguments = {"action_set": PRIMITIVES, "actions": [0, 1], "rewards": [0, 0]} | change
    with pytest.raises(error, match=message):
        grammar.hindsight(**arguments)
