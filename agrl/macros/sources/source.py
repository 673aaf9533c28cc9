"""What a source of macros provides."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agrl.config.settings import MiningSettings
from agrl.envs.actions import Macro
from agrl.macros.action_set import ActionSet
from agrl.macros.discovery import ActionGrammar

# From the latest primitives of an episode to each primitive's chance of coming next.
Predict = Callable[[Sequence[int]], NDArray[np.float64]]

_EVEN_SHARE = 0.1


class Proposal(NamedTuple):
    macros: list[Macro]  # none of them in the action set yet
    grammar: ActionGrammar | None = None  # the one that they came from
    originals: list[Macro] | None = None  # the macros that they stand in for, if they are scrambled


class Source:
    """This one gives no macros. A subclass says how many rounds it can use, and what it adds."""

    useful_rounds: float = 0

    def __init__(self, settings: MiningSettings) -> None:
        self.settings = settings

    def propose(
        self, episodes: Sequence[Sequence[int]], action_set: ActionSet, rng: np.random.Generator
    ) -> Proposal:
        return Proposal([])

    def predictor(self, episodes: Sequence[Sequence[int]], values: range) -> Predict | None:
        """What random play should follow, having learned from these episodes."""
        return None


def with_even_share(odds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Chances that rule out nothing: the task may need an action that no episode has shown."""
    return (1 - _EVEN_SHARE) * odds / float(odds.sum()) + _EVEN_SHARE / len(odds)
