"""The entry points: sequences in, a Grammar out."""

import threading
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from grammar._core import derivation
from grammar._core.bodies import Bodies, Int32s
from grammar._core.sequitur import Builder
from grammar.alphabet import Alphabet, Kind, Spelling, common_kind
from grammar.inducing.mdl import minimise
from grammar.inducing.methods import METHODS, Method
from grammar.inducing.pruning import keep_repeated
from grammar.inputs import check_total, each_sequence, whole_number
from grammar.model import Grammar, grammar_of


def induce(
    sequence: Iterable[Hashable], *, method: Method = "sequitur", k: int = 2, mdl: bool = False
) -> Grammar:
    """Find the repeated structure in one sequence.

    Args:
        sequence: A `str`, `bytes`, one-dimensional array, CPU tensor, pandas Series, or any
            iterable of hashable tokens.
        method: "sequitur" and "repair" take linear time. "iggi" replaces the pair that lowers
            the description length most, until none does.
        k: Keep only the rules that the input uses at least this often.
        mdl: Search for a grammar with a shorter description, which drops chance repeats.
    """
    return _induce([sequence], method, k, mdl, name_culprit=False)


def induce_many(
    sequences: Iterable[Iterable[Hashable]],
    *,
    method: Method = "sequitur",
    k: int = 2,
    mdl: bool = False,
) -> Grammar:
    """Find the rules that several sequences share. No rule spans two of them.

    `sequences` may also be a two-dimensional array, with a sequence per row. The other arguments
    are those of `induce`.
    """
    return _induce(each_sequence(sequences), method, k, mdl, name_culprit=True)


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
        k = _check_regularisers(k, mdl)
        with self._exclusive():
            bodies = self._builder.bodies(self._is_open)
            spelling = Spelling(self._alphabet.tokens, self._kind)
        return grammar_of(_regularise(derivation.rewrite(bodies), k, mdl), spelling)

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


def _induce(
    sequences: Iterable[object], method: str, k: int, mdl: bool, *, name_culprit: bool
) -> Grammar:
    if not isinstance(method, str) or method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(map(repr, METHODS))}, not {method!r}")
    k = _check_regularisers(k, mdl)
    alphabet = Alphabet()
    encoded: list[Int32s] = []
    kind: Kind = "list"
    total = 0
    for sequence in sequences:
        try:
            codes, own_kind = alphabet.encode(sequence, total + 1)
        except (TypeError, ValueError) as error:
            if name_culprit:
                error.add_note(
                    f"This is in sequence {len(encoded)}; for a single one, call induce."
                )
            raise
        kind = common_kind(kind, own_kind) if encoded else own_kind
        encoded.append(codes)
        total += len(codes) + 1
    bodies = METHODS[method](len(alphabet.tokens), encoded)
    return grammar_of(_regularise(bodies, k, mdl), Spelling(alphabet.tokens, kind))


def _check_regularisers(k: int, mdl: bool) -> int:
    if not isinstance(mdl, bool | np.bool_):
        raise TypeError(f"mdl must be True or False, not {mdl!r}")
    return whole_number(k, "k", minimum=1)


def _regularise(bodies: Bodies, k: int, mdl: bool) -> Bodies:
    if k > 2:  # every method's rules are used twice already
        bodies = keep_repeated(bodies, k)
    return minimise(bodies, k) if mdl else bodies
