"""An environment's actions with their values, names and masks; macros; and the action set."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agrl.errors import InputError, suggestion

Macro = tuple[int, ...]
Mask = NDArray[np.bool_]  # true where an action is allowed; None stands for all


@dataclass(frozen=True)
class Actions:
    """A primitive is a position in `names`. Its value, which macros hold, counts from `first`.

    A MultiDiscrete space has a primitive for each combination, with the last choice changing
    fastest. `choices` has each dimension's first value and size, and `shape` and `dtype` are
    those of the array that the environment takes.
    """

    names: tuple[str, ...]
    first: int = 0
    frame_skip: int | None = None  # None where the environment does not say
    choices: tuple[tuple[int, int], ...] = ()
    shape: tuple[int, ...] = ()
    dtype: str = "int64"

    @property
    def values(self) -> range:
        return range(self.first, self.first + len(self.names))

    @property
    def is_named(self) -> bool:
        return self.names != tuple(map(str, self.values))

    def name(self, value: int) -> str:
        return self.names[value - self.first]

    def spell(self, macro: Sequence[int]) -> str:
        return spell(macro, self.name)

    def for_env(self, primitive: int) -> Any:
        """What `env.step` takes."""
        if not self.choices:
            return self.first + primitive
        starts, sizes = zip(*self.choices, strict=True)
        choices = np.add(starts, np.unravel_index(primitive, sizes))
        return choices.astype(self.dtype).reshape(self.shape)

    def has_names(self, names: Sequence[str]) -> bool:
        """Whether a file's list of names can mean these actions. Numbers stand in for none."""
        return list(names) in (list(self.names), list(map(str, self.values)))

    def allows_frame_skip(self, frame_skip: int | None) -> bool:
        return None in (frame_skip, self.frame_skip) or frame_skip == self.frame_skip

    def agrees_with(self, earlier: "Actions") -> bool:
        return (
            (self.values, self.choices) == (earlier.values, earlier.choices)
            and self.has_names(earlier.names)
            and self.allows_frame_skip(earlier.frame_skip)
        )

    def mask(self, given: Any) -> Mask | None:
        """(n_primitives,) from an environment's mask, or None if it allows everything."""
        if given is None:
            return None
        sizes = [size for _, size in self.choices]
        # For MultiDiscrete, gymnasium has a mask for each dimension and sb3-contrib joins them.
        flags = np.hstack(given) if isinstance(given, tuple) else np.ravel(given)
        if flags.dtype.kind not in "biuf" or ((flags != 0) & (flags != 1)).any():
            raise InputError(f"an action mask must hold only 0 and 1, unlike {given!r}")
        mask: Mask = flags.astype(bool)
        if sizes and len(mask) == sum(sizes):
            mask = reduce(np.logical_and.outer, np.split(mask, np.cumsum(sizes)[:-1])).ravel()
        if len(mask) != len(self.names):
            raise InputError(
                f"the action mask has {len(mask)} entries, and there are {len(self.names)} actions"
            )
        return None if mask.all() else mask

    def value_of(self, action: int | str | tuple[int, ...]) -> int:
        """The value of an action that is given by value, by name, or as MultiDiscrete choices."""
        if isinstance(action, str):
            wanted, names = action.strip().upper(), [name.upper() for name in self.names]
            if wanted not in names:
                raise InputError(
                    f"there is no button {action!r} here.{suggestion(action, self.names)} "
                    f"The buttons are {', '.join(self.names)}"
                )
            return self.values[names.index(wanted)]
        if isinstance(action, tuple) and self.choices and len(action) == len(self.choices):
            starts, sizes = zip(*self.choices, strict=True)
            offsets = np.subtract(action, starts)
            if ((offsets >= 0) & (offsets < sizes)).all():
                return int(np.ravel_multi_index(tuple(offsets), sizes))
        elif isinstance(action, int) and action in self.values:
            return action
        raise InputError(
            f"there is no action {action} here; "
            f"this environment's actions are {self.values[0]} to {self.values[-1]}"
        )

    def check_macros(self, macros: Any) -> tuple[Macro, ...]:
        """A user's macros as tuples of values, each playable."""
        by_value = []
        for number, macro in enumerate(as_macros(macros), 1):
            try:
                by_value.append(tuple(map(self.value_of, macro)))
            except InputError as error:
                raise InputError(f"macro {number}: {error}") from None
        return tuple(as_macros(by_value))  # a name and a value may have hidden a repeat


def spell(macro: Sequence[Any], name_of: Callable[[Any], str]) -> str:
    """A macro by name, such as `UP*3 FIRE`."""
    runs = ((name_of(action), len(list(run))) for action, run in groupby(macro))
    return " ".join(name if count == 1 else f"{name}*{count}" for name, count in runs)


def as_macros(macros: Any) -> list[tuple[Any, ...]]:
    """A user's macros as tuples of plain actions, each new and of two steps or more."""
    if not is_ordered(macros):
        raise InputError(f"macros must be a list of tuples of actions, not {macros!r}")
    numbers: dict[tuple[Any, ...], int] = {}
    for number, entry in enumerate(macros, 1):
        try:
            macro = tuple(map(as_action, entry if is_ordered(entry) else [None]))
        except TypeError:
            raise InputError(
                f"macro {number} is {entry!r}; each must be a sequence of whole numbers or of "
                "names, as in [(0, 1, 0), (2, 2)]"
            ) from None
        if len(macro) < 2:
            raise InputError(
                f"macro {number} is {list(macro)}; a macro needs two actions or more, "
                "and the primitives are always there"
            )
        if numbers.setdefault(macro, number) != number:
            raise InputError(f"macro {number} repeats macro {numbers[macro]}; remove one")
    return list(numbers)


def as_action(item: Any) -> int | str | tuple[int, ...]:
    """A value, a name, or the choices of a MultiDiscrete action. Anything else is a TypeError."""
    if isinstance(item, str):
        return str(item)
    if isinstance(item, np.ndarray) and item.ndim:
        item = item.ravel().tolist()
    if isinstance(item, list | tuple):
        return tuple(map(_whole_number, item))
    return _whole_number(item)


def is_ordered(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Set | Mapping)


def _whole_number(item: Any) -> int:
    if isinstance(item, bool):
        raise TypeError(item)
    return operator.index(item)


class ActionSet:
    """The primitives and then the macros. It only grows, so a move's id never changes.

    Iterating gives each move in the environment's own action values. `moves` gives it as ids of
    primitives, which differ where the values do not start at 0.
    """

    def __init__(self, values: range, macros: Iterable[Macro] = ()) -> None:
        self.values = values
        self.moves: list[Macro] = [(primitive,) for primitive in range(len(values))]
        self.extend(macros)

    def __len__(self) -> int:
        return len(self.moves)

    def __getitem__(self, move: int) -> Macro:
        return tuple(self.values[primitive] for primitive in self.moves[move])

    def __iter__(self) -> Iterator[Macro]:
        return map(self.__getitem__, range(len(self)))

    @property
    def n_primitives(self) -> int:
        return len(self.values)

    @property
    def macros(self) -> list[Macro]:
        return list(self)[self.n_primitives :]

    @property
    def first_primitives(self) -> list[int]:
        return [move[0] for move in self.moves]

    def extend(self, macros: Iterable[Macro]) -> None:
        """Add those that are new."""
        moves = (tuple(map(self.values.index, macro)) for macro in macros)
        self.moves = list(dict.fromkeys([*self.moves, *moves]))
