import json
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
import torch
from rl.toys import SPACES, Walk, advance, outcome, short_config, trainer_for, weights_of

import agrl
from agrl.macros.action_set import ActionSet
from agrl.macros.sources import Episode, propose_macros
from agrl.networks.network import get_weights
from agrl.plan import resolve
from agrl.rounds import Rounds
from agrl.runs.metrics import read_metrics
from agrl.settings import Settings


def rounds_in(events):
    return [event for event in events if event["event"] == "round"]


def propose(source, episodes, known=(), **settings):
    action_set, rng = ActionSet(range(4), known), np.random.default_rng(0)
    return propose_macros(source, episodes, action_set, Settings(**settings), rng)


def test_the_budget_is_exact(monkeypatch, tmp_path):
    steps = Counter()
    monkeypatch.setattr(Walk, "on_step", [lambda env, action: steps.update([env])])
    agrl.train(short_config(out=tmp_path, steps=347))
    assert next(iter(steps.values())) == 347  # the other instances are for evaluation


def test_actions_keep_their_own_values(monkeypatch):
    received = []
    monkeypatch.setattr(Walk, "on_step", [lambda env, action: received.append(action)])
    with trainer_for(short_config()) as trainer:
        advance(trainer, 360)
    assert set(received) == {-1, 0, 1}
    assert list(trainer.agent.action_set)[:3] == [(-1,), (0,), (1,)]
    assert (trainer.replay.steps.read("offset", np.arange(150)) > 0).any(), "no macro was played"


def test_rounds_only_ever_append_to_the_action_set():
    config = short_config(rounds=5, overrides={"max_macros": 2, "mdl": False})
    with trainer_for(config) as trainer:
        events, seen = [], []
        for _ in range(360):
            events += trainer.advance()
            assert list(trainer.agent.action_set)[: len(seen)] == seen
            seen = list(trainer.agent.action_set)
    rounds = rounds_in(events)
    assert [event["step"] for event in rounds] == [100, 152, 204, 256, 308]
    assert all(event["greedy_scores"] and len(event["added"]) <= 2 for event in rounds)
    assert len(set(seen)) == len(seen) == 3 + rounds[-1]["n_macros"] > 5


def test_a_round_that_finds_nothing_says_so_and_tries_again(caplog):
    with trainer_for(short_config(rounds=1, overrides={"k": 1000})) as trainer:
        rounds = rounds_in(advance(trainer, 360))
    assert [(event["step"], event["added"]) for event in rounds] == [
        (100, []),
        (200, []),
        (300, []),
        (330, []),
    ]
    assert "found no new macro" in caplog.text


@pytest.mark.parametrize(("warmup", "warns"), [(360, False), (361, True)])
def test_a_run_that_never_learns_says_so(caplog, warmup, warns):
    with trainer_for(short_config(overrides={"warmup_steps": warmup})):
        assert ("learn nothing" in caplog.text) == warns


@pytest.mark.parametrize(("macros", "n_rounds"), [("none", 0), ("repeat", 1), ([(1, 1)], 0)])
def test_controls_can_play_the_grammars_greedy_episodes(macros, n_rounds, caplog):
    def play(greedy_in_controls):
        config = short_config(macros=macros, overrides={"greedy_in_controls": greedy_in_controls})
        events, greedy_steps = [], []
        with trainer_for(config) as trainer:
            for step in range(360):
                events += trainer.advance()
                greedy_steps += [step] * trainer.rounds.greedy
        assert len(rounds_in(events)) == n_rounds
        return greedy_steps

    assert 100 < max(play(True)) < 200  # the second round is at step 200
    assert max(play(False), default=-1) < 100 * n_rounds
    assert not caplog.records


def test_with_the_same_greedy_episodes_the_arms_are_one_run_until_the_first_round():
    def events(macros):
        config = short_config(macros=macros, overrides={"greedy_in_controls": True})
        with trainer_for(config) as trainer:
            return advance(trainer, 100)

    assert events("none") == events("grammar") == events("repeat") != []


def test_exploration_follows_its_schedule():
    overrides = {"epsilon_decay_steps": 300, "epsilon_final": 0.1, "greedy_every": 1000}
    with trainer_for(short_config(rounds=1, overrides=overrides)) as trainer:
        used, next_turn = [], trainer.player.next_turn
        trainer.player.next_turn = lambda state, how: used.append(how) or next_turn(state, how)
        advance(trainer, 360)
    assert {how.epsilon for how in used[:30]} == {1}
    assert used[75] == (0, 0, False), "the last episode before a round has no exploration"
    assert {how.epsilon for how in used[100:110]} == {1}
    assert used[150] == (pytest.approx(0.55), 4, True)
    assert {how.epsilon for how in used[300:]} == {0.1}


def test_only_the_best_episodes_feed_the_grammar():
    episodes = [Episode([0, 1] * 20, 1.0), Episode([2, 3] * 20, 5.0)]
    macros = propose("grammar", episodes, best_episodes=1)
    assert {action for macro in macros for action in macro} == {2, 3}


def test_a_held_button_needs_the_fallback():
    episodes = [Episode([2] * 100, 0.0)]
    assert propose("grammar", episodes, mdl_fallback=False) == []
    assert sorted(map(len, propose("grammar", episodes))) == [2, 4, 8, 16]


def test_the_controls():
    episodes = [Episode([2] * 100, 0.0)]
    found, scrambled = propose("grammar", episodes), propose("random", episodes)
    assert list(map(len, scrambled)) == list(map(len, found))
    assert {action for macro in scrambled for action in macro} == {0, 1, 2, 3}
    held = propose("repeat", episodes, known=[(0, 0)], repeat_lengths=(2, 3))
    assert held == [(1, 1), (2, 2), (3, 3), (0, 0, 0), (1, 1, 1), (2, 2, 2), (3, 3, 3)]


@pytest.mark.parametrize("transfer", [True, False])
def test_transfer_keeps_what_was_learned(transfer):
    with trainer_for(short_config(transfer=transfer)) as trainer:
        advance(trainer, 100)
        before = get_weights(trainer.agent.network.torsos)["0.layer.weight"].copy()
        assert rounds_in(advance(trainer, 1))[0]["added"]
        after = get_weights(trainer.agent.network.torsos)["0.layer.weight"]
    assert np.array_equal(before, after) == transfer


@pytest.mark.parametrize(
    ("change", "source", "variant"),
    [
        ({"seed": 1}, "grammar", ""),
        ({"hindsight": False}, "grammar", "hindsight=False"),
        ({"balanced_replay": True}, "grammar", "balanced_replay=True"),
        ({"abandon_z": None}, "grammar", "abandon_z=None"),
        ({"transfer": False}, "grammar", "transfer=False"),
        ({"macros": "none"}, "none", ""),
        ({"macros": "repeat"}, "repeat", ""),
        ({"macros": "random"}, "random", ""),
        ({"macros": [(-1, 1)]}, "fixed", "fixed_macros="),
    ],
)
def test_each_variant_is_another_run_and_says_so(change, source, variant, unbroken, tmp_path):
    result = agrl.train(short_config(out=tmp_path, **change))
    assert outcome(tmp_path)["weights"] != outcome(unbroken)["weights"]
    assert result["macros"] == source
    added = set(result["variant"].split()) - set(outcome(unbroken)["result"]["variant"].split())
    assert " ".join(added).rstrip("0123456789abcdef" if source == "fixed" else "") == variant
    assert (result["n_macros"] == 0) == (source == "none")


def test_the_threshold_of_abandon_ship_is_a_flag():
    for z in (0.5, 2):
        with trainer_for(short_config(abandon_z=z)) as trainer:
            ship = trainer.agent.abandon_ship
        for regret in (0.0, 0.2) * 5:
            ship.record(regret)
        assert ship.threshold == pytest.approx(0.1 + 0.1 * z)


def test_the_same_seed_gives_the_same_run_and_global_state_is_left_alone(unbroken, tmp_path):
    torch.rand(3)
    generator, threads = torch.get_rng_state(), torch.get_num_threads()
    result = agrl.train(short_config(out=tmp_path))
    assert outcome(tmp_path) == outcome(unbroken)
    assert result == json.loads((tmp_path / "result.json").read_text())
    assert torch.equal(torch.get_rng_state(), generator)
    assert torch.get_num_threads() == threads


def test_evaluation_never_changes_training(unbroken, tmp_path):
    agrl.train(short_config(out=tmp_path, overrides={"eval_every": 23}))
    assert outcome(tmp_path)["weights"] == outcome(unbroken)["weights"]
    assert outcome(tmp_path)["result"]["scores"] == outcome(unbroken)["result"]["scores"]


def test_the_result_counts_moves(unbroken):
    result = outcome(unbroken)["result"]
    chosen = sum(move["chosen"] for move in result["moves"])
    attempted = sum(move["chosen"] * len(move["actions"]) for move in result["moves"])
    assert result["attempted_move_length"] == attempted / chosen
    assert result["executed_move_length"] == sum(move["steps"] for move in result["moves"]) / chosen
    assert result["score"] == pytest.approx(np.mean(result["scores"]))
    events = read_metrics(unbroken / "metrics.jsonl")
    assert [event["step"] for event in events if event["event"] == "evaluation"] == [150, 300, 360]


@pytest.mark.parametrize("name", SPACES)
def test_any_observation_space_trains_and_loads(name, tmp_path):
    overrides = {"steps": 60, "first_round": 40}
    agrl.train(short_config(f"rl.toys:{name}-v0", overrides, out=tmp_path))
    agent = agrl.load(tmp_path)
    assert agent.act(SPACES[name].sample()) in range(len(agent.action_set))


@pytest.mark.parametrize("name", ["ChannelsFirst", "ChannelsLast", "Grey"])
def test_the_papers_network_takes_other_images(name):
    with trainer_for(short_config(f"rl.toys:{name}-v0", preset="paper")) as trainer:
        assert any(event["event"] == "learning" for event in advance(trainer, 60))


@pytest.mark.parametrize("transfer", [True, False])
def test_a_borrowed_torso_stays_frozen(transfer, unbroken, tmp_path):
    agrl.train(short_config(agent="ddqn", seed=5, torso=unbroken, transfer=transfer, out=tmp_path))
    donor, trained = weights_of(unbroken), weights_of(tmp_path)
    for name in ("torsos.0.layer.weight", "torsos.0.layer.bias"):
        np.testing.assert_array_equal(trained[name], donor[name])


def test_a_torso_of_another_shape_is_refused(unbroken, tmp_path):
    with pytest.raises(ValueError, match="does not fit"):
        agrl.train(short_config("hanoi", torso=unbroken, out=tmp_path / "run"))
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("poison", "message"), [("observation", "loss is nan"), ("reward", "nan")])
def test_numbers_that_are_not_finite_stop_the_run(poison, message, tmp_path):
    with pytest.raises(RuntimeError, match=message):
        agrl.train(short_config(out=tmp_path, overrides={"env.poison": poison}))
    assert not (tmp_path / "result.json").exists()


@pytest.mark.parametrize("agent", ["sac", "ddqn"])
def test_hanoi_is_solved(agent, tmp_path):
    result = agrl.train(agrl.Config("hanoi", agent=agent, steps=10_000, out=tmp_path))
    assert result["score"] == 100
    assert result["n_macros"] > 0

    trained = agrl.load(tmp_path)
    macros = [move for move in trained.action_set if len(move) > 1]
    env = agrl.MacroActionWrapper(gym.make("agrl/Hanoi-v0"), macros)
    assert env.action_set == trained.action_set
    observation, _ = env.reset()
    solved = truncated = False
    while not (solved or truncated):
        observation, _, solved, truncated, _ = env.step(trained.act(observation))
    assert solved


def test_a_failed_final_evaluation_loses_no_training(unbroken, tmp_path, monkeypatch):
    def fail(*_):
        raise RuntimeError("no second instance")

    with monkeypatch.context() as patch:
        patch.setattr("agrl.runner._Run._finish", fail)
        with pytest.raises(RuntimeError, match="second instance"):
            agrl.train(short_config(out=tmp_path))
    saved = {name: array.tobytes() for name, array in weights_of(tmp_path).items()}
    assert saved == outcome(unbroken)["weights"]


@pytest.mark.parametrize(
    ("env", "overrides", "max_frames"),
    [("Freeway", {"env.max_num_frames_per_episode": 200}, 200), ("rl.toys:Binary-v0", {}, 20)],
)
def test_an_environments_own_time_limit_is_the_stated_cap(env, overrides, max_frames, tmp_path):
    result = agrl.train(short_config(env, overrides, steps=10, out=tmp_path))
    assert (result["max_frames"], result["capped_episodes"]) == (max_frames, 2)


def test_an_episode_that_a_round_cuts_off_is_used_only_if_others_are_few():
    for best_episodes, expected in [(1, [-10]), (2, [-1, -10])]:
        rounds = Rounds(resolve(short_config(overrides={"best_episodes": best_episodes})))
        for start, score in [(50, -10), (98, -1)]:
            rounds.start_episode(start, may_be_greedy=True)
            rounds.record(start + 1, 0, score)
            if score == -10:
                rounds.start_episode(60, may_be_greedy=False)
        assert [episode.score for episode in rounds.take_episodes(100)] == expected


def test_the_last_episode_before_a_round_waits_for_the_warm_up():
    rounds = Rounds(resolve(agrl.Config("Qbert", preset="paper", steps=4000)))
    (start,) = filter(rounds.needs_new_episode, range(4000))
    assert 800 <= start < 1200


@pytest.mark.parametrize(("name", "observation"), [("Discrete", 7), ("Binary", np.full(4, 0.5))])
def test_a_loaded_agent_refuses_what_it_would_misread(name, observation, tmp_path):
    agrl.train(short_config(f"rl.toys:{name}-v0", steps=10, out=tmp_path))
    with pytest.raises(ValueError, match="expected an observation"):
        agrl.load(tmp_path).act(observation)
