"""Where rules that begin alike first differ."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from grammar.sequences.view import GrammarView


def parting_places(view: GrammarView, rules: Sequence[int]) -> dict[int, int]:
    """For each rule, the most tokens that it shares, from its start, with another of them."""
    spelt = {rule: view.expansion(rule) for rule in rules}
    places = dict.fromkeys(rules, 0)
    # Once sorted, the rule that shares most with another is one of its neighbours.
    for pair in pairwise(sorted(rules, key=lambda rule: spelt[rule].tobytes())):
        shorter, longer = sorted((spelt[rule] for rule in pair), key=len)
        n_shared = int(np.append(shorter != longer[: len(shorter)], True).argmax())
        for rule in pair:
            places[rule] = max(places[rule], n_shared)
    return places
