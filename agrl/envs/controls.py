"""An environment's primitive actions, by value and by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import gymnasium as gym


@dataclass(frozen=True)
class Controls:
    """What must agree for a macro to mean the same in two environments."""

    buttons: tuple[str, ...]
    first_action: int = 0
    frame_skip: int = 1

    @classmethod
    def of(cls, env: gym.Env[Any, Any]) -> "Controls":
        space = env.action_space
        assert isinstance(space, gym.spaces.Discrete)
        first, count = int(space.start), int(space.n)
        names = _attribute(env, "get_action_meanings", list)()
        if len(names) != count:  # no names, or a wrapper has changed the actions
            names = range(first, first + count)
        frame_skip = _attribute(env, "frame_skip", 1)
        return cls(tuple(map(str, names)), first, frame_skip if isinstance(frame_skip, int) else 1)

    @property
    def actions(self) -> range:
        return range(self.first_action, self.first_action + len(self.buttons))

    def name(self, action: int) -> str:
        return self.buttons[action - self.first_action]

    def spell(self, macro: Sequence[int]) -> str:
        """A macro by button name, such as `UP*3 FIRE`."""
        runs = ((self.name(action), len(list(run))) for action, run in groupby(macro))
        return " ".join(name if count == 1 else f"{name}*{count}" for name, count in runs)


def _attribute(env: gym.Env[Any, Any], name: str, default: Any) -> Any:
    return env.get_wrapper_attr(name) if env.has_wrapper_attr(name) else default
