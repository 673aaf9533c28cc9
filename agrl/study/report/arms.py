"""Runs, grouped into the arms that a report compares."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from statistics import fmean
from typing import NamedTuple

from agrl.study.report.loading import Run

UNRECORDED = "unrecorded"
UNNAMED_PRESET = "fast"  # where presets differ, a label names the others

_MACRO_ORDER = {"none": 0, "grammar": 1, "repeat": 2, "random": 3}
_INPUTS = ("demos", "torso")  # settings that name data, which may differ from game to game


class ArmId(NamedTuple):
    """All that identifies a run but its game and its seed."""

    agent: str
    preset: str
    steps: int
    macros: str
    variant: tuple[str, ...]  # each is KEY=VALUE, or a bare key of _INPUTS
    edition: str  # the checksum of the preset's values, UNRECORDED, or empty for today's

    @property
    def keys(self) -> list[str]:
        return list(map(_key, self.variant))

    @property
    def demos(self) -> str | None:
        return next((part for part in self.variant if _key(part) == "demos"), None)


@dataclass(frozen=True, eq=False)
class Arm:
    id: ArmId
    label: str
    runs: dict[str, list[Run]]  # by game

    def values(self, game: str, key: str = "score") -> list[float]:
        return [run.numbers[key] for run in self.runs[game]]

    def mean(self, game: str) -> float:
        return fmean(self.values(game))

    def lacking_macros(self, games: Sequence[str]) -> list[Run]:
        """The runs that were to get macros, and ended with none."""
        runs = runs_of([self], games) if self.id.macros != "none" else []
        return [run for run in runs if run.numbers.get("n_macros") == 0]

    def is_control_of(self, other: "Arm") -> bool:
        """Whether the other arm differs from this one only in its macros and by added settings."""
        ours, theirs = self.id, other.id
        return (
            self is not other
            and ours._replace(macros=theirs.macros, variant=theirs.variant) == theirs
            and set(ours.variant) <= set(theirs.variant)
        )


def group(runs: list[Run]) -> list[Arm]:
    bare = [key for key in _INPUTS if not _is_compared(key, runs)]
    grouped: dict[ArmId, dict[str, list[Run]]] = defaultdict(dict)
    for run in runs:
        variant = tuple(_key(part) if _key(part) in bare else part for part in run.id.changes)
        # Today's values differ between kinds of environment, and are one edition all the same.
        edition = "" if run.id.is_of_current_preset else run.id.preset_checksum or UNRECORDED
        arm_id = ArmId(run.id.agent, run.id.preset, run.id.steps, run.id.macros, variant, edition)
        grouped[arm_id].setdefault(run.id.env, []).append(run)
    arm_ids = sorted(grouped, key=_order)
    return [Arm(arm_id, _label(arm_id, arm_ids), grouped[arm_id]) for arm_id in arm_ids]


def controlled(arms: list[Arm]) -> list[tuple[Arm, Arm]]:
    """Each grammar arm with each of its controls."""
    return [
        (arm, other)
        for arm, other in permutations(arms, 2)
        if arm.id.macros == "grammar" and other.is_control_of(arm)
    ]


def games_of(arms: Sequence[Arm]) -> list[str]:
    return sorted({game for arm in arms for game in arm.runs})


def runs_of(arms: Sequence[Arm], games: Sequence[str]) -> list[Run]:
    return [run for arm in arms for game in games for run in arm.runs.get(game, ())]


def shared_settings(arm_ids: list[ArmId]) -> list[str]:
    """What no label mentions, since every arm has it."""
    settings = _settings(arm_ids[0])
    return [part for part in settings if all(part in _settings(other) for other in arm_ids)]


def _key(part: str) -> str:
    return part.partition("=")[0]


def _is_compared(key: str, runs: list[Run]) -> bool:
    """Whether some game and seed was run with two values of this setting."""
    values: dict[tuple[str, int], set[str]] = defaultdict(set)
    for run in runs:
        values[run.id.env, run.id.seed] |= {part for part in run.id.changes if _key(part) == key}
    return any(len(each) > 1 for each in values.values())


def _settings(arm_id: ArmId) -> list[str]:
    parts = [part for part in arm_id.variant if part != arm_id.demos]
    return ["frozen torso" if part == "torso" else part for part in parts]


def _order(arm_id: ArmId) -> tuple[object, ...]:
    macros = _MACRO_ORDER.get(arm_id.macros, len(_MACRO_ORDER))
    return arm_id.agent != "sac", arm_id.agent, arm_id.preset, arm_id.steps, macros, arm_id


def _is_other_edition(other: ArmId, arm_id: ArmId) -> bool:
    """Checksums differ with the agent, preset and budget too, which says nothing of editions."""
    comparable = other[:3] == arm_id[:3] or {other.edition, arm_id.edition} & {"", UNRECORDED}
    return bool(comparable) and other.edition != arm_id.edition


def _label(arm_id: ArmId, arm_ids: list[ArmId]) -> str:
    """The agent's name, and whatever else is not the same in every arm."""
    agent = arm_id.agent.upper()
    names = {"none": agent, "grammar": f"AG-{agent}"}
    name = names.get(arm_id.macros, f"{agent} + {arm_id.macros}")
    if arm_id.demos:
        name += f" with demonstrations {arm_id.demos.partition('=')[2]}".rstrip()
    details = []
    if arm_id.preset != UNNAMED_PRESET and any(other.preset != arm_id.preset for other in arm_ids):
        details.append(f"{arm_id.preset} preset")
    if any(other.steps != arm_id.steps for other in arm_ids):
        details.append(f"{arm_id.steps:,} steps")
    if arm_id.edition and any(_is_other_edition(other, arm_id) for other in arm_ids):
        details.append(f"settings {arm_id.edition}")
    details += [part for part in _settings(arm_id) if part not in shared_settings(arm_ids)]
    return f"{name} ({', '.join(details)})" if details else name
