"""A local search for the least `size + n_rules`, the measure of the smallest grammar problem."""

import numpy as np

from grammar._core import derivation
from grammar._core.bodies import MAX_TOKENS, Bodies
from grammar.inducing.limits import Limits
from grammar.inducing.pruning import keep_shared, merge_pairs, rented_costs
from grammar.parsing.parser import reparse

# Short input gets more rounds, as they cost little there.
_TOKENS_IN_ALL_ROUNDS = 2_000_000
_MIN_ROUNDS, _MAX_ROUNDS = 16, 200
# From the first round to the last, these fall: what the parse charges a rule's uses between them,
# and the chance that a rule must save one more symbol to stay.
_RENT = 1.5, 0.5
_HEAT = 0.75, 0.1
_JITTER = 0.01  # enough to choose between parses of one length


def smallest(sequences: Bodies, limits: Limits) -> Bodies:
    """Start from Re-Pair. In each round, drop some weak rules, parse again, and make new ones."""
    limits = Limits(2, MAX_TOKENS, limits.max_length)  # the others apply to the result
    rng = np.random.default_rng(0)
    bodies = merge_pairs(sequences, limits)
    best = _keep_saving(bodies, 0.0, rng)
    n_rounds = _n_rounds(len(sequences.symbols), bodies.n_rules)
    for rent, heat in zip(
        np.linspace(*_RENT, n_rounds), np.linspace(*_HEAT, n_rounds), strict=True
    ):
        costs = rented_costs(bodies, rent * rng.uniform(0.5, 1.5, bodies.n_rules))
        parsed = derivation.rewrite(reparse(bodies, sequences, costs))
        bodies = _keep_saving(keep_shared(parsed), heat, rng)
        # Each of the shortest parses brings other symbols together, which may repeat.
        costs = 1 + _JITTER * rng.random(bodies.n_terminals + bodies.n_rules)
        bodies = merge_pairs(derivation.rewrite(reparse(bodies, sequences, costs)), limits)
        best = min(best, _keep_saving(bodies, 0.0, rng), key=_measure)
    return best


def _measure(bodies: Bodies) -> int:
    return len(bodies.symbols) + bodies.n_rules


def _n_rounds(n_tokens: int, n_rules: int) -> int:
    affordable = max(_MIN_ROUNDS, _TOKENS_IN_ALL_ROUNDS // max(n_tokens, 1))
    return min(affordable, _MAX_ROUNDS, n_rules)  # few rules leave little to search


def _keep_saving(bodies: Bodies, heat: float, rng: np.random.Generator) -> Bodies:
    """Inline the rules that cost symbols and, with `heat`, some of those that save few."""
    min_savings = rng.geometric(1 - heat, bodies.n_rules) - 1
    return derivation.rewrite(bodies, derivation.saving_rules(bodies, min_savings))
