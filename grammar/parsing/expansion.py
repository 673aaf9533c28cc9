"""Spells bodies out as terminals."""

import numpy as np

from grammar._core import derivation
from grammar._core.bodies import MAX_TOKENS, Bodies, Int64s

# Offsets into the expansions are int32. Rules that are each used twice come to less than this.
_MAX_SPELT = 2 * MAX_TOKENS


def expand_bodies(bodies: Bodies, lengths: Int64s, first: int, stop: int) -> Bodies:
    """Bodies `first` up to `stop`, as the sequences of a grammar without rules."""
    ends = np.cumsum(lengths[first:stop])
    total = int(ends[-1]) if len(ends) else 0
    if total > _MAX_SPELT:
        raise ValueError(
            f"the rules expand to {total:,} tokens in all, and at most {_MAX_SPELT:,} can be "
            "searched; use a higher k, or mdl=True"
        )
    roots = bodies.symbols[bodies.offsets[first] : bodies.offsets[stop]]
    offsets = np.concatenate([[0], ends]).astype(np.int32)
    return Bodies(bodies.n_terminals, 0, derivation.expand(bodies, roots, total), offsets)


def expand_rules(bodies: Bodies, lengths: Int64s) -> Bodies:
    return expand_bodies(bodies, lengths, 0, bodies.n_rules)


def expand_starts(bodies: Bodies, lengths: Int64s) -> Bodies:
    return expand_bodies(bodies, lengths, bodies.n_rules, len(lengths))
