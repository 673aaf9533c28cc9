"""The entry points: sequences in, a Grammar out."""

import threading
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from grammar._core import derivation
from grammar._core.bodies import Bodies, without_rules
from grammar._core.sequitur import Builder
from grammar.inducing.limits import Limits
from grammar.inducing.mdl import minimise
from grammar.inducing.methods import METHODS, Method
from grammar.inducing.pruning import keep_repeated, keep_within
from grammar.model import Grammar, grammar_of
from grammar.parsing.expansion import expand_starts
from grammar.sequences.alphabet import Alphabet, Kind, Spelling, common_kind
from grammar.sequences.inputs import check_total, index_of, refuse_events


def induce(
    sequence: Iterable[Hashable],
    *,
    method: Method = "sequitur",
    k: int = 2,
    mdl: bool = False,
    max_rules: int | None = None,
    max_length: int | None = None,
) -> Grammar:
    """Find the repeated structure in one sequence.

    Args:
        sequence: A `str`, `bytes`, one-dimensional array, CPU tensor, pandas Series, or any
            iterable of hashable tokens.
        method: "sequitur" and "repair" take linear time. "iggi" replaces the pair that lowers
            the description length most, until none does. "smallest" searches for the least
            `size + len(rules)`.
        k: Keep only the rules that the input uses at least this often.
        mdl: Search for a grammar with a shorter description, which drops chance repeats.
        max_rules: Keep at most this many rules: those that shorten the input most.
        max_length: Allow no rule that expands to more tokens than this.
    """
    _check_method(method)
    _check_mdl(mdl)
    limits = Limits.checked(k, max_rules, max_length)
    alphabet = Alphabet()
    codes, kind = alphabet.encode(sequence, 1)
    encoded = without_rules(len(alphabet.tokens), [codes])
    return grammar_of(_induce(encoded, method, mdl, limits), Spelling(alphabet.tokens, kind))


def induce_many(
    sequences: Iterable[Iterable[Hashable]],
    *,
    method: Method = "sequitur",
    k: int = 2,
    mdl: bool = False,
    max_rules: int | None = None,
    max_length: int | None = None,
) -> Grammar:
    """Find the rules that several sequences share. No rule spans two of them.

    `sequences` may also be a two-dimensional array, with a sequence per row. The other arguments
    are those of `induce`.
    """
    _check_method(method)
    _check_mdl(mdl)
    limits = Limits.checked(k, max_rules, max_length)
    refuse_events(sequences)
    alphabet = Alphabet()
    encoded, kind = alphabet.encode_each(sequences, for_one="call induce")
    bodies = _induce(encoded, method, mdl, limits)
    return grammar_of(bodies, Spelling(alphabet.tokens, kind), index_of(sequences))


class Sequitur:
    """Sequitur over a stream. However the input is split, the grammar is that of one call."""

    def __init__(self) -> None:
        self._alphabet = Alphabet()
        self._builder = Builder()
        self._kind: Kind = "list"
        self._is_open = True
        self._lock = threading.Lock()

    def extend(self, tokens: Iterable[Hashable]) -> None:
        """Add tokens to the current sequence.

        If a token is refused, none is added. After Ctrl-C or a MemoryError, the first ones may be.
        """
        with self._exclusive():
            try:
                codes, kind = self._alphabet.encode(tokens, self._builder.n_fed + 1)
                if not self._builder.n_terminals:  # empty pieces decide only until tokens come
                    self._kind = kind
                elif len(codes):
                    self._kind = common_kind(self._kind, kind)
                self._is_open = True
                self._builder.extend(codes)
            finally:
                self._alphabet.truncate(self._builder.n_terminals)

    def end_sequence(self) -> None:
        """Close the current sequence, even an empty one. The next `extend` begins another."""
        with self._exclusive():
            check_total(self._builder.n_fed + 1)
            self._builder.end_sequence()
            self._is_open = False

    def grammar(self, k: int = 2, mdl: bool = False) -> Grammar:
        """The grammar of everything so far. The stream can go on afterwards."""
        _check_mdl(mdl)
        limits = Limits.checked(k)
        with self._exclusive():
            bodies = self._builder.bodies(self._is_open)
            spelling = Spelling(self._alphabet.tokens, self._kind)
        bodies = keep_repeated(derivation.rewrite(bodies), limits.k)
        if mdl:
            bodies = minimise(
                bodies, expand_starts(bodies, derivation.body_lengths(bodies)), limits
            )
        return grammar_of(bodies, spelling)

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        if not self._lock.acquire(blocking=False):
            raise RuntimeError(
                "this Sequitur is in the middle of another call; give each thread its own, "
                "or share it under a lock"
            )
        try:
            yield
        finally:
            self._lock.release()


def _check_method(method: str) -> None:
    if not isinstance(method, str) or method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(map(repr, METHODS))}, not {method!r}")


def _check_mdl(mdl: bool) -> None:
    if not isinstance(mdl, bool | np.bool_):
        raise TypeError(f"mdl must be True or False, not {mdl!r}")


def _induce(sequences: Bodies, method: str, mdl: bool, limits: Limits) -> Bodies:
    bodies = keep_within(METHODS[method](sequences, limits), sequences, limits)
    return minimise(bodies, sequences, limits) if mdl else bodies
