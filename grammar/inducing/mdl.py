"""The search for a grammar with a shorter description.

Inlining bad rules one by one stops in a local minimum. So a round parses the input and the bodies
again at least cost, replaces every pair that repeats, inlines rules down to the best state seen,
and then replaces the pairs that pay.
"""

import numpy as np

from grammar._core import derivation
from grammar._core.bodies import MAX_TOKENS, Bodies
from grammar._core.ledger import Ledger
from grammar.inducing.limits import Limits
from grammar.inducing.pruning import keep_flagged, lowest, merge_pairs
from grammar.measuring.description import bits, symbol_costs
from grammar.parsing.parser import reparse

_MAX_ROUNDS = 12
_MIN_PROGRESS = 2e-3  # the share of the bits that a round must save for another to follow
_LONG = 100_000  # tokens, past which a round takes noticeable time and the search hurries
_MIN_HURRIED_PROGRESS = 7e-3
# In a hurry, a rule's use costs this much more, over the root of their number. Rare rules then
# lose their uses in a round or two, where they would take many to fade.
_RARITY_BITS = 20
_FEW_RULES = 100  # a result this small is read rule by rule, so it is finished with care
_BATCHES = 8  # rules are ranked again after inlining one in this many
_HURRIED_BATCHES = 3


def minimise(bodies: Bodies, sequences: Bodies, limits: Limits) -> Bodies:
    """Search from `bodies`, a grammar of `sequences` that obeys the limits.

    The result obeys them too, and its rules all pay.
    """
    paying = _keep_paying(bodies)
    if len(sequences.symbols) > _LONG:
        found = _hurried_search(paying, sequences, limits)
        if 0 < found.n_rules <= _FEW_RULES:
            found = min(found, _thorough_search(found, sequences, limits), key=bits)
    else:
        found = _thorough_search(bodies, sequences, limits)
    return min(sequences, paying, found, key=bits)


def _thorough_search(bodies: Bodies, sequences: Bodies, limits: Limits) -> Bodies:
    best, previous = bodies, np.inf
    for _ in range(_MAX_ROUNDS):
        bodies = _rebuild(_parse(bodies, sequences, 0), limits, _BATCHES)
        if (current := bits(bodies)) < previous:
            best = bodies
        if current >= previous * (1 - _MIN_PROGRESS):
            break
        previous = current
    return best


def _hurried_search(bodies: Bodies, sequences: Bodies, limits: Limits) -> Bodies:
    """Rebuild once. After that, parsing again brings nearly all the gain."""
    bodies = _rebuild(_parse(bodies, sequences, _RARITY_BITS), limits, _HURRIED_BATCHES)
    if not bodies.n_rules:
        return bodies
    previous = bits(bodies)
    for _ in range(_MAX_ROUNDS - 1):
        bodies = _parse(bodies, sequences, _RARITY_BITS)
        if (current := bits(bodies)) >= previous * (1 - _MIN_HURRIED_PROGRESS):
            break
        bodies, previous = _add_paying(bodies, limits), current
    return _add_paying(_drop_noise(bodies, _HURRIED_BATCHES), limits)


def _parse(bodies: Bodies, sequences: Bodies, rarity_bits: float) -> Bodies:
    costs = symbol_costs(bodies)[:-1]
    costs[bodies.n_terminals :] += rarity_bits / np.sqrt(bodies.uses()[bodies.n_terminals :])
    return derivation.rewrite(reparse(bodies, sequences, costs))


def _rebuild(bodies: Bodies, limits: Limits, n_batches: int) -> Bodies:
    # A long repeat is reached through pairs that do not pay, so first take them all.
    return _add_paying(_drop_noise(_keep_paying(merge_pairs(bodies, limits)), n_batches), limits)


def _add_paying(bodies: Bodies, limits: Limits) -> Bodies:
    return _keep_paying(merge_pairs(bodies, limits, must_pay=True), limits.max_rules)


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
            return keep_flagged(bodies, ledger.kept)


def _drop_noise(bodies: Bodies, n_batches: int) -> Bodies:
    """Inline every rule, least saving a use first, and return to the lowest point.

    Rules that model noise prop each other up: each saves bits as long as the others are there.
    """
    ledger = Ledger(bodies)
    order, growth = [np.empty(0, np.int64)], [np.zeros(1)]
    while len(rules := np.flatnonzero(ledger.kept)):
        per_use = ledger.savings(rules) / ledger.uses[bodies.n_terminals + rules]
        order.append(rules[lowest(per_use, 1 + len(rules) // n_batches)])
        growth.append(ledger.inline(order[-1], np.inf))
    keep = np.ones(bodies.n_rules, np.bool_)
    keep[np.concatenate(order)[: np.argmin(np.cumsum(np.concatenate(growth)))]] = False
    return keep_flagged(bodies, keep)
