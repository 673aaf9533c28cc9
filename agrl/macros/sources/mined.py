"""`grammar`: the rules that best compress the episodes."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agrl.envs.actions import Macro
from agrl.macros.action_set import ActionSet
from agrl.macros.discovery import ActionGrammar
from agrl.macros.sources.held import new_holds
from agrl.macros.sources.source import Predict, Proposal, Source, with_even_share


class MinedMacros(Source):
    useful_rounds = math.inf

    def propose(
        self, episodes: Sequence[Sequence[int]], action_set: ActionSet, rng: np.random.Generator
    ) -> Proposal:
        proposal = self._mine(episodes, action_set, self.settings.mdl)
        if self.settings.mdl and not proposal.macros:
            # An early policy often holds one button. That costs no bits, so no rule saves any.
            return self._mine(episodes, action_set, mdl=False)
        return proposal

    def predictor(self, episodes: Sequence[Sequence[int]], values: range) -> Predict | None:
        settings = self.settings
        if not (settings.context_length and episodes):
            return None
        grammar = ActionGrammar(episodes, settings.method, settings.k, settings.mdl).grammar

        def predict(latest: Sequence[int]) -> NDArray[np.float64]:
            predicted = grammar.predict(
                [values[i] for i in list(latest)[-settings.context_length :]]
            )
            return with_even_share(np.array([predicted.get(value, 0.0) for value in values]))

        return predict

    def _mine(
        self, episodes: Sequence[Sequence[int]], action_set: ActionSet, mdl: bool
    ) -> Proposal:
        settings, known = self.settings, set(action_set)
        grammar = ActionGrammar(episodes, settings.method, settings.k, mdl)
        new = [macro for macro in grammar.macros(settings.max_macro_length) if macro not in known]
        if not settings.widen_holds:
            return Proposal(new[: settings.max_macros], grammar)
        # An early policy uses few buttons, so a length that pays for one is tried for all.
        # Powers of two keep the lengths few and far apart.
        lengths = [2 ** int(math.log2(len(macro))) for macro in new if _is_hold(macro)]
        mixed = [macro for macro in new if not _is_hold(macro)]
        return Proposal(new_holds(lengths, action_set) + mixed[: settings.max_macros], grammar)


def _is_hold(macro: Macro) -> bool:
    return len(set(macro)) == 1
