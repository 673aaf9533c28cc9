import math
from collections import Counter

import numpy as np
import pytest
import torch
from rl.toys import short_config, trainer_for

from agrl.agent.abandon_ship import AbandonShip, regret
from agrl.agent.exploration import Exploration
from agrl.agent.policy import Policy

STATE = np.zeros(2, np.float32)
GREEDY = Exploration()


def agent_valuing(values, macros=((-1, 0, 1),), limit=None, **fields):
    """A DDQN agent with the same values in every state, and a count of its torso's passes."""
    plain_head = {"dueling": False, "macro_corrections": False}  # so that each bias is a value
    config = short_config(
        agent="ddqn", macros=macros, overrides=plain_head | {"abandon_limit": limit}, **fields
    )
    with trainer_for(config) as trainer:
        agent = trainer.agent
    with torch.no_grad():
        agent.network.heads["q"].moves.weight.zero_()
        agent.network.heads["q"].moves.bias.copy_(torch.tensor(values))
    passes, torso = [], agent.network.torsos[0]
    forward = torso.on_arrays()
    torso.on_arrays = lambda: lambda state: passes.append(1) or forward(state)
    return agent, passes


def warm(agent):
    for value in (0.0, 0.1) * 5:
        agent.abandon_ship.record(value)


def turns(agent, count, exploration=GREEDY, learning=True, mask=None):
    policy = Policy(agent, np.random.default_rng(0), learning)
    return [policy.next_step(STATE, mask, exploration) for _ in range(count)]


def test_regret_is_the_papers_d():
    assert regret(np.array([1.0, 3.0]), 0) == pytest.approx(1 - math.exp(1) / math.exp(3))
    assert regret(np.array([-1e6, 1e6]), 0) == 1


def test_the_threshold_follows_a_window_once_warm():
    ship, values = AbandonShip(z=2.0, window=10, warmup=4), np.random.default_rng(0).random(50)
    for count, value in enumerate(values, 1):
        ship.record(value)
        recent = values[:count][-10:]
        expected = recent.mean() + 2 * recent.std() if count >= 4 else math.inf
        assert ship.threshold == pytest.approx(expected)


def test_a_bad_step_returns_control_to_the_policy_with_one_pass_a_step():
    agent, passes = agent_valuing([-5.0, 0.0, -5.0, 1.0])  # the first step is as bad as the third
    warm(agent)
    played = turns(agent, 3)
    assert [(turn.offset, turn.abandoned) for turn in played] == [(0, None), (1, None), (0, 3)]
    assert len(passes) == 3


def test_nothing_is_abandoned_before_the_statistics_are_warm():
    agent, _ = agent_valuing([-5.0, 0.0, -5.0, 1.0])
    assert [turn.primitive for turn in turns(agent, 3)] == [0, 1, 2]


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize(("third", "limit", "left"), [(7, 0.2, 3), (9, 0.2, None), (0, None, None)])
def test_a_limit_leaves_a_costly_step_however_common_high_regrets_are(scale, third, limit, left):
    agent, _ = agent_valuing([scale * value for value in (10.0, 10.0, third, 11.0)], limit=limit)
    for value in (0.0, 1.0, 1.0) * 4:
        agent.abandon_ship.record(value)
    assert agent.abandon_ship.threshold > 1
    assert turns(agent, 3, learning=False)[2].abandoned == left


def test_the_limit_is_a_share_of_the_usual_value_and_not_of_this_one():
    ship = AbandonShip(z=1.0, window=10, warmup=10, limit=0.2)
    for best in (10.0, -30.0):
        ship.judge(np.array([best, best]), 0, learning=True)
    verdicts = [ship.judge(np.array([0.0, -cost]), 1, learning=False) for cost in (3.9, 4.1)]
    assert verdicts == [False, True]


def test_without_abandon_ship_a_macro_costs_one_pass():
    agent, passes = agent_valuing([-5.0, 0.0, -5.0, 1.0], abandon_z=None)
    assert [turn.primitive for turn in turns(agent, 6)] == [0, 1, 2] * 2
    assert len(passes) == 2


@pytest.mark.parametrize("learning", [True, False])
def test_only_training_changes_the_statistics(learning):
    agent, _ = agent_valuing([-5.0, 0.0, -5.0, 1.0])
    warm(agent)
    before = agent.abandon_ship.threshold
    turns(agent, 6, learning=learning)
    assert (agent.abandon_ship.threshold != before) == learning


def test_random_moves_favour_macros_play_them_out_and_need_no_network():
    agent, passes = agent_valuing([-5.0, 0.0, -5.0, 1.0, 1.0], macros=[(-1, 1), (1, 1)])
    warm(agent)
    played = turns(agent, 20_000, Exploration(epsilon=1.0, macro_bonus=4.0))
    counts = Counter(turn.move for turn in played if turn.offset == 0)
    shares = [counts[move] / counts.total() for move in range(5)]
    assert shares == pytest.approx(np.array([1, 1, 1, 4, 4]) / 11, abs=0.01)
    assert all(turn.abandoned is None for turn in played)
    assert not passes


def test_a_macro_is_allowed_if_its_first_action_is_and_ends_where_its_next_is_not():
    agent, _ = agent_valuing([0.0, 1.0, 2.0, 5.0], abandon_z=None)
    played = turns(agent, 4, mask=np.array([True, True, False]))
    assert [(turn.move, turn.offset, turn.abandoned) for turn in played] == [
        (3, 0, None),
        (3, 1, None),
    ] * 2
    assert {turn.move for turn in turns(agent, 3, mask=np.array([False, True, False]))} == {1}


def test_random_moves_keep_their_odds_among_those_allowed():
    agent, _ = agent_valuing([0.0] * 5, macros=[(-1, 1), (1, 1)])
    how, mask = Exploration(epsilon=1.0, macro_bonus=4.0), np.array([False, True, True])
    counts = Counter(turn.move for turn in turns(agent, 9_000, how, mask=mask) if not turn.offset)
    shares = [counts[move] / counts.total() for move in range(5)]
    assert shares == pytest.approx(np.array([0, 1, 1, 0, 4]) / 6, abs=0.02)


def test_a_forbidden_action_is_no_reason_for_regret():
    agent, _ = agent_valuing([0.0, 0.0, 9.0, 10.0], macros=[(-1, 0)])
    warm(agent)
    assert turns(agent, 2)[1].abandoned == 3
    assert turns(agent, 2, mask=np.array([True, True, False]))[1].abandoned is None


def test_abandon_ship_can_watch_only_a_share_of_the_moves():
    agent, _ = agent_valuing([0.0, -5.0, 0.0, 1.0], macros=[(-1, 0)])
    warm(agent)
    policy = Policy(agent, np.random.default_rng(0), learning=False, abandon_share=0.25)
    played = [policy.next_step(STATE, None, GREEDY) for _ in range(3_000)]
    abandoned = sum(turn.abandoned is not None for turn in played)
    assert abandoned / sum(turn.offset == 0 for turn in played) == pytest.approx(0.25, abs=0.03)
