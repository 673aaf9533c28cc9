"""What tells one run from another."""

import re
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from agrl.envs.making import HANOI, HANOI_ID, without_needless_module
from agrl.planning import has_effect, shortest_path

_LONGEST_SLUG = 60


class RunId(NamedTuple):
    env: str
    agent: str
    preset: str
    macros: str
    variant: str
    seed: int
    steps: int

    @classmethod
    def of(cls, result: Mapping[str, Any]) -> "RunId":
        """Spellings of one run, such as an earlier release recorded, give the same id."""
        run = cls(*(result[key] for key in cls._fields))
        env = without_needless_module(str(run.env))
        variant = " ".join(_plain_changes(str(run.variant), run.agent))
        return run._replace(env=HANOI if env == HANOI_ID else env, variant=variant)

    @property
    def folder(self) -> Path:
        """Where a sweep keeps the run, below its own folder."""
        parts = (self.agent, self.preset, self.macros, slug(self.variant), str(self.steps))
        return Path(slug(self.env), f"{'-'.join(filter(None, parts))}-seed{self.seed}")

    def __str__(self) -> str:
        parts = (self.env, self.agent, self.preset, self.macros, self.variant)
        return f"{' '.join(filter(None, parts))}, {self.steps:,} steps, seed {self.seed}"


def _plain_changes(variant: str, agent: str) -> Iterator[str]:
    for change in re.split(r" (?=[\w.]+=)", variant):
        key, _, value = change.partition("=")
        if key == "torso" and value and "\0" not in value:
            yield f"torso={shortest_path(value)}"
        elif has_effect(key, agent):
            yield change


def slug(text: str) -> str:
    """A name that any file system takes, with a checksum wherever two texts could share it."""
    slug = re.sub(r"[^A-Za-z0-9_.=-]+", "-", text)[:_LONGEST_SLUG]
    return slug if slug == text else f"{slug}-{zlib.crc32(text.encode()):08x}"
