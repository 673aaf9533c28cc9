"""The methods of induction, each from sequences of codes to a grammar."""

from collections.abc import Callable
from typing import Literal

from grammar._core import derivation
from grammar._core.bodies import Bodies, Int32s, without_rules
from grammar._core.pairs import replace_pairs
from grammar._core.priorities import MostFrequent, MostSaving
from grammar._core.sequitur import Builder
from grammar.inducing.limits import Limits
from grammar.inducing.pruning import keep_shared

Method = Literal["sequitur", "repair", "iggi"]

# Under a cap, more rules are made than may stay. An early pair is often only a step to a longer
# rule, which shows once that rule exists.
_CANDIDATES_A_RULE = 2
_SPARE_CANDIDATES = 100  # even one long rule may be built from many pieces at once


def _sequitur(n_terminals: int, sequences: list[Int32s], limits: Limits) -> Bodies:
    builder = Builder()
    for codes in sequences:
        builder.extend(codes)
        builder.end_sequence()
    return derivation.rewrite(builder.bodies(False))


def _repair(n_terminals: int, sequences: list[Int32s], limits: Limits) -> Bodies:
    flat = without_rules(n_terminals, sequences)
    return keep_shared(replace_pairs(flat, MostFrequent(), *_caps(limits)))


def _iggi(n_terminals: int, sequences: list[Int32s], limits: Limits) -> Bodies:
    flat = without_rules(n_terminals, sequences)
    return derivation.rewrite(replace_pairs(flat, MostSaving(), *_caps(limits)))


def _caps(limits: Limits) -> tuple[int, int]:
    """How many rules pair replacement may make, and how long."""
    return _CANDIDATES_A_RULE * limits.max_rules + _SPARE_CANDIDATES, limits.max_length


METHODS: dict[str, Callable[[int, list[Int32s], Limits], Bodies]] = {
    "sequitur": _sequitur,
    "repair": _repair,
    "iggi": _iggi,
}
