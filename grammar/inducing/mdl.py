"""The search for a grammar with a shorter description."""

import numpy as np

from grammar._core import derivation
from grammar._core.bodies import MAX_TOKENS, Bodies, Flags
from grammar._core.ledger import Ledger
from grammar.inducing.limits import Limits
from grammar.inducing.pruning import merge_pairs
from grammar.measuring.description import bits, symbol_costs
from grammar.parsing.expansion import expand_starts
from grammar.parsing.parser import reparse

_MAX_ROUNDS = 12
_MIN_PROGRESS = 2e-3  # the share of the bits that a round must save for another to follow
_BATCHES = 8  # rules are ranked again after inlining one in this many


def minimise(bodies: Bodies, limits: Limits) -> Bodies:
    """Search from `bodies`, which obeys the limits. The result does too, and its rules all pay."""
    sequences = expand_starts(bodies, derivation.body_lengths(bodies))
    best = min(sequences, _keep_paying(bodies), key=bits)
    previous = np.inf
    for _ in range(_MAX_ROUNDS):
        parsed = reparse(bodies, sequences, symbol_costs(bodies))
        # A long repeat is reached through pairs that do not pay, so first take them all.
        bodies = _keep_paying(merge_pairs(derivation.rewrite(parsed), limits))
        bodies = derivation.rewrite(bodies, _best_of_descent(bodies))
        bodies = _keep_paying(merge_pairs(bodies, limits, must_pay=True), limits.max_rules)
        current = bits(bodies)
        if current < bits(best):
            best = bodies
        if current >= previous * (1 - _MIN_PROGRESS):
            break
        previous = current
    return best


def _keep_paying(bodies: Bodies, max_rules: int = MAX_TOKENS) -> Bodies:
    """Inline rules, the worst first, until few enough are left and every one saves bits."""
    ledger = Ledger(bodies)
    while True:
        rules = np.flatnonzero(ledger.kept)
        savings = ledger.savings(rules)
        if n_losing := np.count_nonzero(savings <= ledger.margin):
            ledger.inline(rules[np.argsort(savings, kind="stable")[:n_losing]], 0.0)
        elif (n_excess := len(rules) - max_rules) > 0:
            n_dropped = min(n_excess, 1 + len(rules) // _BATCHES)
            ledger.inline(rules[np.argsort(savings, kind="stable")[:n_dropped]], np.inf)
        else:
            return derivation.rewrite(bodies, ledger.kept)


def _best_of_descent(bodies: Bodies) -> Flags:
    """Inline every rule, least saving a use first, and return those kept at the lowest point.

    Rules that model noise prop each other up: each saves bits as long as the others are there.
    """
    ledger = Ledger(bodies)
    order, growth = [np.empty(0, np.int64)], [np.zeros(1)]
    while len(rules := np.flatnonzero(ledger.kept)):
        per_use = ledger.savings(rules) / ledger.uses[bodies.n_terminals + rules]
        order.append(rules[np.argsort(per_use, kind="stable")[: 1 + len(rules) // _BATCHES]])
        growth.append(ledger.inline(order[-1], np.inf))
    keep = np.ones(bodies.n_rules, np.bool_)
    keep[np.concatenate(order)[: np.argmin(np.cumsum(np.concatenate(growth)))]] = False
    return keep
