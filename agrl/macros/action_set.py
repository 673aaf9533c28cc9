"""The moves that an agent chooses among."""

from collections.abc import Iterable, Iterator

from agrl.envs.actions import Macro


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
