"""A grammar's tokens and rules as integer ids."""

import reprlib
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from grammar._core import derivation
from grammar._core.bodies import Bodies, Int32s, joined
from grammar.inputs import as_sequence, check_total, whole_number
from grammar.parsing import recoding
from grammar.parsing.parser import UNKNOWN
from grammar.storage import pickling
from grammar.view import GrammarView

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

    def __getstate__(self) -> dict[str, Any]:
        """A grammar whose one sequence lists every id, so that the input stays behind."""
        n_terminals, n_rules, symbols, offsets = self._view.bodies
        every_id = np.arange(n_terminals + n_rules, dtype=np.int32)
        symbols = joined([symbols[: offsets[n_rules]], every_id])
        offsets = np.append(offsets[: n_rules + 1], np.int32(len(symbols)))
        bodies = Bodies(n_terminals, n_rules, symbols, offsets)
        return pickling.to_state(bodies, self._view.spelling)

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
                "give such tokens an id, as in unknown=len(tokenizer.vocabulary)"
            )
        ids, offsets = self._view.parser.fewest_symbols(coded.sequences)
        if unknown is not None:
            ids[ids == UNKNOWN] = unknown
        return ids, offsets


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
