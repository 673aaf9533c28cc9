"""Inlines the rules that are too rare to keep."""

import numpy as np

from grammar._core import derivation
from grammar._core.bodies import Bodies


def keep_repeated(bodies: Bodies, k: int) -> Bodies:
    """Keep the rules that the derivation uses at least `k` times."""
    keep = derivation.symbol_counts(bodies)[bodies.n_terminals :] >= k
    return bodies if keep.all() else derivation.rewrite(bodies, keep)


def keep_shared(bodies: Bodies) -> Bodies:
    """Keep the rules that stand twice in the bodies and are more than another symbol's name.

    The input's rules may come in any order.
    """
    sizes = np.diff(bodies.offsets[: bodies.n_rules + 1])
    return derivation.rewrite(bodies, (bodies.uses()[bodies.n_terminals :] > 1) & (sizes > 1))
