"""What tells one run from another."""

import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from agrl.config.plan import Plan
from agrl.config.presets import FAMILIES, preset_settings
from agrl.envs.making import HANOI, HANOI_ID, without_needless_module
from agrl.errors import InputError, printable
from agrl.runs.folder import RunFolder
from agrl.runs.planning import checksum_of, has_effect, shortest_path

_LONGEST_SLUG = 60


class RunId(NamedTuple):
    env: str
    agent: str
    preset: str
    macros: str
    variant: str
    seed: int
    steps: int
    preset_checksum: str = ""  # of the preset's values; empty if they were not recorded

    @classmethod
    def of(cls, result: Mapping[str, Any]) -> "RunId":
        """Spellings of one run, such as an earlier release recorded, give the same id."""
        run = cls(**{key: result[key] for key in cls._fields if key in result})
        env = without_needless_module(str(run.env))
        variant = " ".join(_plain_changes(str(run.variant), run.agent))
        return run._replace(env=HANOI if env == HANOI_ID else env, variant=variant)

    @classmethod
    def planned(cls, plan: Plan) -> "RunId":
        return cls.of(plan.identity())._replace(preset_checksum=plan.preset_checksum)

    @classmethod
    def finished_in(cls, folder: RunFolder) -> "RunId":
        run = cls.of(folder.read_result())._replace(preset_checksum="")
        with suppress(InputError):  # a result can be reported without its plan
            run = run._replace(preset_checksum=folder.read_plan().preset_checksum)
        return run

    @property
    def changes(self) -> list[str]:
        """The variant's parts, each KEY=VALUE."""
        return _split(self.variant)

    @property
    def is_of_current_preset(self) -> bool:
        return self.preset_checksum in _current_checksums(self.preset, self.agent, self.steps)

    @property
    def request(self) -> "RunId":
        """What was asked for, whatever values the preset had."""
        return self._replace(preset_checksum="")

    @property
    def folder(self) -> Path:
        """Where a sweep keeps the run, below its own folder, unless another run is there."""
        parts = (self.agent, self.preset, self.macros, slug(self.variant), str(self.steps))
        return Path(slug(self.env), f"{'-'.join(filter(None, parts))}-seed{self.seed}")

    def __str__(self) -> str:
        parts = (self.env, self.agent, self.preset, self.macros, self.variant)
        return printable(f"{' '.join(filter(None, parts))}, {self.steps:,} steps, seed {self.seed}")


@cache
def _current_checksums(preset: str, agent: str, steps: int) -> set[str]:
    """For every family, since to look up an environment could import what a file names."""
    try:
        return {
            checksum_of(preset_settings(preset, agent, each, steps), agent) for each in FAMILIES
        }
    except InputError:  # this release has no such preset or agent
        return set()


def _split(variant: str) -> list[str]:
    return list(filter(None, re.split(r" (?=[\w.]+=)", variant)))


def _plain_changes(variant: str, agent: str) -> Iterator[str]:
    for change in _split(variant):
        key, _, value = change.partition("=")
        if key == "torso" and value and "\0" not in value:
            yield f"torso={shortest_path(value)}"
        elif has_effect(key, agent):
            yield change


def slug(text: str) -> str:
    """A name that any file system takes, with a checksum wherever two texts could share it."""
    slug = re.sub(r"[^A-Za-z0-9_.=-]+", "-", text)[:_LONGEST_SLUG]
    return slug if slug == text else f"{slug}-{zlib.crc32(text.encode()):08x}"
