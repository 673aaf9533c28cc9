"""The search for a grammar with a shorter description."""

import numpy as np

from grammar._core import derivation
from grammar._core.bodies import MAX_TOKENS, Bodies, Flags, Floats
from grammar._core.ledger import Ledger
from grammar.inducing.limits import Limits
from grammar.inducing.pruning import lowest, merge_pairs
from grammar.measuring.description import bits, symbol_costs
from grammar.parsing.parser import reparse

_MAX_ROUNDS = 12
_MIN_PROGRESS = 2e-3  # the share of the bits that a round must save for another to follow
# A round on long input takes noticeable time, so there the search hurries: it starts from the rules
# that pay, gives up sooner, and drives out rare rules, which would take many rounds to fade.
_LONG = 100_000
_MIN_PROGRESS_IF_LONG = 6e-3
_RARITY_BITS = 20  # over the root of a rule's uses, this is added to the cost of each
_BATCHES = 8  # rules are ranked again after inlining one in this many


def minimise(bodies: Bodies, sequences: Bodies, limits: Limits) -> Bodies:
    """Search from `bodies`, a grammar of `sequences` that obeys the limits.

    The result obeys them too, and its rules all pay.
    """
    paying = _keep_paying(bodies)
    best = min(sequences, paying, key=bits)
    is_long = len(sequences.symbols) > _LONG
    if is_long:
        bodies = paying
    min_progress = _MIN_PROGRESS_IF_LONG if is_long else _MIN_PROGRESS
    previous = np.inf
    for _ in range(_MAX_ROUNDS):
        parsed = reparse(bodies, sequences, _costs(bodies, _RARITY_BITS if is_long else 0))
        # A long repeat is reached through pairs that do not pay, so first take them all.
        bodies = _keep_paying(merge_pairs(derivation.rewrite(parsed), limits))
        bodies = derivation.rewrite(bodies, _best_of_descent(bodies))
        bodies = _keep_paying(merge_pairs(bodies, limits, must_pay=True), limits.max_rules)
        current = bits(bodies)
        if current < bits(best):
            best = bodies
        if current >= previous * (1 - min_progress) or (is_long and not bodies.n_rules):
            break
        previous = current
    return best


def _costs(bodies: Bodies, rarity_bits: float) -> Floats:
    costs = symbol_costs(bodies)[:-1]
    costs[bodies.n_terminals :] += rarity_bits / np.sqrt(bodies.uses()[bodies.n_terminals :])
    return costs


def _keep_paying(bodies: Bodies, max_rules: int = MAX_TOKENS) -> Bodies:
    """Inline rules, the worst first, until few enough are left and every one saves bits."""
    ledger = Ledger(bodies)
    while True:
        rules = np.flatnonzero(ledger.kept)
        savings = ledger.savings(rules)
        if n_losing := int(np.count_nonzero(savings <= ledger.margin)):
            ledger.inline(rules[lowest(savings, n_losing)], 0.0)
        elif (n_excess := len(rules) - max_rules) > 0:
            n_dropped = min(n_excess, 1 + len(rules) // _BATCHES)
            ledger.inline(rules[lowest(savings, n_dropped)], np.inf)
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
        order.append(rules[lowest(per_use, 1 + len(rules) // _BATCHES)])
        growth.append(ledger.inline(order[-1], np.inf))
    keep = np.ones(bodies.n_rules, np.bool_)
    keep[np.concatenate(order)[: np.argmin(np.cumsum(np.concatenate(growth)))]] = False
    return keep
