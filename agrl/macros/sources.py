"""Where a round's macros come from: the grammar, or one of its two controls."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agrl.macros.action_set import ActionSet, Macro
from agrl.macros.discovery import discover
from agrl.settings import Settings

_DRAWS = 100  # per random macro; short ones over few buttons can all be taken


class Episode(NamedTuple):
    actions: list[int]
    score: float


def propose_macros(
    source: str,
    episodes: Sequence[Episode],
    action_set: ActionSet,
    settings: Settings,
    rng: np.random.Generator,
) -> list[Macro]:
    """Macros that are not yet in the action set."""
    known = set(action_set)
    if source == "repeat":
        lengths = sorted(set(settings.repeat_lengths))
        held = [(action,) * length for length in lengths for action in action_set.actions]
        return [macro for macro in held if macro not in known]
    found = _from_grammar(episodes, known, settings, settings.mdl)
    if not found and settings.mdl and settings.mdl_fallback:
        # An early policy often holds one button, which has no entropy for a rule to save.
        found = _from_grammar(episodes, known, settings, mdl=False)
    return _scrambled(found, known, action_set.actions, rng) if source == "random" else found


def _from_grammar(
    episodes: Sequence[Episode], known: set[Macro], settings: Settings, mdl: bool
) -> list[Macro]:
    ranked = discover(
        [episode.actions for episode in episodes],
        returns=[episode.score for episode in episodes],
        best=settings.best_episodes,
        max_macros=None,
        max_length=settings.max_macro_length,
        method=settings.method,
        k=settings.k,
        mdl=mdl,
    )
    return [macro for macro in ranked if macro not in known][: settings.max_macros]


def _scrambled(
    macros: list[Macro], known: set[Macro], actions: range, rng: np.random.Generator
) -> list[Macro]:
    """New macros of the same lengths, with random actions."""
    drawn: list[Macro] = []
    for macro in macros:
        for _ in range(_DRAWS):
            candidate = tuple(rng.integers(actions.start, actions.stop, len(macro)).tolist())
            if candidate not in known and candidate not in drawn:
                drawn.append(candidate)
                break
    return drawn
