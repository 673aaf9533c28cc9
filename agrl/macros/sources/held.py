"""`repeat`, a control: every button, held for each of a few lengths."""

from collections.abc import Sequence

import numpy as np

from agrl.macros.action_set import ActionSet
from agrl.macros.sources.source import Proposal, Source


class HeldButtons(Source):
    useful_rounds = 1

    def propose(
        self, episodes: Sequence[Sequence[int]], action_set: ActionSet, rng: np.random.Generator
    ) -> Proposal:
        lengths, known = sorted(set(self.settings.repeat_lengths)), set(action_set)
        held = [(action,) * length for length in lengths for action in action_set.values]
        return Proposal([macro for macro in held if macro not in known])
