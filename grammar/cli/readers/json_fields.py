"""Finds fields in JSON objects: by name, by a dotted path, or as the columns of one object."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from operator import itemgetter
from typing import Any

from grammar.cli.readers import names
from grammar.cli.readers.json_values import Item
from grammar.cli.readers.options import Reading
from grammar.plumbing.folding import folded
from grammar.storage.tokens import MAX_NESTING

_Object = tuple[tuple[str, Any], ...]
_Picker = Callable[[tuple[Any, ...]], tuple[Any, ...]]


class Gathered(list[Any]):
    """What a path finds in each object of a list, with None where it finds nothing."""


class Records:
    """JSON objects, read by column. Most share their names, so those are looked up only once."""

    def __init__(self, items: Iterable[Item], fields: list[str]) -> None:
        """Only the values of `fields` are kept."""
        wanted = set(map(folded, fields))
        self.places: list[str] = []
        self._rows: list[tuple[Any, ...]] = []
        self._shapes: list[tuple[str, ...]] = []  # for each row, the names of its values
        pickers: dict[tuple[str, ...], tuple[_Picker, tuple[str, ...]]] = {}
        for place, record in items:
            if not isinstance(record, tuple):
                raise ValueError(f"{place or 'this'} is not a JSON object; leave out --field")
            keys, row = zip(*record, strict=True) if record else ((), ())
            pick, shape = pickers.get(keys) or pickers.setdefault(keys, _picker(keys, wanted))
            self.places.append(place)
            self._rows.append(pick(row))
            self._shapes.append(shape)
        self._names = list(dict.fromkeys(chain.from_iterable(pickers)))

    def column(self, field: str) -> list[Any]:
        """The field's value in each record, and None where a record lacks it."""
        if not field or not self._rows:
            return [None] * len(self._rows)
        key = self._names[names.find(field, self._names, "field")]
        spellings = {name for name in self._names if folded(name) == folded(key)}
        shapes = set(self._shapes)
        if any(len(spellings.intersection(shape)) > 1 for shape in shapes):
            spellings = {key}  # a record with both shows that they are different fields
        indices = {
            shape: None if spellings.isdisjoint(shape) else names.find(key, shape, "field")
            for shape in shapes
        }
        if len(shapes) == 1 and (index := indices[self._shapes[0]]) is not None:
            return list(map(itemgetter(index), self._rows))
        return [
            None if (index := indices[shape]) is None else row[index]
            for shape, row in zip(self._shapes, self._rows, strict=True)
        ]


def _picker(keys: tuple[str, ...], wanted: set[str]) -> tuple[_Picker, tuple[str, ...]]:
    """What takes the wanted values from a record with these keys, and the names of those."""
    indices = [index for index, key in enumerate(keys) if folded(key) in wanted] or [0]
    # Given one index, `itemgetter` would give no tuple.
    pick = itemgetter(*indices) if indices[1:] else itemgetter(slice(indices[0], indices[0] + 1))
    return pick, pick(keys)


def records(items: Iterable[Item], reading: Reading, *, is_one_object: bool) -> Records:
    fields = [name for name in (reading.field, reading.by, reading.label, reading.order_by) if name]
    paths = _Paths(fields)
    if is_one_object:
        items = _frame_rows(next(iter(items))[1], reading.field) or items

    def rows() -> Iterator[Item]:
        for place, record in items:
            record = paths.opened(record)
            if is_one_object or paths.has_met_a_list:
                yield from _column_rows(place, record, reading)
            else:
                yield place, record

    found = Records(rows() if is_one_object or paths.parents else items, fields)
    for field in fields if paths.seen else ():
        names.find(field, list(paths.seen), "field")
    return found


class _Paths:
    """Lifts nested members to the top of their record, under their dotted names."""

    def __init__(self, fields: list[str]) -> None:
        self.parents: dict[str, list[str]] = {}  # each with the fields that are inside it
        self.seen: dict[str, None] = {}  # every name, in order
        self.has_met_a_list = False
        for field in fields:
            if field.count(".") >= MAX_NESTING:
                raise ValueError(f"a path has more than {MAX_NESTING} parts; flatten the JSON")
            for stop in (index for index, char in enumerate(field) if char == "."):
                self.parents.setdefault(folded(field[:stop]), []).append(field)

    def opened(self, record: Any, prefix: str = "") -> Any:
        if not isinstance(record, tuple):
            return record
        members = [(prefix + name, value) for name, value in record] if prefix else record
        inner: list[tuple[str, Any]] = []
        for name, value in members:
            self.seen[name] = None
            if type(value) is tuple and folded(name) in self.parents:
                inner += self.opened(value, f"{name}.")
            elif type(value) is list and folded(name) in self.parents:
                self.has_met_a_list = True
                inner += self._gathered(value, name)
        if not inner:
            return tuple(members)
        own = dict(members)  # a name that itself has a dot comes before a path
        return (*members, *[member for member in inner if member[0] not in own])

    def _gathered(self, array: list[Any], name: str) -> Iterator[tuple[str, Gathered]]:
        objects = [
            _by_folded_name(self.opened(each, f"{name}.")) if isinstance(each, tuple) else {}
            for each in array
        ]
        for field in dict.fromkeys(self.parents[folded(name)]):
            values = Gathered()
            for value in (each.get(folded(field)) for each in objects):
                # Every object adds something, so that lists of one length are in step.
                values += (value or [None]) if isinstance(value, Gathered) else [value]
            yield field, values


def _by_folded_name(record: _Object) -> dict[str, Any]:
    return {folded(name): value for name, value in reversed(record)}


def _frame_rows(frame: _Object, field: str) -> list[Item]:
    """The rows of what pandas' `to_json` writes: an object for each column, keyed by the index."""
    if not frame or not all(isinstance(column, tuple) for _, column in frame):
        return []
    index, *others = ([key for key, _ in column] for _, column in frame)
    is_frame = all(map(str.isdecimal, index)) or (
        others and folded(field) in _by_folded_name(frame)
    )
    if not is_frame or any(other != index for other in others):
        return []
    return [
        (f"row {key}", tuple((name, column[row][1]) for name, column in frame))
        for row, key in enumerate(index)
    ]


def _column_rows(place: str, record: Any, reading: Reading) -> Iterator[Item]:
    """An object of lists as its rows, if --by or --label has a value for each of them."""
    members = _by_folded_name(record) if isinstance(record, tuple) else {}
    fields = reading.field, reading.by, reading.label, reading.order_by
    tokens, by, label, _ = columns = [members.get(folded(f)) if f else None for f in fields]
    has_sequences = isinstance(tokens, list) and any(isinstance(each, list) for each in tokens)
    key = by if reading.by else label if has_sequences else None
    # In one record among several, a plain list is a name with several parts.
    if not (isinstance(tokens, list) and isinstance(key, Gathered if place else list)):
        yield place, record
        return
    for field, column in zip(fields, columns, strict=True):
        if isinstance(column, list) and len(column) != len(tokens):
            raise ValueError(
                f"{place or 'this'} has {len(tokens):,} values in {reading.field!r} and "
                f"{len(column):,} in {field!r}; columns must be equally long"
            )
    for row in range(len(tokens)):
        cells = (
            (name, value[row] if isinstance(value, list) and len(value) == len(tokens) else value)
            for name, value in record
        )
        yield f"{place}, " * bool(place) + f"item {row + 1}", tuple(cells)
