"""Writes new sequences with a grammar's rules, and expands them again.

A token that the grammar has never seen gets a code after those of its own tokens.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from grammar._core import derivation
from grammar._core.bodies import Bodies, Flags, Int32s, Int64s
from grammar.alphabet import Alphabet, Spelling, fitting_kind
from grammar.facts import Facts
from grammar.inputs import check_total


def encode(
    sequence: Iterable[Hashable], spelling: Spelling, facts: Facts, symbol: Callable[[int], Any]
) -> list[Any]:
    """The fewest symbols. `symbol` turns one of the grammar's codes into its token or rule."""
    codes, unknown = _number(sequence, spelling)
    n_known = len(spelling.tokens)
    strangers = (unknown[code - n_known] for code in codes[codes >= n_known].tolist())
    # Unknown tokens match no rule, so the parse sees them all as one terminal.
    return [
        next(strangers) if code == n_known else symbol(code - (code > n_known))
        for code in facts.fewest_symbols(np.minimum(codes, n_known)).tolist()
    ]


def decode(
    tokens: Iterable[Hashable],
    rules: Int32s,
    is_rule: Flags,
    spelling: Spelling,
    bodies: Bodies,
    rule_lengths: Int64s,
) -> Any:
    """Expand symbols, of which `is_rule` says whether each is the next rule or the next token."""
    lengths = np.ones(len(is_rule), np.int64)
    lengths[is_rule] = rule_lengths[rules]
    check_total(int(lengths.sum()))
    from_rule = np.repeat(is_rule, lengths)
    n_known = bodies.n_terminals
    codes = np.empty(len(from_rule), np.int32)
    codes[from_rule] = derivation.expand(bodies, rules + n_known, int(from_rule.sum()))
    codes[~from_rule], unknown = _number(tokens, spelling)
    if not unknown:
        return spelling.spell(codes)
    # Only the tokens in use are listed, since the grammar's own may be millions.
    used, places = np.unique(codes, return_inverse=True)
    listed = [
        spelling.tokens[code] if code < n_known else unknown[code - n_known]
        for code in used.tolist()
    ]
    return Spelling(listed, fitting_kind(unknown, spelling.kind)).spell(places.astype(np.int32))


def _number(tokens: Iterable[Hashable], spelling: Spelling) -> tuple[Int32s, list[Hashable]]:
    """The code of each token, and the unknown tokens in the order of theirs."""
    alphabet = Alphabet()
    own_codes, _ = alphabet.encode(tokens)
    codes = np.array([spelling.codes.get(token, -1) for token in alphabet.tokens], np.int32)
    unknown = np.flatnonzero(codes < 0)
    codes[unknown] = len(spelling.tokens) + np.arange(len(unknown))
    return codes[own_codes], [alphabet.tokens[code] for code in unknown.tolist()]
