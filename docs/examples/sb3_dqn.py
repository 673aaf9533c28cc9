"""Stable-Baselines3's DQN with macros from a recorded game of Towers of Hanoi."""

import gymnasium as gym
from stable_baselines3 import DQN
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

import agrl
from agrl.sb3 import HindsightReplayBuffer

RECORDING = ["abcdef".index(move) for move in "bafbcdbafecfbafbcdbcfecdbafbcdb"]


def main() -> None:
    macros = agrl.discover([RECORDING], mdl=False)
    hanoi = gym.make("agrl/Hanoi-v0")
    env = Monitor(agrl.MacroActionWrapper(hanoi, macros, gamma=0.9, record_steps=True))
    model = DQN(
        "MlpPolicy",
        env,
        replay_buffer_class=HindsightReplayBuffer,
        buffer_size=50_000,
        learning_rate=3e-3,
        target_update_interval=100,
        exploration_fraction=0.8,
        seed=0,
    )
    model.learn(4_000)
    [score], [decisions] = evaluate_policy(model, env, 1, return_episode_rewards=True)
    print(f"Score: {score:g} in {decisions} decisions")


if __name__ == "__main__":
    main()
