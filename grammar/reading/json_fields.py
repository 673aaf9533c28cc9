"""Finds fields in JSON objects, by name or by a dotted path."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any, NamedTuple

from grammar.reading import names
from grammar.reading.cells import folded
from grammar.reading.json_values import Item
from grammar.storage.tokens import MAX_NESTING

_Object = tuple[tuple[str, Any], ...]
_KEY = itemgetter(0)


class Gathered(list[Any]):
    """What a path finds in each object of a list, with None where it finds nothing."""


class _Plan(NamedTuple):
    """Where the paths lead in objects with certain keys. A slot is a path's index."""

    ends: list[tuple[int, int]]  # a slot, and the index of its member
    parents: list[tuple[int, str, list[int]]]  # a member's index, its path, and the slots inside it


class Fields:
    def __init__(self, paths: list[str]) -> None:
        if any(path.count(".") >= MAX_NESTING for path in paths):
            raise ValueError(f"a path has more than {MAX_NESTING} parts; flatten the JSON")
        self._paths = paths
        self._plans: dict[tuple[str, ...], _Plan] = {}  # most objects share their keys
        self._seen: dict[str, None] = {}  # every path, in order
        self._twinned: set[str] = set()  # paths that one object has in two spellings
        self._respelt: set[str] = set()  # paths that were found in another spelling
        self.outer_list = ""  # the path of a list whose objects had lists of their own

    def values(self, record: _Object, prefix: str = "") -> list[Any]:
        """A value for each path, which is None where the record lacks it."""
        shape = (prefix, *map(_KEY, record))
        ends, parents = self._plans.get(shape) or self._plans.setdefault(shape, self._plan(*shape))
        row: list[Any] = [None] * len(self._paths)
        for index, path, slots in parents:
            if type(value := record[index][1]) in (tuple, list):
                inner = (self.values if type(value) is tuple else self._gathered)(value, path)
                for slot in slots:
                    row[slot] = inner[slot] if row[slot] is None else row[slot]
        for slot, index in ends:  # a name that itself has a dot comes before a path
            row[slot] = record[index][1]
        return row

    def check_found(self) -> None:
        for path in self._paths if self._plans else ():
            if folded(path) not in map(folded, self._seen):
                names.find(path, list(self._seen), "field")

    def _gathered(self, array: list[Any], prefix: str) -> list[Gathered]:
        """An object's own values are repeated beside each that comes from a list inside it."""
        columns = [Gathered() for _ in self._paths]
        for each in array:
            row = self.values(each if type(each) is tuple else (), prefix)
            inner = []
            if Gathered in map(type, row):
                self.outer_list = prefix[:-1]
                inner = list(in_step(row, Gathered, self._paths))
            for values in inner or [[None if type(v) is Gathered else v for v in row]]:
                for column, value in zip(columns, values, strict=True):
                    column.append(value)
        return columns

    def _plan(self, prefix: str, *keys: str) -> _Plan:
        own = [prefix + key for key in keys]
        self._seen |= dict.fromkeys(own)
        plan = _Plan([], [])
        for slot, path in enumerate(self._paths):
            spellings = [name for name in own if folded(name) == folded(path)]
            if spellings and (path in own or path not in self._twinned):
                plan.ends.append((slot, names.find(path, own, "field")))
                self._respelt |= {path} - set(own)
            if spellings[1:]:  # a record with both shows that they are different fields
                self._twinned.add(path)
                if path in self._respelt:
                    raise ValueError(f"{names.listing(spellings)} are two fields; rename one")
        for index, name in enumerate(own):
            inside = [folded(path).startswith(f"{folded(name)}.") for path in self._paths]
            if any(inside):
                plan.parents.append((index, f"{name}.", [i for i, it in enumerate(inside) if it]))
        return plan


def in_step(row: list[Any], kind: type[list[Any]], paths: list[str]) -> Iterator[list[Any]]:
    """A row for each item of the values that are of this kind of list. The others are repeated."""
    lengths = {len(v): path for v, path in zip(row, paths, strict=True) if isinstance(v, kind)}
    if len(lengths) > 1:
        both = " and ".join(f"{length:,} values in {path!r}" for length, path in lengths.items())
        raise ValueError(f"a record has {both}; columns must be equally long")
    for index in range(max(lengths)):
        yield [value[index] if isinstance(value, kind) else value for value in row]


def frame_rows(frame: _Object, field: str) -> list[Item]:
    """The rows of what pandas' `to_json` writes: an object for each column, keyed by the index."""
    if not frame or not all(isinstance(column, tuple) for _, column in frame):
        return []
    index, *others = ([key for key, _ in column] for _, column in frame)
    has_field = folded(field) in (folded(name) for name, _ in frame)
    is_frame = all(map(str.isdecimal, index)) or (others and has_field)
    if not is_frame or any(other != index for other in others):
        return []
    return [
        (f"row {key}", tuple((name, column[row][1]) for name, column in frame))
        for row, key in enumerate(index)
    ]
