"""MiniHack's skill tasks as `minihack_tasks:NAME`, and scripted solutions of its one-room ones.

It needs `pip install minihack==1.0.2 "setuptools<80"`, in an environment of its own, since MiniHack
pins an older gymnasium. To write the demonstrations, and see which tasks the rule chooses:

    python benchmarks/minihack_tasks.py runs/minihack-demos.json
"""

import hashlib
import json
import re
import sys
import zlib
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import controls  # noqa: F401  (adds the control `chain`)
import gymnasium as gym
import minihack  # noqa: F401  (registers its ids)
import numpy as np
from gymnasium import spaces
from nle import nethack
from numpy.typing import NDArray

# For each demonstrated task: what to walk to, and the keys to press there. * is the item's letter.
SCRIPTS = {
    "Eat": ("%", "ey"),
    "Pray": ("_", chr(nethack.Command.PRAY) + "y"),
    "Sink": ("#", "qy"),
    "Wield": (")", ",w*"),
    "Wear": ("[", ",W*"),
    "PutOn": ('"', ",P*"),
    "Zap": ("/", ",z*"),
    "Read": ("?", ",r*"),
    "Levitate-Potion-Full": ("!", ",q*"),
    "Levitate-Ring-Full": ("=", ",P*r"),
}
OPEN_TO_TUNING = (
    "PutOn-Distr",
    "LavaCross-Levitate-Potion-Pickup-Full",
    "LavaCross-Levitate-Ring-Pickup-Full",
    "LavaCross-Full",
    "WoD-Easy-Full",
    "WoD-Medium-Full",
    "Freeze-Lava-Full",
)

_COMPASS = ("yku", "h.l", "bjn")
_CLASSES = (" ", "|-", ".", ">", "}", "+", "_#", "@", "%", ")", "[", '"=', "/(", "?", "!")
_CLASS_OF = np.full(256, len(_CLASSES))  # the last class is all else, which is mostly monsters
for number, characters in enumerate(_CLASSES):
    _CLASS_OF[list(characters.encode())] = number
_PROMPTS = 32
_KEYS = ("chars", "chars_crop", "blstats", "message", "inv_oclasses")


class Skill(gym.Env[NDArray[np.float32], int]):
    """Pays 1 on success alone. It shows a 9 x 9 crop, the inventory, the place and any prompt."""

    def __init__(self, name: str) -> None:
        options: dict[str, Any] = {"observation_keys": _KEYS, "fix_moon_phase": True}
        self._env = gym.make(f"MiniHack-{name}-v0", disable_env_checker=True, **options)
        self._game: Any = self._env.unwrapped
        self.keys = [chr(action) for action in self._game.actions]
        self.action_space = spaces.Discrete(len(self.keys))
        self.observation_space = spaces.Box(0, 1, self.reset(seed=0)[0].shape)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        core, display = self.np_random.integers(2**62, size=2).tolist()
        self._game.seed(core, display, reseed=False)  # NetHack ignores the seed of `reset`
        self.seen = self._env.reset()[0]
        return self._features(), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.seen, _, over, truncated, info = self._env.step(action)
        is_success = info["end_status"] == self._game.StepStatus.TASK_SUCCESSFUL
        truncated = truncated or info["end_status"] == self._game.StepStatus.ABORTED
        terminated = is_success or (over and not truncated)
        return (
            self._features(),
            float(is_success),
            terminated,
            truncated,
            {"is_success": is_success},
        )

    def close(self) -> None:
        self._env.close()

    @property
    def message(self) -> bytes:
        return bytes(self.seen["message"]).rstrip(b"\0")

    def _features(self) -> NDArray[np.float32]:
        seen, is_asked = self.seen, b"?" in self.message
        parts = [
            np.eye(len(_CLASSES) + 1)[_CLASS_OF[seen["chars_crop"]]].ravel(),
            np.isin(np.arange(nethack.MAXOCLASSES), seen["inv_oclasses"]),
            (np.arange(_PROMPTS) == zlib.crc32(self.message[:24]) % _PROMPTS) & is_asked,
            [bool(seen["blstats"][nethack.NLE_BL_CONDITION] & nethack.BL_MASK_LEV)],
            [b"You see here" in self.message],
            seen["blstats"][:2] / seen["chars"].shape[::-1],
        ]
        return np.concatenate(parts, dtype=np.float32)


def __getattr__(name: str) -> Callable[[], Skill]:
    """Each task as a function, with `_` for the `-` in its name."""
    if f"MiniHack-{name.replace('_', '-')}-v0" not in gym.registry:
        raise AttributeError(name)
    return partial(Skill, name.replace("_", "-"))


def chosen_tasks() -> list[str]:
    """The first four, by SHA-256, of the skill tasks with all keys and a random layout.

    Those that are demonstrated or open to tuning are left out.
    """
    names = {
        key.removeprefix("MiniHack-").removesuffix("-v0")
        for key, spec in gym.registry.items()
        if "envs.skills_" in str(spec.entry_point) and not re.search("Restricted|Fixed", key)
    }
    unseen = names - {*SCRIPTS, *OPEN_TO_TUNING}
    return sorted(unseen, key=lambda name: hashlib.sha256(name.encode()).digest())[:4]


def solution(env: Skill, target: str, command: str, seed: int) -> list[int] | None:
    """None if the script fails, as when the item is cursed or hidden under the player."""
    env.reset(seed=seed)
    found = np.argwhere(env.seen["chars"] == ord(target))
    way = found[0] - env.seen["blstats"][1::-1] if len(found) else np.zeros(2, int)
    walk = ""
    while way.any():
        down, right = np.sign(way)
        walk, way = walk + _COMPASS[down + 1][right + 1], way - (down, right)
    actions, letter = [], ""
    for key in walk + command:
        if (pressed := letter if key == "*" else key) not in env.keys:
            return None
        actions.append(env.keys.index(pressed))
        _, reward, terminated, truncated, _ = env.step(actions[-1])
        if terminated or truncated:
            return actions if reward else None
        letter = env.message[:1].decode() if key == "," else letter
    return None


def demonstrations(count: int = 100) -> list[list[int]]:
    episodes = []
    for name, script in SCRIPTS.items():
        with Skill(name) as env:
            tries = (solution(env, *script, seed) for seed in range(count))
            episodes += islice(filter(None, tries), count // len(SCRIPTS))
    return episodes


if __name__ == "__main__":
    path, episodes = Path(sys.argv[1]), demonstrations()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(episodes))
    print(f"Wrote {len(episodes)} episodes. The rule chooses {', '.join(chosen_tasks())}.")
