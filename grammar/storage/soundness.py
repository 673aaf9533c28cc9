"""Proves that arrays from outside are a grammar, since the compiled kernels trust their input."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from grammar._core import derivation
from grammar._core.bodies import MAX_TOKENS, Bodies, Int32s, Int64s, joined
from grammar.sequences.alphabet import Spelling
from grammar.sequences.inputs import check_token
from grammar.storage import kinds


class NewerVersionError(ValueError):
    """Not damage, so the remedy differs."""


def check_version(version: object, latest: int) -> None:
    if type(version) is not int or version < 1:
        raise ValueError("its version is not a whole number from 1 up")
    if version > latest:
        raise NewerVersionError(
            f"it has format version {version}, and this release reads up to {latest}; "
            "upgrade action-grammar"
        )


def sound_grammar(
    kind: object, tokens: Sequence[Any], n_rules: int, symbols: Int64s, offsets: Int64s
) -> tuple[Bodies, Spelling]:
    """Check everything, and number tokens and rules as induction does, which `==` relies on."""
    _check_tokens(tokens)
    _check_layout(n_rules, symbols, offsets)
    _check_references(len(tokens), n_rules, symbols, offsets)
    stored = Bodies(len(tokens), n_rules, symbols.astype(np.int32), offsets.astype(np.int32))
    if derivation.body_lengths(stored)[n_rules:].sum() + stored.n_starts > MAX_TOKENS:
        raise ValueError(f"it expands to more than the limit of {MAX_TOKENS:,} tokens")
    unused = np.flatnonzero(derivation.symbol_counts(stored) == 0)
    if len(unused):
        symbol = int(unused[0])
        name = f"token {symbol}" if symbol < len(tokens) else f"rule {symbol - len(tokens)}"
        raise ValueError(f"no sequence uses {name}")
    order = _terminals_by_first_appearance(stored)
    renamed = np.arange(len(tokens) + n_rules, dtype=np.int32)
    renamed[order] = np.arange(len(order))
    bodies = derivation.rewrite(stored._replace(symbols=renamed[stored.symbols]))
    return bodies, Spelling([tokens[code] for code in order.tolist()], kinds.check(kind, tokens))


def _check_tokens(tokens: Sequence[Any]) -> None:
    codes: dict[Any, int] = {}
    for code, token in enumerate(tokens):
        try:
            first = codes.setdefault(check_token(token), code)
        except (TypeError, ValueError, ArithmeticError, RecursionError):
            raise ValueError(f"token {code} is NaN, unhashable or nested too deeply") from None
        if first != code:
            raise ValueError(f"tokens {first} and {code} are equal")


def _check_layout(n_rules: int, symbols: Int64s, offsets: Int64s) -> None:
    if len(symbols) + len(offsets) > MAX_TOKENS + 1:
        raise ValueError(f"it has more than the limit of {MAX_TOKENS:,} symbols")
    sizes = np.diff(offsets)
    if not 0 <= n_rules < len(offsets) or offsets[0] or offsets[-1] != len(symbols):
        raise ValueError("its bodies do not add up to its symbols")
    if (sizes < 0).any():
        raise ValueError("its bodies overlap")
    if len(short := np.flatnonzero(sizes[:n_rules] < 2)):
        raise ValueError(f"rule {short[0]} has fewer than two symbols")


def _check_references(n_terminals: int, n_rules: int, symbols: Int64s, offsets: Int64s) -> None:
    if len(dangling := symbols[(symbols < 0) | (symbols >= n_terminals + n_rules)]):
        raise ValueError(f"symbol {dangling[0]} is dangling: it names no token and no rule")
    owners = np.repeat(np.arange(n_rules), np.diff(offsets[: n_rules + 1]))
    named = symbols[: len(owners)] - n_terminals
    if len(ahead := np.flatnonzero(named >= owners)):
        raise ValueError(
            f"rule {owners[ahead[0]]} names rule {named[ahead[0]]}, "
            "but a rule may name only earlier ones, so that there is no cycle"
        )


def _terminals_by_first_appearance(bodies: Bodies) -> Int32s:
    """Wraps each terminal in a rule of its own, which `rewrite` lists as its walk meets them."""
    n = bodies.n_terminals
    terminals = np.arange(n, dtype=np.int32)
    symbols, offsets = (
        joined([terminals, bodies.symbols + n]),
        joined([terminals, bodies.offsets + n]),
    )
    walked = derivation.rewrite(Bodies(n, n + bodies.n_rules, symbols, offsets)).symbols
    return walked[walked < n]
