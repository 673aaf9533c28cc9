"""The preset for tasks that pay only on success."""

import json
from itertools import combinations

import gymnasium as gym
import numpy as np
import pytest
import torch
from chance_tasks import Gamble, Tightrope
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from rl.toys import Stop, advance, outcome, settings_with, short_config, stop_after, trainer_for

import agrl
from agrl.agent import counts as counting
from agrl.agent import successes
from agrl.agent.counts import Tries
from agrl.agent.exploration import Exploration
from agrl.agent.learner import Batch
from agrl.agent.successes import shortest_path
from agrl.macros import sources
from agrl.runs.folder import RunFolder
from agrl.runs.planning import resolve
from agrl.runs.reopening import Given, saved_run

CODE = (3, 1, 4)
SMALL = {"hidden_units": 32, "eval_every": 0}


class Lock(gym.Env):
    """Each bolt opens to the same three of six keys, and a wrong one starts that bolt again."""

    action_space = spaces.Discrete(6)

    def __init__(self, bolts=1, steps=30):
        self.observation_space = spaces.Discrete(3 * bolts + 1)
        self.end, self.steps = 3 * bolts, steps

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.time = 0
        return 0, {}

    def step(self, action):
        self.time += 1
        self.place += 1 if action == CODE[self.place % 3] else -(self.place % 3)
        is_open = self.place == self.end
        return self.place, float(is_open), is_open, self.time == self.steps, {}


def config(env, out=None, steps=1_500, **more):
    fields = {key: more.pop(key) for key in ("agent", "macros", "demos") if key in more}
    return agrl.Config(
        env,
        preset="sparse",
        steps=steps,
        eval_episodes=3,
        out=out,
        overrides=SMALL | more,
        **fields,
    )


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher") / "run"
    agrl.train(config(Lock, folder, steps=1_000))
    return folder


@pytest.mark.parametrize(
    ("env", "preset"),
    [("MiniGrid-Empty-5x5-v0", "sparse"), ("BabyAI-GoToLocal-v0", "sparse"), ("hanoi", "fast")],
)
def test_it_is_the_default_on_minigrid_alone(env, preset):
    assert resolve(agrl.Config(env)).preset == preset
    assert resolve(agrl.Config(env, preset="fast")).preset == "fast"


@pytest.mark.parametrize(("steps", "interval"), [(1_000, 4), (20_000, 10), (10**6, 16)])
def test_a_short_run_still_gets_its_updates(steps, interval):
    settings = resolve(config(Lock, steps=steps)).settings
    assert (settings.learning.update_every, settings.replay.batch_size) == (interval, 8 * interval)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5).map(lambda n: n == 0)), max_size=9))
def test_a_success_is_cut_to_the_shortest_path_that_misses_no_pay(steps):
    states, is_paid = [state for state, _ in steps], [paid for _, paid in steps]
    led_to = [*states[1:], "end"]

    def is_path(kept):
        ends = [*states[:1], *(led_to[i] for i in kept)]
        is_joined = ends == [*(states[i] for i in kept), "end"]
        return is_joined and sum(is_paid[i] for i in kept) == sum(is_paid)

    path = shortest_path(states, is_paid)
    assert path == sorted(set(path))
    assert is_path(path) or not steps
    assert not any(any(map(is_path, combinations(range(len(steps)), n))) for n in range(len(path)))


def test_a_run_hands_on_its_successes_without_their_detours(teacher):
    assert resolve(agrl.Config(Lock, demos=teacher)).demos == (CODE,) * 50
    assert json.loads((teacher / "successes.json").read_text())["returns"] == [1.0] * 50


@pytest.mark.parametrize(("env", "has_successes"), [(Lock, True), ("CartPole-v1", False)])
def test_any_preset_keeps_successes_and_a_fall_is_none(env, has_successes, tmp_path):
    agrl.train(short_config(env, {"steps": 600, "warmup_steps": 600}, out=tmp_path))
    assert (tmp_path / "successes.json").exists() == has_successes


@pytest.mark.parametrize(("agent", "taught"), [("sac", True), ("ddqn", True), ("sac", False)])
def test_a_small_task_teaches_one_that_is_out_of_reach_without_it(agent, taught, teacher, tmp_path):
    harder = {
        "env.bolts": 12,
        "env.steps": 100,
        "agent": agent,
        "demos": teacher if taught else None,
    }
    assert agrl.train(config(Lock, tmp_path, **harder))["score"] == taught


def greedy_score(env, values, **settings):
    """Of one episode, by an agent that gives its actions these values in every state."""
    with trainer_for(config(env, dueling=False, agent="ddqn", **settings)) as trainer:
        head = trainer.agent.network.heads["q"].moves
        head.weight.data[:], head.bias.data[:] = 0, torch.tensor(values)
        trainer.episode.reset()
        while not trainer.episode.over:
            trainer.policy.play_step(trainer.episode, Exploration())
        return trainer.episode.score


@pytest.mark.parametrize(("penalty", "score"), [(0.02, 1), (0, 0)])
def test_counts_get_a_greedy_policy_out_of_its_loops(penalty, score):
    values = [0.03, 0, 0.02, 0.01, 0, 0]
    assert greedy_score(Lock, values, repeat_penalty=penalty, **{"env.steps": 500}) == score


def test_a_right_action_is_not_shunned_where_a_state_recurs_by_chance(tmp_path):
    assert agrl.train(config(Tightrope, tmp_path, steps=2_000))["scores"] == [40] * 3
    policy = agrl.load(tmp_path).policy()
    assert [policy(2) for _ in range(100)] == [2] * 100


class Wait(Lock):
    """Key 0 changes nothing that shows, and opens the lock at its 20th turn. Any other is fatal."""

    action_space = spaces.Discrete(2)

    def step(self, action):
        self.time += 1
        is_open = action == 0 and self.time == 20
        return 0, float(is_open), is_open or action != 0, False, {}


def test_a_count_never_turns_the_agent_to_a_far_worse_move():
    assert greedy_score(Wait, [0.6, 0]) == 1


def test_lucky_successes_do_not_lure_the_agent_into_a_bad_gamble(tmp_path):
    assert agrl.train(config(Gamble, tmp_path, steps=4_000))["scores"] == [0.5] * 3


def test_imitated_steps_have_the_return_of_the_shortened_path_as_a_floor():
    with trainer_for(config(Lock, warmup_steps=1_500, scale_rewards=False)) as trainer:
        advance(trainer, 600)
    batch = trainer.replay.sample()
    places = batch.observation[batch.is_imitated].argmax(axis=1)
    assert len(places) == 8
    assert batch.action[batch.is_imitated].tolist() == [CODE[place] for place in places]
    assert batch.floor[batch.is_imitated] == pytest.approx(0.97 ** (2 - places))
    assert (batch.floor[~batch.is_imitated] == -np.inf).all()


class Tipping(Lock):
    """The first right key pays a little too, so a return can exceed the prize."""

    def step(self, action):
        place, reward, is_open, is_late, _ = super().step(action)
        return place, reward + 0.5 * (place == 1), is_open, is_late, {"is_success": is_open}


@pytest.mark.parametrize(
    ("env", "enough", "worth"), [(Lock, 2, 1), (Lock, 400, 9), (Tipping, 2, 9)]
)
def test_no_state_is_worth_more_than_the_only_prize_once_imitation_fades(
    env, enough, worth, monkeypatch
):
    monkeypatch.setattr(successes, "_ENOUGH", enough)
    with trainer_for(config(env, warmup_steps=1_500, scale_rewards=False)) as trainer:
        advance(trainer, 600)
    rows = trainer.replay.sample()._replace(floor=None)
    batch = Batch(*(None if each is None else torch.from_numpy(each) for each in rows))
    targets = batch.targets(torch.full((32,), 9.0))
    assert targets.numpy() == pytest.approx(rows.reward + rows.discount * worth)


def test_an_episodes_first_visit_earns_a_bonus_that_shrinks_with_the_episodes():
    """Each episode is one step, so it sees place 1 only by its first key."""
    with trainer_for(config(Lock, warmup_steps=1_500, **{"env.steps": 1})) as trainer:
        advance(trainer, 200)
    replay = trainer.replay
    n_visits = np.count_nonzero(replay.steps.read("primitive", np.arange(400)) == CODE[0])
    batch = replay.sample()
    assert (batch.action == CODE[0]).any()
    assert batch.reward == pytest.approx((batch.action == CODE[0]) * 0.02 / n_visits**0.5)


def test_an_episode_without_end_keeps_a_bounded_count(monkeypatch):
    monkeypatch.setattr(counting, "_MOST_STATES", 50)
    counts = Tries(2, None)
    for state in np.arange(1_000):
        counts.arrive(state)
        counts.latest.append(0)
    assert 0 < len(counts.state_dict()["states"]) <= 50


@pytest.mark.parametrize("taught", [False, True])
def test_a_run_resumes_exactly_in_a_ring_that_wraps(taught, teacher, tmp_path):
    def run(name, callback=None):
        settings = {"replay_size": 120, "log_every": 7, "env.bolts": 1 + taught, "warmup_steps": 20}
        settings["epsilon_decay_steps"] = 1_000
        demos = teacher if taught else None
        agrl.train(config(Lock, tmp_path / name, 500, demos=demos, **settings), callback=callback)

    run("unbroken")
    with pytest.raises(Stop):
        run("stopped", stop_after(150))
    with pytest.raises(Stop):
        agrl.resume(tmp_path / "stopped", env=Lock, callback=stop_after(330))
    agrl.resume(tmp_path / "stopped", env=Lock)
    assert outcome(tmp_path / "stopped") == outcome(tmp_path / "unbroken")
    kept = [(tmp_path / name / "successes.json").read_text() for name in ("stopped", "unbroken")]
    assert kept[0] == kept[1]


def test_the_chain_control_mixes_its_orders_by_witten_bell(monkeypatch):
    monkeypatch.setattr(sources, "SOURCES", {})  # importing the control adds it there
    from controls import MarkovChain

    predict = MarkovChain(settings_with(context_length=1).mining).predictor(
        [[5, 6, 5, 6]], range(5, 8)
    )
    alone = (np.array([2, 2, 0]) + 2 / 3) / 6
    assert predict([]) == pytest.approx(0.9 * alone + 0.1 / 3)
    assert predict([1, 0]) == pytest.approx(0.9 * (np.array([0, 2, 0]) + alone) / 3 + 0.1 / 3)


class NoisyLock(Lock):
    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Box(-1, 4, (1,))

    def reset(self, **options):
        return self.blurred(super().reset(**options)[0]), {}

    def step(self, action):
        place, *rest = super().step(action)
        return self.blurred(place), *rest

    def blurred(self, place):
        return np.float32([place + self.np_random.uniform(-0.01, 0.01)])


@pytest.mark.parametrize(("env", "is_paid"), [(Lock, True), (NoisyLock, False)])
def test_states_that_never_recur_earn_no_bonus_for_loitering(env, is_paid):
    with trainer_for(config(env, warmup_steps=1_500, imitation_share=0)) as trainer:
        advance(trainer, 200)
    rewards = np.concatenate([trainer.replay.sample().reward for _ in range(10)])
    assert ((rewards > 0) & (rewards < 0.5)).any() == is_paid


@pytest.mark.parametrize(("env", "warnings"), [("CartPole-v1", 1), (Lock, 0)])
def test_it_warns_only_where_nothing_counts_as_a_success(env, warnings, teacher, tmp_path, caplog):
    agrl.train(config(env, tmp_path, 300, demos=None if warnings else teacher))
    assert ["was a success" in message for message in caplog.messages] == [True] * warnings


def test_random_macros_are_tried_as_often_as_the_grammars():
    def weights(macros):
        with trainer_for(
            config(Lock, macros=macros, first_round=900, warmup_steps=1_500)
        ) as trainer:
            advance(trainer, 901)
        return trainer.exploration.at(0).weights.tolist()

    assert weights("random") == weights("grammar")
    assert max(weights("random")[6:]) > 1


def test_a_new_run_takes_the_width_of_an_earlier_one_and_not_its_signs_of_chance(tmp_path):
    agrl.train(config(Tightrope, tmp_path, 300))
    assert saved_run(RunFolder(tmp_path), Given(Tightrope))[1].chance.is_shown
    with trainer_for(agrl.Config(Tightrope, preset="sparse", init=tmp_path)) as trainer:
        assert trainer.agent.chance.repeats == 0


def test_discover_reads_whole_episodes_where_demonstrations_are_shortened(tmp_path):
    agrl.train(short_config(Lock, {"steps": 600, "warmup_steps": 600}, out=tmp_path))
    assert set(resolve(agrl.Config(Lock, demos=tmp_path)).demos) == {CODE}
    rounds = sorted(tmp_path.glob("rounds/*/episodes.json"))
    episodes = [each for path in rounds for each in json.loads(path.read_text())["episodes"]]
    assert agrl.discover(tmp_path, mdl=False) == agrl.discover(episodes, mdl=False) != []


def test_a_run_of_a_lambda_is_told_to_resume_from_python(tmp_path, caplog):
    with pytest.raises(Stop):
        agrl.train(config(lambda: Lock(), tmp_path), callback=stop_after(1))
    assert f"agrl.resume({str(tmp_path)!r}, env=...)" in caplog.text
