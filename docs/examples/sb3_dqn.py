"""Stable-Baselines3's DQN with macros from a recorded game of Towers of Hanoi."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray
from stable_baselines3 import DQN
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.common.vec_env import VecNormalize

import agrl

GAMMA = 0.9
RECORDING = ["abcdef".index(move) for move in "bafbcdbafecfbafbcdbcfecdbafbcdb"]


class MacroReplayBuffer(ReplayBuffer):
    """Gives DQN each move's discounted reward, and a discount that fits its duration."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.n_envs != 1:
            # The base class draws an environment for each sample and does not say which.
            raise ValueError("MacroReplayBuffer needs a single environment")
        self.discounts = np.zeros((self.buffer_size, 1), np.float32)

    def add(
        self,
        obs: NDArray[Any],
        next_obs: NDArray[Any],
        action: NDArray[Any],
        reward: NDArray[Any],
        done: NDArray[Any],
        infos: list[dict[str, Any]],
    ) -> None:
        [info] = infos
        self.discounts[self.pos] = info["discount"]
        super().add(obs, next_obs, action, np.array([info["discounted_reward"]]), done, infos)

    def _get_samples(
        self, batch_inds: NDArray[Any], env: VecNormalize | None = None
    ) -> ReplayBufferSamples:
        samples = super()._get_samples(batch_inds, env)
        return samples._replace(discounts=self.to_torch(self.discounts[batch_inds]))


def main() -> None:
    macros = agrl.discover([RECORDING], mdl=False)
    env = Monitor(agrl.MacroActionWrapper(gym.make("agrl/Hanoi-v0"), macros, gamma=GAMMA))
    model = DQN(
        "MlpPolicy",
        env,
        gamma=GAMMA,
        replay_buffer_class=MacroReplayBuffer,
        buffer_size=10_000,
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
