"""The moves that an agent chooses among."""

import operator
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from agrl.errors import InputError

Macro = tuple[int, ...]


class ActionSet:
    """The primitives and then the macros. It only grows, so a move's id never changes.

    Iterating gives each move in the environment's own action values. `moves` gives it as ids of
    primitives, which differ where the environment's actions do not start at 0.
    """

    def __init__(self, actions: range, macros: Iterable[Macro] = ()) -> None:
        self.actions = actions
        self.moves: list[Macro] = [(primitive,) for primitive in range(len(actions))]
        self.extend(macros)

    def __len__(self) -> int:
        return len(self.moves)

    def __getitem__(self, move: int) -> Macro:
        return tuple(self.actions[primitive] for primitive in self.moves[move])

    def __iter__(self) -> Iterator[Macro]:
        return map(self.__getitem__, range(len(self)))

    @property
    def n_primitives(self) -> int:
        return len(self.actions)

    @property
    def macros(self) -> list[Macro]:
        return list(self)[self.n_primitives :]

    def extend(self, macros: Iterable[Macro]) -> None:
        self.moves += [tuple(map(self.actions.index, macro)) for macro in macros]


def check_macros(macros: Any, actions: range) -> tuple[Macro, ...]:
    """A user's macros as tuples of ints, each new, of two steps or more, and playable."""
    if not _is_ordered(macros):
        raise InputError(f"macros must be a list of tuples of actions, not {macros!r}")
    checked: dict[Macro, int] = {}
    for number, entry in enumerate(macros, 1):
        try:
            macro = _whole_numbers(entry)
        except TypeError:
            raise InputError(
                f"macro {number} is {entry!r}; each must be a sequence of whole numbers, "
                "as in [(0, 1, 0), (2, 2)]"
            ) from None
        if len(macro) < 2:
            raise InputError(
                f"macro {number} is {list(macro)}; a macro needs two actions or more, "
                "and the primitives are always there"
            )
        if strangers := [action for action in macro if action not in actions]:
            raise InputError(
                f"macro {number} has the action {strangers[0]}, "
                f"but this environment's actions are {actions[0]} to {actions[-1]}"
            )
        if checked.setdefault(macro, number) != number:
            raise InputError(f"macro {number} repeats macro {checked[macro]}; remove one")
    return tuple(checked)


def _is_ordered(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Set | Mapping)


def _whole_numbers(entry: Any) -> Macro:
    items = list(entry)
    if not _is_ordered(entry) or any(isinstance(item, bool) for item in items):
        raise TypeError(entry)
    return tuple(map(operator.index, items))
