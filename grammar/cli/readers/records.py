"""JSON and JSON Lines: a list is a sequence, and anything simpler is a token."""

import json
import math
import re
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from grammar.cli.readers import names
from grammar.cli.readers.decoding import decode
from grammar.cli.readers.files import File, Named, merged_label
from grammar.cli.readers.options import Reading
from grammar.storage.tokens import MAX_NESTING

LINE_SUFFIXES = (".jsonl", ".ndjson")
_NEXT_VALUE = re.compile(r"[^\s\ufeff]")
_KEPT_APART = (
    "kept {} apart from an earlier one in the same group, so that no rule spans two; "
    "to compare groups, use --label in place of --by"
)
_PLAIN_TOKENS = {str, int, bool, type(None)}

# A value, and where it stands in the file. A JSON object is a tuple of (name, value) pairs, which
# is quick to make and keeps a name that comes twice.
_Item = tuple[str, Any]


class _Records:
    """JSON objects, read by column. Most share their names, so those are looked up only once."""

    def __init__(self, items: Iterable[_Item]) -> None:
        self.places: list[str] = []
        self._rows: list[tuple[Any, ...]] = []
        self._shapes: dict[tuple[str, ...], int] = {}  # the distinct lists of names, numbered
        self._shape_of_row: list[int] = []
        for place, record in items:
            if not isinstance(record, tuple):
                raise ValueError(f"{place or 'this'} is not a JSON object; leave out --field")
            keys, row = zip(*record, strict=True) if record else ((), ())
            self.places.append(place)
            self._rows.append(row)
            self._shape_of_row.append(self._shapes.setdefault(keys, len(self._shapes)))

    def column(self, field: str) -> list[Any]:
        """The field's value in each record, and None where a record lacks it."""
        known = list(dict.fromkeys(chain.from_iterable(self._shapes)))
        key = known[names.find(field, known, "field")] if self._rows else field
        spellings = {name for name in known if names.folded(name) == names.folded(key)}
        if any(len(spellings.intersection(shape)) > 1 for shape in self._shapes):
            spellings = {key}  # a record with both shows that they are different fields
        indices = [
            None if spellings.isdisjoint(shape) else names.find(key, shape, "field")
            for shape in self._shapes
        ]
        return [
            None if (index := indices[shape]) is None else row[index]
            for shape, row in zip(self._shape_of_row, self._rows, strict=True)
        ]


def read(file: File, reading: Reading) -> list[Named]:
    values = _values(decode(file, reading.encoding))
    items = list(islice(values, 2))
    if len(items) == 1 and (reading.field or file.suffix not in LINE_SUFFIXES):
        whole = items[0][1]
        items = _elements(whole) if isinstance(whole, list) else [("", whole)]
    if reading.field:
        records = _Records(chain(items, values))
        if reading.by:
            return _grouped(file, records, reading)
        if reading.label:
            return _labelled(file, records, reading)
        items = _present(file, records.places, records.column(reading.field), reading.field)
        match items:  # the one field may hold several sequences, as a whole file may
            case [("", [list(), *_] as lists)] if file.suffix not in LINE_SUFFIXES:
                file.remark(f"read each list in {reading.field!r} as a sequence")
                items = _elements(lists)
    else:
        items += values
        if objects := [value for _, value in items if isinstance(value, tuple)]:
            raise ValueError(f"choose a field with --field, from {names.listing(dict(objects[0]))}")
    singles = [place for place, value in items if not isinstance(value, list)]
    if len(singles) == len(items):
        return [Named("", [_token(value, place) for place, value in items])]
    if singles:
        raise ValueError(
            f"{singles[0]} is a single value among lists, so it is unclear what a sequence is; "
            "make it a list too"
        )
    return [Named(place, _tokens(value, place)) for place, value in items]


def _values(text: str) -> Iterator[_Item]:
    """JSON values one after another, which covers one document and JSON Lines alike."""
    decoder = json.JSONDecoder(object_pairs_hook=tuple)
    line, start, stop = 1, 0, 0
    while found := _NEXT_VALUE.search(text, stop):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, stop = decoder.raw_decode(text, start)
        except RecursionError:
            raise ValueError(f"the JSON at line {line} is nested too deeply; flatten it") from None
        except ValueError as error:
            raise ValueError(
                f"this is not valid JSON ({error}); mend it, or read it as plain text with --tokens"
            ) from None
        yield f"line {line}", value


def _elements(values: list[Any]) -> list[_Item]:
    return [(f"item {number}", value) for number, value in enumerate(values, 1)]


def _present(file: File, places: list[str], values: list[Any], field: str) -> list[_Item]:
    items = zip(places, values, strict=True)
    return [item for item in items if item[1] or not _is_left_out(file, *item, field)]


def _is_left_out(file: File, place: str, value: Any, field: str) -> bool:
    if is_empty := value is None or value == "":
        file.tally(f"left out {{}} with an empty {field!r}", "record", place or "line 1")
    return bool(is_empty)


def _labelled(file: File, records: _Records, reading: Reading) -> list[Named]:
    """Each record is a sequence, with its label."""
    sequences = []
    columns = records.places, records.column(reading.field), _labels(records, reading)
    for place, value, label in zip(*columns, strict=True):
        if isinstance(value, list):
            sequences.append(Named(place, _tokens(value, place), label))
        elif not _is_left_out(file, place, value, reading.field):
            raise ValueError(
                f"{place or 'this'} has one token, and --label compares sequences; "
                "add --by to say which records make one"
            )
    return sequences


def _grouped(file: File, records: _Records, reading: Reading) -> list[Named]:
    """A sequence for each value of --by. A list is a whole sequence, so two are never joined."""
    sequences: list[Named] = []
    latest: dict[str, int] = {}  # each group's last sequence
    with_list: set[str] = set()
    columns = records.column(reading.by), records.column(reading.field), _labels(records, reading)
    for place, key, value, label in zip(records.places, *columns, strict=True):
        if not key and _is_left_out(file, place, key, reading.by):
            continue
        group = str(key) if type(key) in (str, int) else json.dumps(_token(key, place))
        is_list = isinstance(value, list)
        if is_second_list := is_list and group in with_list:
            file.tally(_KEPT_APART, "list", place)
        if is_second_list or group not in latest:
            latest[group] = len(sequences)
            sequences.append(Named(f"{group} ({place})" if is_second_list else group, []))
        sequence = sequences[latest[group]]
        if is_list:
            with_list.add(group)
            sequence.tokens.extend(_tokens(value, place))
        elif value or not _is_left_out(file, place, value, reading.field):
            sequence.tokens.append(_token(value, place))
        if label is not None and label != sequence.label:
            label = merged_label(sequence.label, label, sequence.name, place)
            sequences[latest[group]] = sequence._replace(label=label)
    return sequences


def _labels(records: _Records, reading: Reading) -> list[Hashable]:
    """Each record's label, and None where it has none."""
    if not reading.label:
        return [None] * len(records.places)
    labels = []
    for place, value in zip(records.places, records.column(reading.label), strict=True):
        if isinstance(value, list | tuple):
            raise ValueError(
                f"{place or 'this'} has several values in {reading.label!r}, and a label is one"
            )
        labels.append((value.strip() or None) if isinstance(value, str) else _token(value, place))
    return labels


def _tokens(values: list[Any], place: str) -> list[Hashable]:
    if _PLAIN_TOKENS.issuperset(map(type, values)):
        return values
    return [_token(value, place) for value in values]


def _token(value: Any, place: str, depth: int = 0) -> Hashable:
    token: Hashable = value
    if type(value) in _PLAIN_TOKENS:
        return token
    if isinstance(value, tuple):
        problem = "an object cannot be a token; make it a string, a number or a list"
    elif isinstance(value, float) and not math.isfinite(value):
        problem = f"{value} is not a JSON number; write null or a string in its place"
    elif not isinstance(value, list):
        return token
    elif depth < MAX_NESTING:
        return tuple([_token(part, place, depth + 1) for part in value])
    else:
        problem = f"a token has lists nested more than {MAX_NESTING} deep; flatten it"
    raise ValueError(f"{place}: {problem}" if place else problem)
