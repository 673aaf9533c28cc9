"""Whether a pattern occurs more often than a first-order Markov chain would make it.

Chernoff's bound on the Poisson tail gives the chance of so many occurrences. The 5% that may go to
false findings is shared among all possible patterns, in proportion to `P(w) / (L (L - 1))` for a
pattern `w` of length `L`, which sums to 1. The evidence is the log of that share over that chance.
"""

import numpy as np

from grammar._core import chain, search
from grammar._core.automaton import Automaton
from grammar._core.bodies import Bodies, Floats, Int64s

SIGNIFICANCE = 0.05


def evidence(
    patterns: Bodies, automaton: Automaton, sequences: Bodies, token_counts: Int64s
) -> Floats:
    """One value for each pattern, all of which `automaton` matches and `sequences` contain."""
    firsts, lengths = patterns.symbols[patterns.offsets[:-1]], np.diff(patterns.offsets)
    log_path, log_path_with_ends = _log_paths(patterns, sequences, token_counts)
    # Sequences may have their lengths set beforehand, or end when the chain says so. A pattern
    # has to be too frequent for both.
    log_expected = np.maximum(
        np.log(chain.count_places(patterns, sequences)) + log_path,
        np.log(token_counts[firsts]) + log_path_with_ends,
    )
    count = search.count_apart(automaton, sequences)
    log_ratio = np.maximum(np.log(np.maximum(count, 1)) - log_expected, 0)
    log_tail = -count * (log_ratio + np.expm1(-log_ratio))
    log_pattern = np.log(token_counts[firsts] / len(sequences.symbols)) + log_path
    log_share = log_pattern + np.log(SIGNIFICANCE / lengths / (lengths - 1))
    result: Floats = log_share - log_tail
    return result


def _log_paths(patterns: Bodies, sequences: Bodies, token_counts: Int64s) -> tuple[Floats, Floats]:
    """The log of the chance that each pattern's first token is followed by the rest.

    The first array takes it that the sequence goes on, and the second that it may end on the way.
    """
    lefts = np.delete(patterns.symbols, patterns.offsets[1:] - 1)
    rights = np.delete(patterns.symbols, patterns.offsets[:-1])
    first_pairs = patterns.offsets[:-1] - np.arange(patterns.n_starts)
    pair_counts = chain.count_pairs(lefts, rights, sequences)
    last_tokens = sequences.symbols[sequences.offsets[1:][np.diff(sequences.offsets) > 0] - 1]
    n_followed = token_counts - np.bincount(last_tokens, minlength=len(token_counts))
    return (
        np.add.reduceat(np.log(pair_counts / n_followed[lefts]), first_pairs),
        np.add.reduceat(np.log(pair_counts / token_counts[lefts]), first_pairs),
    )
