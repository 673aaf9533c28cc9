"""What a source of macros provides."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agrl.config.settings import MiningSettings
from agrl.envs.actions import Macro
from agrl.macros.action_set import ActionSet
from agrl.macros.discovery import ActionGrammar


class Proposal(NamedTuple):
    macros: list[Macro]  # none of them in the action set yet
    grammar: ActionGrammar | None = None  # the one that they came from


class Source:
    """This one gives no macros. A subclass says how many rounds it can use, and what it adds."""

    useful_rounds: float = 0

    def __init__(self, settings: MiningSettings) -> None:
        self.settings = settings

    def propose(
        self, episodes: Sequence[Sequence[int]], action_set: ActionSet, rng: np.random.Generator
    ) -> Proposal:
        return Proposal([])
