"""Everything that decides a run."""

import zlib
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, NonNegativeInt, PlainSerializer

from agrl.config.settings import Record, Settings

FIXED = "fixed"  # the source of macros that come from a file or a list


# Stored as one string, so that config.json has a line for each episode and not for each step.
_Episode = Annotated[
    tuple[int, ...],
    BeforeValidator(lambda value: value.split() if isinstance(value, str) else value),
    PlainSerializer(lambda episode: " ".join(map(str, episode))),
]


class Plan(Record):
    """A run, fully resolved: no later change of a preset or of a macro file can alter it."""

    env: str
    agent: str
    preset: str
    preset_checksum: str  # of its values when the run began; empty if they were not recorded
    macros: str  # the name of a source, or FIXED
    variant: str  # all else that differs from the preset
    seed: NonNegativeInt
    device: str
    torso: str | None  # the run folder that lends it
    torso_function: str | None
    init: str | None
    fixed_macros: tuple[tuple[int, ...], ...]
    demos: tuple[_Episode, ...]
    env_arguments: dict[str, Any]
    settings: Settings

    def identity(self) -> dict[str, Any]:
        """The fields of a result that tell one run from another."""
        keys = ("env", "agent", "preset", "macros", "variant", "seed")
        return {key: getattr(self, key) for key in keys} | {"steps": self.settings.run.steps}

    def generator(self, purpose: str) -> np.random.Generator:
        """A stream of its own for each purpose, so that none disturbs another."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])
