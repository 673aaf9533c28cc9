import json
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
import torch
from rl.toys import (
    SPACES,
    Walk,
    advance,
    events_of,
    outcome,
    settings_with,
    short_config,
    trainer_for,
    weights_of,
)

import agrl
import grammar
from agrl.agent.evaluation import _Usage
from agrl.agent.network import get_weights
from agrl.agent.policy import PlayedStep
from agrl.agent.rounds import GreedyEpisodes, ScoredEpisode
from agrl.envs.actions import ActionSet
from agrl.macros.sources import SOURCES
from agrl.runs.metrics import read_metrics


def propose(source, episodes, known=(), **settings):
    action_set, rng = ActionSet(range(4), known), np.random.default_rng(0)
    return (
        SOURCES[source](settings_with(**settings).mining).propose(episodes, action_set, rng).macros
    )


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
        rounds, seen = [], []
        for _ in range(360):
            rounds += advance(trainer, 1)
            assert list(trainer.agent.action_set)[: len(seen)] == seen
            seen = list(trainer.agent.action_set)
    assert [held.step for held in rounds] == [100, 152, 204, 256, 308]
    assert all(held.episodes and len(held.proposal.macros) <= 2 for held in rounds)
    assert len(set(seen)) == len(seen) == 3 + sum(len(held.proposal.macros) for held in rounds) > 5


def test_a_round_that_finds_nothing_says_so_and_tries_again(caplog, tmp_path):
    rounds = events_of(short_config(rounds=1, overrides={"k": 1000}, out=tmp_path), "round")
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
        rounds, greedy_steps = [], []
        with trainer_for(config) as trainer:
            for step in range(360):
                rounds += advance(trainer, 1)
                greedy_steps += [step] * trainer.greedy_episodes.is_recording
        assert len(rounds) == n_rounds
        return greedy_steps

    assert 100 < max(play(True)) < 200  # the second round is at step 200
    assert max(play(False), default=-1) < 100 * n_rounds
    assert not caplog.records


def test_with_the_same_greedy_episodes_the_arms_are_one_run_until_the_first_round():
    def losses(macros):
        config = short_config(macros=macros, overrides={"greedy_in_controls": True})
        with trainer_for(config) as trainer:
            advance(trainer, 100)
        return trainer.take_metrics()

    assert losses("none") == losses("grammar") == losses("repeat") != {}


def test_exploration_follows_its_schedule():
    overrides = {"epsilon_decay_steps": 300, "epsilon_final": 0.1, "greedy_every": 1000}
    overrides |= {"epsilon_of": "moves", "exploration_bonus": 4}
    with trainer_for(short_config(rounds=1, overrides=overrides)) as trainer:
        used, next_step = [], trainer.policy.next_step
        trainer.policy.next_step = lambda *given: used.append(given[2]) or next_step(*given)
        advance(trainer, 360)
    assert {how.epsilon for how in used[:30]} == {1}
    assert used[75][:3] == (0, 0, False), "the last episode before a round has no exploration"
    assert {how.epsilon for how in used[100:110]} == {1}
    assert used[150][:3] == (pytest.approx(0.55), 4, True)
    assert {how.epsilon for how in used[300:]} == {0.1}


def test_only_the_best_episodes_feed_the_grammar():
    episodes = [ScoredEpisode([-1, 0] * 20, 1.0), ScoredEpisode([1, 1] * 20, 5.0)]
    with trainer_for(short_config(overrides={"best_episodes": 1})) as trainer:
        trainer.greedy_episodes.take = lambda step: episodes
        macros = trainer.identify_action_grammar().proposal.macros
    assert {action for macro in macros for action in macro} == {1}


def test_a_run_keeps_each_rounds_episodes_and_grammar_and_a_page(tmp_path):
    rounds = events_of(short_config("hanoi", {"eval_max_steps": 5}, out=tmp_path), "round")
    macros = iter(agrl.load_macros(tmp_path / "macros.json"))
    assert len(rounds) == 2
    for event in rounds:
        folder = tmp_path / "rounds" / str(event["round"])
        kept, mined = (
            json.loads((folder / "episodes.json").read_text()),
            grammar.load(folder / "grammar.json"),
        )
        assert kept["returns"] == event["greedy_scores"]
        inputs = [list(mined.expand(index)) for index in range(len(mined.starts))]
        assert all(episode in kept["episodes"] for episode in inputs)
        assert sum(map(len, inputs)) == event["mined_steps"] > 0
        rules = [tuple(rule.expand()) for rule in mined.rules]
        assert all(next(macros) in rules for _ in event["added"])
    assert kept["buttons"][inputs[0][0]] in (tmp_path / "macros.html").read_text()


def test_a_round_says_what_it_mined(tmp_path, caplog):
    config = short_config("hanoi", {"env.disks": 6, "eval_max_steps": 5}, out=tmp_path)
    assert events_of(config, "round")[0]["mined_scores"] == [0]
    assert "mined 1 episode of 25 steps in all, which scored nothing" in caplog.text


def test_a_held_button_needs_the_fallback():
    episodes = [[2] * 100]
    assert agrl.discover(episodes) == []
    assert sorted(map(len, propose("grammar", episodes))) == [2, 4, 8, 16]


def test_a_rule_that_holds_one_button_is_widened_to_all():
    episodes = [[2] * 5] * 9 + [[0, 1]] * 20 + [[3, 0]] * 3 + [[1] * 3] * 5
    twos = [(action,) * 2 for action in range(4)]
    fours = [(action,) * 4 for action in range(4)]

    def mined(known=(), **settings):
        settings |= {"method": "smallest", "mdl": False, "repeat_lengths": [2]}
        return propose("grammar", episodes, known, **settings)

    assert set(mined()) == {(2,) * 5, (0, 1), (3, 0), (1,) * 3}
    assert mined(widen_holds=True) == [*twos, *fours, (0, 1), (3, 0)]
    assert mined(widen_holds=True, max_macros=1) == [*twos, *fours, (0, 1)]
    assert mined(widen_holds=True, known=twos) == [*fours, (0, 1), (3, 0)]


@pytest.mark.parametrize(("longest", "lengths"), [(None, [3, 12]), (8, [3])])
def test_widened_holds_need_no_rule_and_bring_no_chance_repeats(longest, lengths):
    noise = np.random.default_rng(0).integers(4, size=(3, 60)).tolist()
    settings = {"repeat_lengths": [3, 12], "max_macro_length": longest}
    assert propose("grammar", noise, (), **settings)
    holds = [(action,) * length for length in lengths for action in range(4)]
    assert propose("grammar", noise, (), widen_holds=True, **settings) == holds


def test_the_controls():
    episodes = [[2] * 100]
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
        assert trainer.advance().proposal.macros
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


def share_of_macro_rows(**ablation):
    """Play is random, and takes no macro. One step in 9 then begins a match of the macro."""
    settings = {"warmup_steps": 360, "exploration_bonus": 0, "rounds": 0, "batch_size": 120}
    with trainer_for(short_config(overrides=settings, macros=[(1, 0)], **ablation)) as trainer:
        advance(trainer, 150)
    return np.mean([trainer.replay.sample().action == 3 for _ in range(20)])


def test_hindsight_gives_rows_to_a_macro_that_was_never_chosen():
    assert share_of_macro_rows(hindsight=False) == 0
    assert share_of_macro_rows(hindsight=True) == pytest.approx(1 / 10, abs=0.05)


def test_balanced_replay_gives_each_move_an_equal_share():
    assert share_of_macro_rows(balanced_replay=True) == 1 / 4
    assert share_of_macro_rows(balanced_replay=False) < 0.15


@pytest.mark.parametrize("z", [None, 0])
def test_only_abandon_ship_leaves_a_macro(z):
    config = short_config(abandon_z=z, macros=[(1, -1), (0, 1), (-1, 1)])
    with trainer_for(config) as trainer:
        steps, next_step = [], trainer.policy.next_step
        trainer.policy.next_step = lambda *given: steps.append(next_step(*given)) or steps[-1]
        advance(trainer, 360)
    assert any(step.offset for step in steps)
    assert any(step.abandoned is not None for step in steps) == (z is not None)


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


def test_only_macros_of_several_actions_count_as_mixed():
    with trainer_for(short_config()) as trainer:
        trainer.transfer([(1, 1), (0, 1)])
        usage = _Usage(trainer.agent)
    for move, offset in [(0, 0), (3, 0), (3, 1), (4, 0), (4, 1), (4, 0), (1, 0), (2, 0)]:
        usage.count(PlayedStep(primitive=0, move=move, offset=offset, abandoned=None))
    assert usage.summary()["mixed_macro_share"] == 3 / 8


@pytest.mark.parametrize("name", SPACES)
def test_any_observation_space_learns_and_loads(name, tmp_path):
    overrides = {"steps": 120, "gamma": 0, "update_every": 1, "learning_rate": 0.01}
    agrl.train(short_config(f"rl.toys:{name}-v0", overrides, macros="none", out=tmp_path))
    SPACES[name].seed(0)
    assert agrl.load(tmp_path).act(SPACES[name].sample()) == 1  # the action that pays


@pytest.mark.parametrize("name", ["ChannelsFirst", "ChannelsLast", "Grey"])
def test_the_papers_network_trains_its_convolutions_on_other_images(name):
    with trainer_for(short_config(f"rl.toys:{name}-v0", preset="paper")) as trainer:
        weight = trainer.agent.network.torsos[0].first.weight
        before = weight.detach().clone()
        advance(trainer, 60)
    assert not torch.equal(weight, before)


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


@pytest.mark.parametrize(("poison", "message"), [("observation", "holds NaN"), ("reward", "nan")])
def test_numbers_that_are_not_finite_stop_the_run(poison, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        agrl.train(short_config(out=tmp_path, overrides={"env.poison": poison}))
    assert not (tmp_path / "result.json").exists()


@pytest.mark.parametrize(("agent", "macros_pay"), [("sac", False), ("ddqn", True)])
def test_hanoi_is_solved_and_by_mined_macros_where_they_pay(agent, macros_pay, tmp_path):
    """By default a macro is worth just what its steps are. With one discount it is worth more."""
    settings = {"steps": 10_000, "discount_within_macros": not macros_pay}
    result = agrl.train(agrl.Config("hanoi", agent=agent, overrides=settings, out=tmp_path))
    assert result["score"] == 100
    assert result["n_macros"] > 0
    if macros_pay:
        assert result["executed_move_length"] > 1.5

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
        patch.setattr("agrl.runs.runner.Runner._finish", fail)
        with pytest.raises(RuntimeError, match="second instance"):
            agrl.train(short_config(out=tmp_path))
    saved = {name: array.tobytes() for name, array in weights_of(tmp_path).items()}
    assert saved == outcome(unbroken)["weights"]


@pytest.mark.parametrize(
    ("env", "overrides", "max_frames"),
    [
        ("Freeway", {"env.max_num_frames_per_episode": 200}, 200),
        ("rl.toys:Binary-v0", {}, 20),
        ("hanoi", {"env.disks": 9, "eval_max_steps": 8}, 8),
        ("hanoi", {"env.disks": 2, "eval_epsilon": 0}, None),
    ],
)
def test_an_environments_own_time_limit_is_the_stated_cap(env, overrides, max_frames, tmp_path):
    result = agrl.train(short_config(env, overrides, steps=10, out=tmp_path))
    assert (result["max_frames"], result["capped_episodes"]) == (max_frames, 2)


def test_an_episode_that_a_round_cuts_off_is_used_only_if_others_are_few():
    for best_episodes, expected in [(1, [-10]), (2, [-1, -10])]:
        greedy = GreedyEpisodes(max_steps=25, wanted=best_episodes, warmup_steps=0)
        for start, score in [(50, -10), (98, -1)]:
            greedy.stop(start)
            greedy.start()
            greedy.record(start + 1, 0, score)
        assert [episode.score for episode in greedy.take(100)] == expected


def test_the_last_episode_before_a_round_waits_for_the_warm_up():
    with trainer_for(agrl.Config("hanoi", preset="paper", steps=4000)) as trainer:
        (start,) = filter(trainer.rounds.needs_episode_now, range(4000))
    assert 800 <= start < 1200


@pytest.mark.parametrize(("name", "observation"), [("Discrete", 7), ("Binary", np.full(4, 0.5))])
def test_a_loaded_agent_refuses_what_it_would_misread(name, observation, tmp_path):
    agrl.train(short_config(f"rl.toys:{name}-v0", steps=10, out=tmp_path))
    with pytest.raises(ValueError, match="expected an observation"):
        agrl.load(tmp_path).act(observation)
