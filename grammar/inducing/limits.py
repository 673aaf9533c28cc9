"""What the user asks of a grammar's rules, whichever method finds them."""

from typing import NamedTuple, Self

from grammar._core.bodies import MAX_TOKENS
from grammar.sequences.inputs import whole_number


class Limits(NamedTuple):
    """No grammar comes near MAX_TOKENS rules, or a rule that long, so that stands for no cap."""

    k: int
    max_rules: int
    max_length: int

    @classmethod
    def checked(cls, k: int, max_rules: int | None = None, max_length: int | None = None) -> Self:
        return cls(
            whole_number(k, "k", minimum=1),
            _cap(max_rules, "max_rules", minimum=0),
            _cap(max_length, "max_length", minimum=1),
        )


def _cap(value: int | None, name: str, *, minimum: int) -> int:
    if value is None:
        return MAX_TOKENS
    return min(whole_number(value, name, minimum=minimum), MAX_TOKENS)
