"""`repeat`, a control: every button, held for each of a few lengths."""

from collections.abc import Iterable, Sequence

import numpy as np

from agrl.envs.actions import Macro
from agrl.macros.action_set import ActionSet
from agrl.macros.sources.source import Proposal, Source


class HeldButtons(Source):
    useful_rounds = 1

    def propose(
        self, episodes: Sequence[Sequence[int]], action_set: ActionSet, rng: np.random.Generator
    ) -> Proposal:
        return Proposal(new_holds(self.settings.repeat_lengths, action_set))


def new_holds(lengths: Iterable[int], action_set: ActionSet) -> list[Macro]:
    """Every button held for each length, less those that the action set has."""
    known = set(action_set)
    holds = [(action,) * length for length in sorted(set(lengths)) for action in action_set.values]
    return [macro for macro in holds if macro not in known]
