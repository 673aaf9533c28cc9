import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import AtariPreprocessing, FrameStackObservation
from rl.toys import SPACES, Noise, advance, short_config, trainer_for

import agrl
from agrl.envs import game as game_module
from agrl.envs.game import Game
from agrl.envs.making import canonical_name, make_env
from agrl.envs.observations import Encoder
from agrl.evaluation import evaluate
from agrl.settings import Settings


def solution(disks, source=0, target=2):
    if not disks:
        return []
    spare = 3 - source - target
    move = f"{source + 1}>{target + 1}"
    return [*solution(disks - 1, source, spare), move, *solution(disks - 1, spare, target)]


@pytest.mark.parametrize("disks", [1, 3, 6])
def test_hanoi_pays_100_for_the_last_move_of_a_solution(disks):
    env = gym.make("agrl/Hanoi-v0", disks=disks).unwrapped
    check_env(env)
    env.reset()
    steps = [env.step(env.get_action_meanings().index(move))[1:3] for move in solution(disks)]
    assert steps == [(0, False)] * (2**disks - 2) + [(100, True)]


def test_hanoi_has_the_papers_letters():
    env = gym.make("agrl/Hanoi-v0")
    env.reset()
    assert [env.step("abcdef".index(letter))[1] for letter in "bafbcdb"][-1] == 100


def test_hanoi_ignores_illegal_moves_until_its_time_limit():
    env = gym.make("agrl/Hanoi-v0", disks=2)
    env.reset()
    steps = [env.step(0) for _ in range(150)]  # only the first is legal
    assert {tuple(step[0]) for step in steps} == {(1, 0)}
    assert [step[3] for step in steps] == [False] * 149 + [True]


@pytest.mark.parametrize(
    ("typed", "name"),
    [("qbert", "Qbert"), ("UPNDOWN", "UpNDown"), ("up_n_down", "UpNDown"), ("Hanoi", "hanoi")],
)
def test_a_game_is_found_in_any_letter_case(typed, name):
    assert canonical_name(typed) == name


def test_screens_are_those_of_gymnasiums_wrappers():
    ours = make_env("Qbert", {}, Settings())
    base = gym.make("ALE/Qbert-v5", frameskip=1, repeat_action_probability=0.0)
    theirs = FrameStackObservation(AtariPreprocessing(base), 4)
    np.testing.assert_array_equal(ours.reset(seed=3)[0], theirs.reset(seed=3)[0])
    for action in np.random.default_rng(0).integers(6, size=150):
        mine, reference = ours.step(action), theirs.step(action)
        np.testing.assert_array_equal(mine[0], reference[0])
        assert mine[1:4] == reference[1:4]


def test_a_lost_life_is_terminal_for_learning_and_play_goes_on():
    env, rng = make_env("Qbert", {}, Settings()), np.random.default_rng(0)
    game = Game(env, Encoder.of(env, block=25), rng)
    game.reset()
    deaths = 0
    while not game.over:
        deaths += game.step(rng.integers(6)).terminal
    assert deaths == 4


def test_a_game_is_restored_across_episodes_and_seeds(monkeypatch):
    monkeypatch.setattr(game_module, "_TAPE_LENGTH", 100)
    short_games = {"max_episode_steps": 4 * 60, "repeat_action_probability": 0.25}
    envs = [make_env("Qbert", short_games, Settings()) for _ in range(2)]
    first, second = (Game(env, Encoder.of(env, 1), np.random.default_rng(0)) for env in envs)
    seeds = set()
    for step in range(330):
        if first.over:
            first.reset()
        first.step(step % 6)
        if step % 110 == 100:
            seeds.add(first.snapshot()["seed"])
            assert second.restore(first.snapshot())
            np.testing.assert_array_equal(second.state, first.state)
    assert len(seeds) > 2


def test_both_channel_orders_give_the_same_state():
    image = SPACES["ChannelsLast"].sample()
    first, last = (Encoder.of(gym.make(f"Channels{end}-v0"), 25) for end in ("First", "Last"))
    np.testing.assert_array_equal(first.state(image.transpose(2, 0, 1)), image)
    np.testing.assert_array_equal(last.state(image), image)
    with pytest.raises(ValueError, match=r"shape \(3, 40, 60\)"):
        first.state(image)


def test_replay_gives_back_the_states_that_the_agent_saw():
    with trainer_for(short_config("Qbert", macros="none")) as trainer:
        seen = []
        for _ in range(25):
            advance(trainer, 1)
            seen.append(trainer.game.state)
    np.testing.assert_array_equal(trainer.replay.steps.states(np.arange(1, 26)), seen)


def test_atari_ram():
    with trainer_for(short_config("Qbert", {"env.obs_type": "ram"})) as trainer:
        assert any(event["event"] == "learning" for event in advance(trainer, 60))
    assert trainer.game.state.shape == (128,)


@pytest.mark.parametrize(("action", "capped"), [(0, 2), (1, 0)], ids=["NOOP", "FIRE"])
def test_breakout_scores_whole_games_and_never_hangs(action, capped):
    overrides = {"eval_epsilon": 0, "eval_max_steps": 400}
    with trainer_for(agrl.Config("Breakout", overrides=overrides)) as trainer:
        agent = trainer.agent
    agent.learner.choose = lambda outputs, rng: action
    lives = []
    scores = evaluate(
        agent, 2, watch=lambda game, turn: lives.append(game.env.unwrapped.ale.lives())
    )
    assert len(scores["scores"]) == 2
    assert (scores["capped_episodes"], scores["max_frames"]) == (capped, 1600)
    assert set(lives) == ({5} if capped else {5, 4, 3, 2, 1, 0})


def test_pixels_are_scaled_inside_a_dict_and_other_parts_are_not():
    pixels, speed = gym.spaces.Box(0, 255, (16, 16), np.uint8), gym.spaces.Box(0, 255, (1,))
    space = gym.spaces.Dict([("view", gym.spaces.Tuple([pixels])), ("speed", speed)])
    encoder = Encoder.of(Noise(space), block=25)
    state = encoder.state({"speed": np.array([51.0]), "view": (np.full((16, 16), 51, np.uint8),)})
    assert (state * encoder.scale).tolist() == pytest.approx([0.2] * 256 + [51])
