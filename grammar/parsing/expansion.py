"""Spells bodies out as terminals."""

from collections.abc import Iterator

import numpy as np

from grammar._core import derivation
from grammar._core.bodies import MAX_TOKENS, Bodies, Int32s, Int64s

# Offsets into the expansions are int32. Rules that are each used twice come to less than this.
_MAX_SPELT = 2 * MAX_TOKENS


def _expand_bodies(bodies: Bodies, lengths: Int64s, first: int, stop: int) -> Bodies:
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
    return _expand_bodies(bodies, lengths, 0, bodies.n_rules)


def expand_starts(bodies: Bodies, lengths: Int64s) -> Bodies:
    return _expand_bodies(bodies, lengths, bodies.n_rules, len(lengths))


def expand_in_pieces(bodies: Bodies, lengths: Int64s, body: int, size: int) -> Iterator[Int32s]:
    """A body's expansion, at most `size` tokens at a time. No piece is empty."""
    if 0 < lengths[body] <= size:
        yield derivation.expand(bodies, bodies.body(body), int(lengths[body]))
    pending = [bodies.body(body)] if lengths[body] > size else []
    while pending:
        symbols = pending.pop()
        rules = symbols[:size] - bodies.n_terminals
        ends = np.cumsum(np.where(rules < 0, 1, lengths[np.maximum(rules, 0)]))
        n_fitting = int(np.searchsorted(ends, size, "right"))
        if len(rest := symbols[max(n_fitting, 1) :]):
            pending.append(rest)
        if n_fitting:
            yield derivation.expand(bodies, symbols[:n_fitting], int(ends[n_fitting - 1]))
        else:
            pending.append(bodies.body(rules[0]))
