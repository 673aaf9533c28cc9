"""The methods of induction, each from sequences of codes to a grammar."""

from collections.abc import Callable
from typing import Literal

from grammar._core import derivation
from grammar._core.bodies import Bodies, Int32s, without_rules
from grammar._core.pairs import replace_pairs
from grammar._core.priorities import MostFrequent, MostSaving
from grammar._core.sequitur import Builder
from grammar.inducing.pruning import keep_shared

Method = Literal["sequitur", "repair", "iggi"]


def _sequitur(n_terminals: int, sequences: list[Int32s]) -> Bodies:
    builder = Builder()
    for codes in sequences:
        builder.extend(codes)
        builder.end_sequence()
    return derivation.rewrite(builder.bodies(False))


def _repair(n_terminals: int, sequences: list[Int32s]) -> Bodies:
    return keep_shared(replace_pairs(without_rules(n_terminals, sequences), MostFrequent()))


def _iggi(n_terminals: int, sequences: list[Int32s]) -> Bodies:
    return derivation.rewrite(replace_pairs(without_rules(n_terminals, sequences), MostSaving()))


METHODS: dict[str, Callable[[int, list[Int32s]], Bodies]] = {
    "sequitur": _sequitur,
    "repair": _repair,
    "iggi": _iggi,
}
