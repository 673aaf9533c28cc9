"""What tells one run from another."""

import json
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from agrl.config.plan import Plan
from agrl.config.presets import preset_settings
from agrl.config.settings import Settings
from agrl.envs.making import HANOI, HANOI_ID, family_of, without_needless_module
from agrl.errors import AgrlError, InputError, printable
from agrl.planning import has_effect, shortest_path
from agrl.runs.folder import RunFolder

_LONGEST_SLUG = 60
_AS_LETTERS = str.maketrans("0123456789", "ghjkmnpqrs")  # a spreadsheet would read 1e30 as a number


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
        run = cls.of(plan.identity())
        # The variant already tells its own settings apart. With the preset's values in their
        # place, all the arms of a study get one checksum.
        varied = {change.partition("=")[0] for change in run.changes}
        preset = {key: value for key, value in _preset_of(run).items() if key in varied}
        return run._replace(
            preset_checksum=_checksum(values_of(plan.settings, plan.agent) | preset)
        )

    @classmethod
    def finished_in(cls, folder: RunFolder) -> "RunId":
        run = cls.of(folder.read_result())._replace(preset_checksum="")
        with suppress(InputError):  # a result can be reported without its plan
            run = run._replace(preset_checksum=cls.planned(folder.read_plan()).preset_checksum)
        return run

    @property
    def changes(self) -> list[str]:
        """The variant's parts, each KEY=VALUE."""
        return _split(self.variant)

    @property
    def is_of_current_preset(self) -> bool:
        return self.preset_checksum == _checksum(_preset_of(self))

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


def values_of(settings: Settings, agent: str) -> dict[str, Any]:
    """The settings that this agent reads."""
    return {key: value for key, value in settings.by_key().items() if has_effect(key, agent)}


def _preset_of(run: RunId) -> dict[str, Any]:
    return _preset_values(run.preset, run.agent, run.env, run.steps)


@cache
def _preset_values(preset: str, agent: str, env: str, steps: int) -> dict[str, Any]:
    """Today's, or none if this release has no such preset or agent."""
    family = "other"
    if ":" not in env:  # to look up such a name would import the module that a file names
        with suppress(AgrlError):  # a table can be reported where its environments are missing
            family = family_of(env)
    try:
        return values_of(preset_settings(preset, agent, family, steps), agent)
    except ValueError:
        return {}


def _checksum(values: Mapping[str, Any]) -> str:
    return f"{zlib.crc32(json.dumps(values, sort_keys=True).encode()):08x}".translate(_AS_LETTERS)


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
