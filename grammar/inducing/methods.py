"""The methods of induction, each from sequences of codes to a grammar."""

from collections.abc import Callable
from typing import Literal

from grammar._core import derivation
from grammar._core.bodies import Bodies
from grammar._core.pairs import replace_pairs
from grammar._core.priorities import MostFrequent, MostSaving
from grammar._core.sequitur import Builder
from grammar.inducing.limits import Limits
from grammar.inducing.pruning import keep_shared
from grammar.inducing.smallest import smallest

Method = Literal["sequitur", "repair", "iggi", "smallest"]

# Under a cap, more rules are made than may stay. An early pair is often only a step to a longer
# rule, which shows once that rule exists.
_CANDIDATES_A_RULE = 2
_SPARE_CANDIDATES = 100  # even one long rule may be built from many pieces at once


def _sequitur(sequences: Bodies, limits: Limits) -> Bodies:
    builder = Builder()
    builder.add_sequences(sequences)
    bodies = builder.bodies(False)
    del builder  # its tables are most of the memory in use
    return derivation.rewrite(bodies)


def _repair(sequences: Bodies, limits: Limits) -> Bodies:
    return keep_shared(replace_pairs(sequences, MostFrequent(), *_caps(limits)))


def _iggi(sequences: Bodies, limits: Limits) -> Bodies:
    return derivation.rewrite(replace_pairs(sequences, MostSaving(), *_caps(limits)))


def _caps(limits: Limits) -> tuple[int, int]:
    """How many rules pair replacement may make, and how long."""
    return _CANDIDATES_A_RULE * limits.max_rules + _SPARE_CANDIDATES, limits.max_length


METHODS: dict[str, Callable[[Bodies, Limits], Bodies]] = {
    "sequitur": _sequitur,
    "repair": _repair,
    "iggi": _iggi,
    "smallest": smallest,
}
