"""A grammar's tokens and rules as integer ids."""

import os
import reprlib
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np

from grammar._core import derivation
from grammar._core.bodies import Bodies, Int32s, joined
from grammar.parsing import recoding
from grammar.parsing.parser import UNKNOWN
from grammar.render.quoting import printable
from grammar.sequences.alphabet import Alphabet, Spelling, fitting_kind
from grammar.sequences.inputs import as_sequence, check_total, whole_number
from grammar.sequences.view import GrammarView
from grammar.storage import document, pickling
from grammar.storage.atomic import write_atomically

_ID_RANGE = np.iinfo(np.int32)


class Tokenizer:
    """Ids count the grammar's tokens first, and then its rules. `Grammar.tokenizer` makes these."""

    def __init__(self, view: GrammarView) -> None:
        self._view = view

    @cached_property
    def vocabulary(self) -> tuple[tuple[Hashable, ...], ...]:
        """The tokens that each id stands for."""
        spelling = self._view.spelling
        return (*zip(spelling.tokens), *spelling.tuples(self._view.patterns()))

    def encode(self, sequence: Iterable[Hashable], *, unknown: int | None = None) -> Int32s:
        """The fewest ids that spell a sequence.

        `unknown` is the id for a token never seen. With None, that is an error.
        """
        coded = recoding.code_one(sequence, self._view.spelling)
        recoding.refuse_batch(coded, self._view.spelling)
        return self._parse(coded, unknown)[0]

    def encode_many(
        self, sequences: Iterable[Iterable[Hashable]], *, unknown: int | None = None
    ) -> list[Int32s]:
        """What `encode` gives for each sequence, in one pass."""
        coded = recoding.code_each(sequences, self._view.spelling, for_one="call encode")
        ids, offsets = self._parse(coded, unknown)
        return [ids[start:stop] for start, stop in pairwise(offsets.tolist())]

    def decode(self, ids: Iterable[int]) -> Any:
        """The tokens that the ids spell, as the kind of sequence that `Grammar.expand` gives."""
        symbols = _checked_ids(ids, len(self._lengths))
        length = int(self._lengths[symbols].sum())
        check_total(length)
        return self._view.spelling.spell(derivation.expand(self._view.bodies, symbols, length))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the vocabulary, and none of the input, as JSON for `Tokenizer.load`."""
        saved = document.Document(self._view.bodies, self._view.spelling)
        write_atomically(path, document.serialise(saved, document.TOKENIZER))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a file made by `save`, and check all of it."""
        name = printable(os.fspath(path))
        bodies, spelling, _ = document.parse(Path(path).read_bytes(), name, document.TOKENIZER)
        return cls(GrammarView(bodies, spelling))

    def __getstate__(self) -> dict[str, Any]:
        return pickling.to_state(_without_input(self._view.bodies), self._view.spelling)

    def __setstate__(self, state: object) -> None:
        self._view = GrammarView(*pickling.from_state(state))

    def __repr__(self) -> str:
        bodies = self._view.bodies
        return f"<Tokenizer: tokens={bodies.n_terminals}, rules={bodies.n_rules}>"

    @cached_property
    def _lengths(self) -> Int32s:
        """The tokens that each id spells."""
        ones = np.ones(self._view.bodies.n_terminals, np.int32)
        return joined([ones, self._view.rule_lengths.astype(np.int32)])

    def _parse(self, coded: recoding.Coded, unknown: int | None) -> tuple[Int32s, Int32s]:
        if unknown is not None:
            unknown = whole_number(unknown, "unknown", minimum=_ID_RANGE.min)
            if unknown > _ID_RANGE.max:
                raise ValueError(f"unknown must fit an int32, and {unknown} does not")
        elif coded.unknown:
            raise ValueError(
                f"the grammar has never seen the token {reprlib.repr(coded.unknown[0])}; "
                "list it in tokenizer(alphabet=...), or list a stand-in there and pass its id "
                "as unknown"
            )
        self._view.check_spellable(with_input=False)
        ids, offsets = self._view.parser.fewest_symbols(coded.sequences)
        if unknown is not None:
            ids[ids == UNKNOWN] = unknown
        return ids, offsets


def renumbered(view: GrammarView, alphabet: Iterable[Hashable]) -> GrammarView:
    """The same rules over these tokens, in this order."""
    listed = Alphabet()
    codes, _ = listed.encode(alphabet)
    if len(repeats := np.flatnonzero(codes != np.arange(len(codes)))):
        token = listed.tokens[codes[repeats[0]]]
        raise ValueError(f"the alphabet has {reprlib.repr(token)} twice; list each token once")
    spelling = Spelling(listed.tokens, fitting_kind(listed.tokens, view.spelling.kind))
    if missing := [token for token in view.spelling.tokens if token not in spelling.codes]:
        raise ValueError(
            f"the alphabet lacks the grammar's tokens {reprlib.repr(missing)}; add them"
        )
    ids = [spelling.codes[token] for token in view.spelling.tokens]
    ids += range(len(codes), len(codes) + view.bodies.n_rules)
    symbols = np.array(ids, np.int32)[view.bodies.symbols]
    bodies = view.bodies._replace(n_terminals=len(codes), symbols=symbols)
    return GrammarView(_without_input(bodies), spelling)


def _without_input(bodies: Bodies) -> Bodies:
    """A grammar whose one sequence lists every id, which keeps them in order as it loads."""
    n_terminals, n_rules, symbols, offsets = bodies
    every_id = np.arange(n_terminals + n_rules, dtype=np.int32)
    symbols = joined([symbols[: offsets[n_rules]], every_id])
    offsets = np.append(offsets[: n_rules + 1], np.int32(len(symbols)))
    return Bodies(n_terminals, n_rules, symbols, offsets)


def _checked_ids(ids: Iterable[int], n_ids: int) -> Int32s:
    listed = as_sequence(ids)
    if isinstance(listed, np.ndarray) and listed.dtype.kind in "iu":
        array = listed.copy()  # no other thread can change it after the check
    else:
        values = list(listed)
        for kind in set(map(type, values)):
            if kind is bool or not issubclass(kind, int | np.integer):
                raise TypeError(f"ids are whole numbers in one sequence, not {kind.__name__}")
        array = np.array(values, object)  # any size fits, until the range is checked
    if len(strays := np.flatnonzero((array < 0) | (array >= n_ids))):
        raise ValueError(
            f"id {array[strays[0]]} at position {strays[0]} is out of range: "
            f"the vocabulary has {n_ids:,} ids, from 0; leave out padding and unknown ids"
        )
    return array.astype(np.int32)
