"""What tells one run from another."""

import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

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
        return cls(*(result[key] for key in cls._fields))

    @property
    def folder(self) -> Path:
        """Where a sweep keeps the run, below its own folder."""
        parts = (self.agent, self.preset, self.macros, slug(self.variant), str(self.steps))
        return Path(slug(self.env), f"{'-'.join(filter(None, parts))}-seed{self.seed}")

    def __str__(self) -> str:
        parts = (self.env, self.agent, self.preset, self.macros, self.variant)
        return f"{' '.join(filter(None, parts))}, {self.steps:,} steps, seed {self.seed}"


def slug(text: str) -> str:
    """A name that any file system takes, with a checksum wherever two texts could share it."""
    slug = re.sub(r"[^A-Za-z0-9_.=-]+", "-", text)[:_LONGEST_SLUG]
    return slug if slug == text else f"{slug}-{zlib.crc32(text.encode()):08x}"
