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


class Recipe(NamedTuple):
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
    recipe: Recipe
    label: str
    runs: dict[str, list[Run]]  # by game

    def values(self, game: str, key: str = "score") -> list[float]:
        return [run.numbers[key] for run in self.runs[game]]

    def mean(self, game: str) -> float:
        return fmean(self.values(game))

    def lacking_macros(self, games: Sequence[str]) -> list[Run]:
        """The runs that were to get macros, and ended with none."""
        runs = runs_of([self], games) if self.recipe.macros != "none" else []
        return [run for run in runs if run.numbers.get("n_macros") == 0]

    def is_control_of(self, other: "Arm") -> bool:
        """Whether the other arm differs from this one only in its macros and by added settings."""
        ours, theirs = self.recipe, other.recipe
        return (
            self is not other
            and ours._replace(macros=theirs.macros, variant=theirs.variant) == theirs
            and set(ours.variant) <= set(theirs.variant)
        )


def group(runs: list[Run]) -> list[Arm]:
    bare = [key for key in _INPUTS if not _is_compared(key, runs)]
    grouped: dict[Recipe, dict[str, list[Run]]] = defaultdict(dict)
    for run in runs:
        variant = tuple(_key(part) if _key(part) in bare else part for part in run.id.changes)
        # Today's values differ between kinds of environment, and are one edition all the same.
        edition = "" if run.id.is_of_current_preset else run.id.preset_checksum or UNRECORDED
        recipe = Recipe(run.id.agent, run.id.preset, run.id.steps, run.id.macros, variant, edition)
        grouped[recipe].setdefault(run.id.env, []).append(run)
    recipes = sorted(grouped, key=_order)
    return [Arm(recipe, _label(recipe, recipes), grouped[recipe]) for recipe in recipes]


def controlled(arms: list[Arm]) -> list[tuple[Arm, Arm]]:
    """Each grammar arm with each of its controls."""
    return [
        (arm, other)
        for arm, other in permutations(arms, 2)
        if arm.recipe.macros == "grammar" and other.is_control_of(arm)
    ]


def games_of(arms: Sequence[Arm]) -> list[str]:
    return sorted({game for arm in arms for game in arm.runs})


def runs_of(arms: Sequence[Arm], games: Sequence[str]) -> list[Run]:
    return [run for arm in arms for game in games for run in arm.runs.get(game, ())]


def shared_settings(recipes: list[Recipe]) -> list[str]:
    """What no label mentions, since every arm has it."""
    settings = _settings(recipes[0])
    return [part for part in settings if all(part in _settings(other) for other in recipes)]


def _key(part: str) -> str:
    return part.partition("=")[0]


def _is_compared(key: str, runs: list[Run]) -> bool:
    """Whether some game and seed was run with two values of this setting."""
    values: dict[tuple[str, int], set[str]] = defaultdict(set)
    for run in runs:
        values[run.id.env, run.id.seed] |= {part for part in run.id.changes if _key(part) == key}
    return any(len(each) > 1 for each in values.values())


def _settings(recipe: Recipe) -> list[str]:
    parts = [part for part in recipe.variant if part != recipe.demos]
    return ["frozen torso" if part == "torso" else part for part in parts]


def _order(recipe: Recipe) -> tuple[object, ...]:
    macros = _MACRO_ORDER.get(recipe.macros, len(_MACRO_ORDER))
    return recipe.agent != "sac", recipe.agent, recipe.preset, recipe.steps, macros, recipe


def _is_other_edition(other: Recipe, recipe: Recipe) -> bool:
    """Checksums differ with the agent, preset and budget too, which says nothing of editions."""
    comparable = other[:3] == recipe[:3] or {other.edition, recipe.edition} & {"", UNRECORDED}
    return bool(comparable) and other.edition != recipe.edition


def _label(recipe: Recipe, recipes: list[Recipe]) -> str:
    """The agent's name, and whatever else is not the same in every arm."""
    agent = recipe.agent.upper()
    names = {"none": agent, "grammar": f"AG-{agent}"}
    name = names.get(recipe.macros, f"{agent} + {recipe.macros}")
    if recipe.demos:
        name += f" with demonstrations {recipe.demos.partition('=')[2]}".rstrip()
    details = []
    if recipe.preset != UNNAMED_PRESET and any(other.preset != recipe.preset for other in recipes):
        details.append(f"{recipe.preset} preset")
    if any(other.steps != recipe.steps for other in recipes):
        details.append(f"{recipe.steps:,} steps")
    if recipe.edition and any(_is_other_edition(other, recipe) for other in recipes):
        details.append(f"settings {recipe.edition}")
    details += [part for part in _settings(recipe) if part not in shared_settings(recipes)]
    return f"{name} ({', '.join(details)})" if details else name
