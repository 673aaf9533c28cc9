"""Inlines the rules that are too rare, too long or too many to keep."""

import numpy as np

from grammar._core import derivation
from grammar._core.bodies import MAX_TOKENS, Bodies, Flags, Floats, Int64s
from grammar._core.pairs import replace_pairs
from grammar._core.priorities import MostFrequent
from grammar.inducing.limits import Limits
from grammar.parsing.expansion import expand_starts
from grammar.parsing.parser import reparse

_BATCHES = 4  # rules are ranked again after inlining one in this many
_MANY_RULES = 1000  # among more, one rule matters little, so half may go between two parses


def keep_within(bodies: Bodies, sequences: Bodies, limits: Limits) -> Bodies:
    """Cut a method's grammar down to the limits. One that is within them stays as it is."""
    bodies = keep_repeated(bodies, limits.k)
    if limits.max_length < MAX_TOKENS:
        lengths = derivation.body_lengths(bodies.rules_alone())
        if (lengths > limits.max_length).any():
            # Inlining a long rule writes its body out many times, and short rules can cover that.
            bodies = merge_pairs(derivation.rewrite(bodies, lengths <= limits.max_length), limits)
    if bodies.n_rules <= limits.max_rules:
        return bodies
    return _keep_best(bodies, sequences, limits)


def merge_pairs(bodies: Bodies, limits: Limits, *, must_pay: bool = False) -> Bodies:
    """Make rules of the pairs that repeat, as Re-Pair does, within `k` and `max_length`."""
    merged = replace_pairs(bodies, MostFrequent(must_pay), max_length=limits.max_length)
    return keep_repeated(keep_shared(merged), limits.k)


def keep_repeated(bodies: Bodies, k: int) -> Bodies:
    """Keep the rules that the derivation uses at least `k` times. Each is used twice already."""
    if k <= 2:
        return bodies
    return keep_flagged(bodies, derivation.symbol_counts(bodies)[bodies.n_terminals :] >= k)


def keep_flagged(bodies: Bodies, keep: Flags) -> Bodies:
    """Inline the other rules. `bodies` must be in the order that `rewrite` gives."""
    if keep.all():
        return bodies
    if not keep.any():
        return expand_starts(bodies, derivation.body_lengths(bodies))
    return derivation.rewrite(bodies, keep)


def keep_shared(bodies: Bodies) -> Bodies:
    """Keep the rules that stand twice in the bodies and are more than another symbol's name.

    The input's rules may come in any order.
    """
    sizes = np.diff(bodies.offsets[: bodies.n_rules + 1])
    return derivation.rewrite(bodies, (bodies.uses()[bodies.n_terminals :] > 1) & (sizes > 1))


def lowest(values: Floats | Int64s, n: int) -> Int64s:
    """The first `n` indices of a stable sort, without sorting the rest."""
    candidates = np.flatnonzero(values <= np.partition(values, n - 1)[n - 1])
    return candidates[np.argsort(values[candidates], kind="stable")[:n]]


def rented_costs(bodies: Bodies, rents: Floats | float) -> Floats:
    """A symbol costs 1. A rule's uses also share its rent, so a rare rule tends to lose them."""
    return np.append(np.ones(bodies.n_terminals), 1 + rents / bodies.uses()[bodies.n_terminals :])


def _keep_best(bodies: Bodies, sequences: Bodies, limits: Limits) -> Bodies:
    """Inline the rules that save the fewest symbols, a batch at a time, down to `max_rules`.

    Parsing again between batches lets the other rules take over the work of those that went.
    """

    def parsed(rent: float) -> Bodies:
        rewritten = derivation.rewrite(reparse(bodies, sequences, rented_costs(bodies, rent)))
        return keep_repeated(keep_shared(rewritten), limits.k)

    while bodies.n_rules > max(limits.max_rules, _MANY_RULES):
        bodies = parsed(rent=1.0)
        n_wanted = max(limits.max_rules, bodies.n_rules // 2)
        while bodies.n_rules > n_wanted:
            bodies = _drop_batch(bodies, n_wanted)
    if limits.max_rules <= _MANY_RULES:
        while (bodies := parsed(rent=0.0)).n_rules > limits.max_rules:
            bodies = _drop_batch(bodies, limits.max_rules)
    return bodies


def _drop_batch(bodies: Bodies, n_wanted: int) -> Bodies:
    n_rules = bodies.n_rules
    sizes = np.diff(bodies.offsets[: n_rules + 1])
    saved = (bodies.uses()[bodies.n_terminals :] - 1) * (sizes - 1)
    keep = np.ones(n_rules, np.bool_)
    keep[lowest(saved, min(n_rules - n_wanted, 1 + n_rules // _BATCHES))] = False
    return derivation.rewrite(bodies, keep)
