import subprocess
import sys
from itertools import permutations

import ale_py
import cv2
import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import AtariPreprocessing, FrameStackObservation
from rl.toys import SPACES, Cue, Noise, advance, settings_with, short_config, trainer_for

import agrl
from agrl.envs import episode as episode_module
from agrl.envs.episode import Episode
from agrl.envs.making import canonical_name, make_env
from agrl.envs.observations import Encoder, choose_layout
from agrl.runs.assembly import Assembly
from agrl.runs.planning import resolve


def encoder_for(env):
    return Encoder(choose_layout(env, block=25, own_torso=False))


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
    ours = make_env("Qbert", {}, settings_with().atari)
    base = gym.make("ALE/Qbert-v5", frameskip=1, repeat_action_probability=0.0)
    theirs = FrameStackObservation(AtariPreprocessing(base), 4)
    np.testing.assert_array_equal(ours.reset(seed=3)[0], theirs.reset(seed=3)[0])
    for action in np.random.default_rng(0).integers(6, size=150):
        mine, reference = ours.step(action), theirs.step(action)
        np.testing.assert_array_equal(mine[0], reference[0])
        assert mine[1:4] == reference[1:4]


def test_a_lost_life_is_terminal_for_learning_and_play_goes_on():
    env, rng = make_env("Qbert", {}, settings_with().atari), np.random.default_rng(0)
    game = Episode(env, encoder_for(env), rng)
    game.reset()
    deaths = 0
    while not game.over:
        deaths += game.step(rng.integers(6)).terminal
    assert deaths == 4


def test_a_game_is_restored_across_episodes_and_seeds(monkeypatch):
    monkeypatch.setattr(episode_module, "_STEPS_PER_SLOW_SEED", 100)
    short_games = {"max_episode_steps": 4 * 60, "repeat_action_probability": 0.25}
    envs = [make_env("Qbert", short_games, settings_with().atari) for _ in range(2)]
    first, second = (Episode(env, encoder_for(env), np.random.default_rng(0)) for env in envs)
    seeds = set()
    for step in range(330):
        if first.over:
            first.reset()
        first.step(step % 6)
        if step % 110 == 100:
            seeds.add(first.state_dict()["seed"])
            assert second.load_state_dict(first.state_dict())
            np.testing.assert_array_equal(second.state, first.state)
    assert len(seeds) > 2


def test_both_channel_orders_give_the_same_state():
    image = SPACES["ChannelsLast"].sample()
    first, last = (encoder_for(gym.make(f"Channels{end}-v0")) for end in ("First", "Last"))
    np.testing.assert_array_equal(first.state(image.transpose(2, 0, 1)), image)
    np.testing.assert_array_equal(last.state(image), image)
    with pytest.raises(ValueError, match=r"shape \(3, 40, 60\)"):
        first.state(image)


def test_replay_gives_back_the_states_that_the_agent_saw():
    with trainer_for(short_config("Qbert", macros="none")) as trainer:
        seen = []
        for _ in range(25):
            advance(trainer, 1)
            seen.append(trainer.episode.state)
    np.testing.assert_array_equal(trainer.replay.steps.states(np.arange(1, 26)), seen)


def test_atari_ram():
    with trainer_for(short_config("Qbert", {"env.obs_type": "ram"})) as trainer:
        advance(trainer, 60)
        np.testing.assert_array_equal(
            trainer.episode.state, trainer.episode.env.unwrapped.ale.getRAM()
        )
    assert trainer.agent.encoder.scale == 1 / 255


@pytest.mark.parametrize(("action", "capped"), [(0, 2), (1, 0)], ids=["NOOP", "FIRE"])
def test_breakout_scores_whole_games_and_never_hangs(action, capped):
    overrides = {"eval_epsilon": 0, "eval_max_steps": 400}
    config = agrl.Config("Breakout", overrides=overrides)
    with trainer_for(config) as trainer:
        agent = trainer.agent
    agent.learner.preferences = lambda outputs, rng: np.arange(4) == action
    lives = []
    scores = Assembly(resolve(config)).evaluate(
        agent, 2, watch=lambda game, turn: lives.append(game.env.unwrapped.ale.lives())
    )
    assert len(scores["scores"]) == 2
    assert (scores["capped_episodes"], scores["max_frames"]) == (capped, 1600)
    assert set(lives) == ({5} if capped else {5, 4, 3, 2, 1, 0})


def test_pixels_are_scaled_inside_a_dict_and_other_parts_are_not():
    pixels, speed = gym.spaces.Box(0, 255, (16, 16), np.uint8), gym.spaces.Box(0, 255, (1,))
    space = gym.spaces.Dict([("view", gym.spaces.Tuple([pixels])), ("speed", speed)])
    encoder = encoder_for(Noise(space))
    state = encoder.state({"speed": np.array([51.0]), "view": (np.full((16, 16), 51, np.uint8),)})
    assert (state * encoder.scale).tolist() == pytest.approx([0.2] * 256 + [51])


@pytest.mark.parametrize("shape", [(20, 20, 26), (26, 20, 20), (3, 20, 20)])
def test_the_two_equal_sides_are_the_image(shape):
    encoder = encoder_for(Noise(gym.spaces.Box(0, 1, shape)))
    assert encoder.state_shape == (20, 20, sum(shape) - 40)


def test_backgammon_starts_with_true_no_ops():
    env = make_env("Backgammon", {"obs_type": "ram"}, settings_with().atari)
    memory, info = env.reset(seed=1)
    bare = gym.make("ALE/Backgammon-v5", frameskip=1, repeat_action_probability=0).unwrapped
    assert bare.get_action_meanings()[0] == "FIRE"

    def after(action):
        start = bare.reset(seed=1)[1]["episode_frame_number"]
        for _ in range(info["episode_frame_number"] - start):
            bare.ale.act(action)
        return bare.ale.getRAM().tolist()

    assert after(ale_py.Action.FIRE) != memory.tolist() == after(ale_py.Action.NOOP)


def test_every_byte_of_a_category_grid_has_a_code_of_its_own():
    encoder = encoder_for(Cue())
    states = {encoder.state(np.full((3, 3, 2), byte, np.uint8)).tobytes() for byte in range(256)}
    assert len(states) == 256


@pytest.mark.parametrize(
    ("shape", "high", "state_shape", "scale"),
    [
        ((19, 19, 3), 255, (19, 19, 3), 1 / 255),
        ((19, 19, 3), 10, (19, 19, 3), 1 / 10),
        ((8, 8, 3), 255, (192 * 17,), 1 / 255),
        ((8, 8, 3), 10, (192 * 20,), 1),
        ((147,), 10, (147 * 20,), 1),
        ((147,), 255, (147,), 1 / 255),
        ((3,), 10, (3,), 1 / 10),
    ],
)
def test_bytes_are_read_by_their_declared_bounds_and_no_frame(shape, high, state_shape, scale):
    env = Noise(gym.spaces.Box(0, high, shape, np.uint8))
    env.reset = lambda seed: (np.full(shape, 9, np.uint8), {})
    encoder = encoder_for(env)
    assert (encoder.state_shape, encoder.scale) == (state_shape, scale)


@pytest.mark.parametrize("shape", [(40, 30, 3, 3), (40, 30, 4, 1), (4, 40, 30, 3), (4, 3, 40, 30)])
def test_stacked_frames_are_an_image_wherever_the_stack_is(shape):
    state_shape = encoder_for(Noise(gym.spaces.Box(0, 1, shape))).state_shape
    assert state_shape == (40, 30, np.prod(shape) // 1200)


def test_a_square_is_the_image_though_the_stack_is_deeper():
    assert encoder_for(Noise(gym.spaces.Box(0, 1, (32, 20, 20, 3)))).state_shape == (20, 20, 96)


def test_a_small_grid_of_any_bytes_keeps_both_amounts_and_categories():
    encoder = encoder_for(Noise(gym.spaces.Box(0, 255, (1, 2), np.uint8)))
    dim, bright = encoder.scale * encoder.state(np.array([[3, 204]], np.uint8)).reshape(2, -1)
    assert dim == pytest.approx([3 / 255, *np.eye(16)[3]])
    assert bright == pytest.approx([0.8] + [0] * 16)


def test_missions_that_differ_only_in_order_have_different_features():
    env = make_env("BabyAI-OpenTwoDoors-v0", {}, settings_with().atari)
    encoder, observation = encoder_for(env), env.reset(seed=0)[0]
    mission = "open the {} door after you open the {} door"
    pairs = permutations(["red", "green", "blue", "purple", "yellow", "grey"], 2)
    states = [encoder.state(observation | {"mission": mission.format(*pair)}) for pair in pairs]
    assert len({state.tobytes() for state in states}) == 30


@pytest.mark.parametrize("name", ["Discrete", "Nested", "Binary"])
def test_parts_are_in_the_order_of_gymnasiums_flatten(name):
    space = SPACES[name]
    observation = space.sample()
    state = encoder_for(Noise(space)).state(observation)
    np.testing.assert_array_equal(state, gym.spaces.flatten(space, observation))


def test_adapters_load_only_when_they_are_asked_for(tmp_path):
    script = f"""
import sys, agrl
agrl.train(agrl.Config("CartPole-v1", steps=5, eval_episodes=1, out={str(tmp_path)!r}))
print(sorted({{"ale_py", "cv2", "minigrid"}} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_without_max_pooling_a_screen_is_the_last_frame():
    pooled, plain = (
        make_env("Frostbite", {}, settings_with(max_pool=on).atari) for on in (True, False)
    )
    for env in (pooled, plain):
        env.reset(seed=0)
    screens = [[env.step(5)[0][-1] for env in (pooled, plain)] for _ in range(30)]
    assert any((first != second).any() for first, second in screens)
    frame = cv2.resize(
        plain.unwrapped.ale.getScreenGrayscale(), (84, 84), interpolation=cv2.INTER_AREA
    )
    np.testing.assert_array_equal(screens[-1][1], frame)
