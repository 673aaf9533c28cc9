"""`random`, a control: macros as long as the grammar's, made of random actions."""

from collections.abc import Sequence

import numpy as np

from agrl.envs.actions import Macro
from agrl.macros.action_set import ActionSet
from agrl.macros.sources.mined import MinedMacros
from agrl.macros.sources.source import Predict, Proposal

_DRAWS = 100  # for each macro; with few buttons, all the short ones may be taken


class ScrambledMacros(MinedMacros):
    def propose(
        self, episodes: Sequence[Sequence[int]], action_set: ActionSet, rng: np.random.Generator
    ) -> Proposal:
        mined = super().propose(episodes, action_set, rng)
        known, values = set(action_set), action_set.values
        drawn: dict[Macro, Macro] = {}
        for macro in mined.macros:
            for _ in range(_DRAWS):
                candidate = tuple(rng.integers(values.start, values.stop, len(macro)).tolist())
                if candidate not in known and candidate not in drawn:
                    drawn[candidate] = macro
                    break
        return Proposal(list(drawn), mined.grammar, originals=list(drawn.values()))

    def predictor(self, episodes: Sequence[Sequence[int]], values: range) -> Predict | None:
        return None
