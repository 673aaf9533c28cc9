"""The part of a grammar that fits on a page."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from grammar._core import derivation
from grammar._core.bodies import Bodies, Flags, Int32s, Int64s, joined
from grammar.sequences.view import GrammarView

_BEST_RULES = 1_000


class Portion(NamedTuple):
    """A grammar of its own, with the codes and ids that its tokens and rules have in the whole."""

    bodies: Bodies
    codes: Int64s
    ids: Int64s
    n_tokens: int


def portion(view: GrammarView, max_tokens: int, needed: Iterable[Int32s] = ()) -> Portion:
    """The first `max_tokens` tokens, in at most as many sequences, and the rules to list.

    It has the `needed` codes too, though they may only come later.
    """
    whole = view.bodies
    shortened = _shortened(view, max_tokens)
    is_kept = _kept_symbols(view, shortened, max_tokens)
    is_kept[joined(list(needed))] = True
    ids = np.flatnonzero(is_kept[whole.n_terminals :])
    codes = np.flatnonzero(is_kept[: whole.n_terminals])

    sizes = np.diff(shortened.offsets)
    has_body = np.append(is_kept[whole.n_terminals :], np.ones(shortened.n_starts, np.bool_))
    renamed = np.cumsum(is_kept, dtype=np.int32) - 1
    symbols = renamed[shortened.symbols[np.repeat(has_body, sizes)]]
    offsets = np.append(0, np.cumsum(sizes[has_body])).astype(np.int32)
    n_tokens = min(int(view.sequence_lengths[: shortened.n_starts].sum()), max_tokens)
    return Portion(Bodies(len(codes), len(ids), symbols, offsets), codes, ids, n_tokens)


def _shortened(view: GrammarView, max_tokens: int) -> Bodies:
    """All rules, and the start bodies up to the limit. The last may be cut short."""
    bodies = view.bodies
    ends = np.cumsum(view.sequence_lengths[:max_tokens])
    n_whole = int(np.searchsorted(ends, max_tokens, "right"))
    n_left = max_tokens - (int(ends[n_whole - 1]) if n_whole else 0)
    offsets = bodies.offsets[: bodies.n_rules + n_whole + 1]
    kept = bodies._replace(symbols=bodies.symbols[: offsets[-1]], offsets=offsets)
    if n_whole == len(ends) or not n_left:
        return kept
    return _with_start(kept, _beginning(view, bodies.n_rules + n_whole, n_left))


def _beginning(view: GrammarView, body: int, n_tokens: int) -> Int32s:
    """Symbols for the first tokens of a longer body. A rule that straddles the cut is opened."""
    pieces = []
    while n_tokens:
        symbols = view.bodies.body(body)[: n_tokens + 1]
        rules = symbols - view.bodies.n_terminals
        lengths = np.where(rules < 0, 1, view.lengths[np.maximum(rules, 0)])
        n_fitting = int(np.searchsorted(np.cumsum(lengths), n_tokens, "right"))
        pieces.append(symbols[:n_fitting])
        n_tokens -= int(lengths[:n_fitting].sum())
        body = int(rules[n_fitting])
    return joined(pieces)


def _kept_symbols(view: GrammarView, shortened: Bodies, max_tokens: int) -> Flags:
    """Every rule if there is room, and otherwise those drawn and the best of the rest."""
    wanted = view.by_bits_saved
    if shortened.offsets[shortened.n_rules] > max_tokens:
        wanted = wanted[view.lengths[wanted] <= max_tokens][:_BEST_RULES]
        wanted = wanted[np.cumsum(view.lengths[wanted]) <= max_tokens]
    roots = (wanted + shortened.n_terminals).astype(np.int32)
    return derivation.symbol_counts(_with_start(shortened, roots)) > 0


def _with_start(bodies: Bodies, body: Int32s) -> Bodies:
    symbols = joined([bodies.symbols, body])
    offsets = np.append(bodies.offsets, len(symbols)).astype(np.int32)
    return bodies._replace(symbols=symbols, offsets=offsets)
