import json
import runpy
import sys
from collections import Counter
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from minari.data_collector import EpisodeBuffer
from rl.toys import Stop, events_of, outcome, short_command, short_config, stop_after, trainer_for

import agrl
import grammar
from agrl.cli import main
from agrl.errors import AgrlError
from agrl.macros.demonstrations import move_counts
from agrl.runs.planning import resolve

DEMOS = [[1, 1, -1, 0] * 20 + [1] * 3, [0] + [1, 1, -1, 0] * 10]
BUTTONS = ["NOOP", "FIRE", "UP", "RIGHT", "LEFT", "DOWN"]


@pytest.fixture
def file(tmp_path):
    def write(document):
        (tmp_path / "demos.json").write_text(json.dumps(document))
        return tmp_path / "demos.json"

    return write


def demos_for(env, demos, **overrides):
    return resolve(agrl.Config(env, demos=demos, overrides=overrides)).demos


def after_one_step(macros, **fields):
    with trainer_for(
        short_config(demos=DEMOS, macros=macros, overrides={"max_macro_length": 4}, **fields)
    ) as trainer:
        trainer.advance()
    return trainer.agent.action_set.macros, trainer.exploration.at(0).weights.tolist()


def test_macros_are_there_from_the_first_step_and_weigh_as_the_demonstrations_use_them():
    assert after_one_step("grammar") == ([(1, 1, -1, 0)], [1, 2, 4, 31])


def test_without_macros_only_how_often_each_action_is_used_counts():
    assert after_one_step("none") == ([], [31, 32, 64])


def test_random_macros_keep_the_weights_of_those_that_they_scramble():
    [macro], weights = after_one_step("random")
    assert (len(macro), weights) == (4, [1, 2, 4, 31])
    assert macro != (1, 1, -1, 0)


def test_held_buttons_are_there_from_the_first_step_too():
    macros, weights = after_one_step("repeat")
    assert (len(macros), weights[3 + macros.index((1, 1))]) == (12, 1 + 31)


def test_random_moves_follow_the_weights_among_those_allowed():
    with trainer_for(
        short_config(demos=[[-1] * 9 + [0] * 29 + [1] * 59], macros="none")
    ) as trainer:
        how = trainer.exploration.at(0)
    for mask, odds in [(None, [1, 3, 6]), (np.array([True, True, False]), [1, 3, 0])]:
        turns = (trainer.policy.next_step(trainer.episode.state, mask, how) for _ in range(4_000))
        counts = Counter(turn.move for turn in turns)
        shares = [counts[move] / 4_000 for move in range(3)]
        assert shares == pytest.approx(np.divide(odds, sum(odds)), abs=0.03)


@given(
    st.lists(st.integers(0, 1), max_size=12),
    st.sets(st.lists(st.integers(0, 1), min_size=2, max_size=4).map(tuple), max_size=4),
)
def test_an_episode_is_split_into_the_fewest_moves(episode, macros):
    moves = [(0,), (1,), *sorted(macros)]

    def fewest(rest):
        fitting = (move for move in moves if tuple(rest[: len(move)]) == move)
        return 1 + min(fewest(rest[len(move) :]) for move in fitting) if rest else 0

    counts = move_counts([episode], moves)
    assert counts.sum() == fewest(episode)
    assert counts @ [len(move) for move in moves] == len(episode)


@pytest.mark.parametrize(("rounds", "held"), [(2, [0, 1, 2]), (0, [0])])
def test_rounds_on_the_agents_own_play_come_on_top(rounds, held, tmp_path):
    events = events_of(short_config(demos=DEMOS, rounds=rounds, out=tmp_path), "round")
    assert [event["round"] for event in events] == held
    assert events[-1]["n_macros"] == sum(len(event["added"]) for event in events)
    assert list(grammar.load(tmp_path / "rounds/0/grammar.json").expand(1)) == DEMOS[1]


@pytest.mark.parametrize("macros", ["grammar", "random"])
def test_a_run_resumes_exactly_after_its_file_has_gone(macros, file, tmp_path):
    fields = {"macros": macros, "overrides": {"priority_exponent": 0.6, "return_floor": True}}
    agrl.train(short_config(demos=DEMOS, out=tmp_path / "whole", **fields))
    config = short_config(demos=file(DEMOS), out=tmp_path / "broken", **fields)
    with pytest.raises(Stop):
        agrl.train(config, callback=stop_after(170))
    config.demos.unlink()
    agrl.resume(tmp_path / "broken")
    assert outcome(tmp_path / "broken") == outcome(tmp_path / "whole")


def test_a_run_folder_is_demonstrations_on_the_command_line(unbroken, tmp_path):
    assert main(short_command(tmp_path, "--demos", str(unbroken), steps=1)) == 0
    assert (
        agrl.load_macros(tmp_path / "macros.json")
        == agrl.discover(unbroken, max_length=16, mdl=False)
        != []
    )


def test_other_demonstrations_make_another_run_and_another_path_does_not(file):
    variants = [
        resolve(short_config(demos=each)).variant for each in (DEMOS, file(DEMOS), DEMOS[:1])
    ]
    assert variants[0] == variants[1] != variants[2]


@pytest.mark.parametrize(
    ("recorded", "expected"),
    [(None, (2, 3, 4, 5)), (4, (2, 3, 4, 5)), (2, (2, 4)), (8, (2, 2, 3, 3, 4, 4, 5, 5))],
)
def test_frame_skips_are_converted(recorded, expected, file):
    demos = file({"frame_skip": recorded, "episodes": [[2, 3, 4, 5]]})
    assert demos_for("Qbert", demos) == (expected,)


def test_buttons_are_carried_to_another_game_by_name(file):
    assert demos_for("Freeway", file({"buttons": BUTTONS, "episodes": [[5, 2, "noop"]]})) == (
        (2, 1, 0),
    )


@pytest.mark.parametrize(
    ("env", "document", "message"),
    [
        ("Qbert", {"frame_skip": 3, "episodes": [[0]]}, "one must be a multiple"),
        ("Qbert", {"frame_skip": 10**9, "episodes": [[0]]}, "over 1,000 times this run's"),
        ("hanoi", {"frame_skip": 4, "episodes": [[0]]}, "does not state one"),
        ("hanoi", [[0, 1], [2, 3, 6]], "episode 2, step 3: there is no action 6"),
        ("hanoi", [[0, None]], "episode 1, step 2: None is not an action"),
        ("hanoi", [[], []], "no action in any episode"),
        (
            "Freeway",
            {"buttons": BUTTONS, "episodes": [[2, 1]]},
            "step 2: there is no button 'FIRE'",
        ),
    ],
)
def test_demonstrations_that_do_not_fit_are_refused_with_the_place(env, document, message, file):
    with pytest.raises(ValueError, match=f"demos.json: .*{message}"):
        demos_for(env, file(document))


def test_the_example_writes_solutions_that_have_macros(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", str(path := tmp_path / "new" / "demos.json")])
    runpy.run_path(Path(__file__).parents[2] / "docs/examples/babyai_demos.py", run_name="__main__")
    episodes = demos_for("MiniGrid-DoorKey-6x6-v0", path)
    pickup = 3
    assert [episode[-1] for episode in episodes] == [pickup] * 100
    assert len(agrl.discover(episodes)) >= 16


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    """The folder of a Minari dataset of Pong, played with these arguments."""

    def record(actions, **arguments):
        monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
        env, count = gym.make("ale_py:ALE/Pong-v5", obs_type="ram", **arguments), len(actions)
        episode = EpisodeBuffer(
            observations=np.zeros((count + 1, 128), np.uint8),
            actions=actions,
            rewards=[0.0] * count,
            terminations=[False] * count,
            truncations=[False] * count,
        )
        minari.create_dataset_from_buffers("pong-v0", [episode], env=env)
        return tmp_path / "pong-v0"

    return record


@pytest.mark.filterwarnings("ignore::UserWarning:minari")
@pytest.mark.parametrize(
    ("actions", "arguments"),
    [
        ([2, 3], {}),
        ([2] * 4 + [3] * 4, {"frameskip": 1}),
        ([3, 4], {"full_action_space": True}),  # RIGHT and LEFT
    ],
)
def test_a_minari_dataset_is_converted_to_the_runs_controls(actions, arguments, dataset):
    assert demos_for("Pong", dataset(actions, **arguments)) == ((2, 3),)


@pytest.mark.filterwarnings("ignore::UserWarning:minari")
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data_format": "arrow"}, r"pip install 'minari\[arrow\]'"),
        ({"minari_version": "99.0.0"}, r"Minari cannot read.*99\.0\.0"),
    ],
)
def test_a_minari_dataset_that_cannot_be_opened_names_the_cause(
    change, message, dataset, monkeypatch
):
    path = dataset([2, 3]) / "data" / "metadata.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.delitem(sys.modules, "minari.dataset._storages.arrow_storage", raising=False)
    with pytest.raises(AgrlError, match=message):
        demos_for("Pong", path.parents[1])
