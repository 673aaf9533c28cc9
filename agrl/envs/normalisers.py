"""The running statistics of gymnasium's normalising wrappers, which belong to a run's state."""

from typing import Any

import numpy as np
from gymnasium.wrappers import NormalizeObservation, NormalizeReward

from agrl.envs.inspection import Env, layers, wrappers_of
from agrl.errors import InputError

Statistics = list[dict[str, Any]]  # an entry for each normalising wrapper, outermost first


def observation_statistics(env: Env) -> Statistics:
    return [_copy(vars(each.obs_rms)) for each in wrappers_of(env, NormalizeObservation)]


def set_observation_statistics(env: Env, statistics: Statistics, frozen: bool) -> None:
    """Make the environment normalise as it did in training. With no statistics, do nothing."""
    wrappers = wrappers_of(env, NormalizeObservation)
    if statistics and len(wrappers) != len(statistics):
        raise InputError("this agent was trained under NormalizeObservation; wrap as in training")
    for wrapper, saved in zip(wrappers, statistics, strict=False):
        vars(wrapper.obs_rms).update(_copy(saved))
        wrapper.update_running_mean = not frozen


class Normalisers:
    """All that these wrappers carry from one episode to the next."""

    def __init__(self, env: Env) -> None:
        self._fields: list[tuple[Any, str]] = []
        for layer in layers(env):
            if isinstance(layer, NormalizeObservation):
                self._fields += [(layer.obs_rms, name) for name in vars(layer.obs_rms)]
            elif isinstance(layer, NormalizeReward):
                self._fields += [(layer.return_rms, name) for name in vars(layer.return_rms)]
                self._fields.append((layer, "discounted_reward"))

    def state_dict(self) -> list[Any]:
        return [_plain(getattr(owner, name)) for owner, name in self._fields]

    def load_state_dict(self, state: list[Any]) -> None:
        for (owner, name), value in zip(self._fields, state, strict=False):
            setattr(owner, name, _plain(value))


def _copy(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: _plain(value) for name, value in fields.items()}


def _plain(value: Any) -> Any:
    # A Python float stays one, because as an array it would widen the float32 sums that it joins.
    return np.array(value) if isinstance(value, np.ndarray | np.generic) else value
