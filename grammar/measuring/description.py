"""Description length: the bits needed to write out every body, each with an end marker."""

import numpy as np

from grammar._core import entropy
from grammar._core.bodies import Bodies, Floats, Int64s


def bits(bodies: Bodies) -> float:
    return bits_of_counts(bodies.uses(), len(bodies.offsets) - 1)


def bits_of_counts(counts: Int64s, n_markers: int) -> float:
    # Sorted, so that the sum does not depend on how the symbols are numbered.
    return entropy.description_length(np.sort(np.append(counts, n_markers)))


def symbol_costs(bodies: Bodies) -> Floats:
    """The bits of each symbol and, last, of the end marker. An unused one counts as used once."""
    counts = np.append(bodies.uses(), len(bodies.offsets) - 1)
    costs: Floats = np.log2(max(counts.sum(), 1) / np.maximum(counts, 1))
    return costs


def start_bits(bodies: Bodies) -> Floats:
    costs = symbol_costs(bodies)
    offsets = bodies.offsets[bodies.n_rules :]
    sequence_of_symbol = np.repeat(np.arange(bodies.n_starts), np.diff(offsets))
    spent = np.bincount(sequence_of_symbol, costs[bodies.symbols[offsets[0] :]], bodies.n_starts)
    return spent.astype(np.float64) + float(costs[-1])
