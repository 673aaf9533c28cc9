"""Runs, grouped into the agents that a report compares."""

import re
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from agrl.config import Config
from agrl.study.report.loading import Run

_MACRO_ORDER = {"none": 0, "grammar": 1, "repeat": 2, "random": 3}


class Recipe(NamedTuple):
    """All that identifies a run but its game and its seed."""

    agent: str
    preset: str
    steps: int
    macros: str
    variant: tuple[str, ...]  # each is KEY=VALUE


@dataclass(frozen=True, eq=False)
class Arm:
    recipe: Recipe
    label: str
    runs: dict[str, list[Run]]  # by game

    def scores(self, game: str) -> list[float]:
        return [run.score for run in self.runs[game]]

    def mean(self, game: str) -> float:
        return fmean(self.scores(game))

    def best(self, game: str) -> Run:
        return max(self.runs[game], key=lambda run: run.score)


def group(runs: list[Run]) -> list[Arm]:
    grouped: dict[Recipe, dict[str, list[Run]]] = defaultdict(dict)
    for run in runs:
        variant = tuple(filter(None, re.split(r" (?=[\w.]+=)", run.id.variant)))
        recipe = Recipe(run.id.agent, run.id.preset, run.id.steps, run.id.macros, variant)
        grouped[recipe].setdefault(run.id.env, []).append(run)
    recipes = sorted(grouped, key=_order)
    return [Arm(recipe, _label(recipe, recipes), grouped[recipe]) for recipe in recipes]


def games_of(arms: list[Arm]) -> list[str]:
    return sorted({game for arm in arms for game in arm.runs})


def shared_variant(recipes: list[Recipe]) -> list[str]:
    return [part for part in recipes[0].variant if all(part in other.variant for other in recipes)]


def control_of(arm: Arm, macros: str, arms: list[Arm]) -> Arm | None:
    """The arm with those macros that shares most of this one's settings, and has no others."""
    ours = arm.recipe
    candidates = [
        other
        for other in arms
        if other.recipe._replace(variant=()) == ours._replace(macros=macros, variant=())
        and set(other.recipe.variant) <= set(ours.variant)
        and other is not arm
    ]
    return max(candidates, key=lambda other: len(other.recipe.variant), default=None)


def _order(recipe: Recipe) -> tuple[object, ...]:
    macros = _MACRO_ORDER.get(recipe.macros, len(_MACRO_ORDER))
    return recipe.agent != "sac", recipe.preset, recipe.steps, macros, recipe


def _label(recipe: Recipe, recipes: list[Recipe]) -> str:
    """The agent's name, and whatever else is not the same in every arm."""
    agent = recipe.agent.upper()
    name = {"none": agent, "grammar": f"AG-{agent}"}.get(
        recipe.macros, f"{agent} + {recipe.macros}"
    )
    details = []
    if recipe.preset != Config.preset and any(other.preset != recipe.preset for other in recipes):
        details.append(f"{recipe.preset} preset")
    if any(other.steps != recipe.steps for other in recipes):
        details.append(f"{recipe.steps:,} steps")
    torsos = {part for other in recipes for part in other.variant if part.startswith("torso=")}
    for part in recipe.variant:
        if part not in shared_variant(recipes):
            details.append("frozen torso" if torsos == {part} else part)
    return f"{name} ({', '.join(details)})" if details else name
