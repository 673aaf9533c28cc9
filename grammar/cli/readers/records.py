"""JSON and JSON Lines: a list is a sequence, and anything simpler is a token."""

import json
import math
import re
from collections.abc import Hashable, Iterator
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

# A value, and where it stands in the file.
_Item = tuple[str, Any]


class _Object(dict[str, Any]):
    """Remembers the keys that came twice, which matter only if they are read."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.names = [name for name, _ in pairs]


def read(file: File, reading: Reading) -> list[Named]:
    items = list(_values(decode(file, reading.encoding)))
    if len(items) == 1 and (reading.field or file.suffix not in LINE_SUFFIXES):
        whole = items[0][1]
        items = _elements(whole) if isinstance(whole, list) else [("", whole)]
    if reading.by:
        return _grouped(file, items, reading)
    if reading.label:
        return _labelled(file, items, reading)
    if reading.field:
        items = list(_present(file, _column(items, reading.field), reading.field))
        match items:  # the one field may hold several sequences, as a whole file may
            case [("", [list(), *_] as lists)] if file.suffix not in LINE_SUFFIXES:
                file.remark(f"read each list in {reading.field!r} as a sequence")
                items = _elements(lists)
    elif objects := [value for _, value in items if isinstance(value, dict)]:
        raise ValueError(f"choose a field with --field, from {names.listing(objects[0])}")
    singles = [place for place, value in items if not isinstance(value, list)]
    if len(singles) == len(items):
        return [Named("", [_token(value, place) for place, value in items])]
    if singles:
        raise ValueError(
            f"{singles[0]} is a single value among lists, so it is unclear what a sequence is; "
            "make it a list too"
        )
    return [Named(place, [_token(token, place) for token in value]) for place, value in items]


def _values(text: str) -> Iterator[_Item]:
    """JSON values one after another, which covers one document and JSON Lines alike."""
    decoder = json.JSONDecoder(object_pairs_hook=_Object)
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


def _column(items: list[_Item], field: str) -> list[_Item]:
    """The field's value in each record, and None where a record lacks it."""
    for place, record in items:
        if not isinstance(record, dict):
            raise ValueError(f"{place or 'this'} is not a JSON object; leave out --field")
    known = list(dict.fromkeys(name for _, record in items for name in record))
    key = known[names.find(field, known, "field")] if items else field
    spellings = {name for name in known if names.folded(name) == names.folded(key)}
    if any(len(spellings.intersection(record)) > 1 for _, record in items):
        spellings = {key}  # a record with both shows that they are different fields
    values = []
    for place, record in items:
        is_present = not spellings.isdisjoint(record)
        name = record.names[names.find(key, record.names, "field")] if is_present else key
        values.append((place, record.get(name)))
    return values


def _present(file: File, items: list[_Item], field: str) -> Iterator[_Item]:
    for place, value in items:
        if value is None or value == "":
            file.tally(f"left out {{}} with an empty {field!r}", "record", place or "line 1")
        else:
            yield place, value


def _labelled(file: File, items: list[_Item], reading: Reading) -> list[Named]:
    """Each record is a sequence, with its label."""
    sequences = []
    for item, label in zip(_column(items, reading.field), _labels(items, reading), strict=True):
        for place, value in _present(file, [item], reading.field):
            if not isinstance(value, list):
                raise ValueError(
                    f"{place or 'this'} has one token, and --label compares sequences; "
                    "add --by to say which records make one"
                )
            sequences.append(Named(place, [_token(token, place) for token in value], label))
    return sequences


def _grouped(file: File, items: list[_Item], reading: Reading) -> list[Named]:
    """A sequence for each value of --by. A list is a whole sequence, so two are never joined."""
    sequences: list[Named] = []
    latest: dict[str, int] = {}  # each group's last sequence
    with_list: set[str] = set()
    columns = _column(items, reading.by), _column(items, reading.field), _labels(items, reading)
    for key_item, item, label in zip(*columns, strict=True):
        for place, key in _present(file, [key_item], reading.by):
            group = key if isinstance(key, str) else json.dumps(_token(key, place))
            is_list = isinstance(item[1], list)
            if is_second_list := is_list and group in with_list:
                file.tally(_KEPT_APART, "list", place)
            if is_second_list or group not in latest:
                latest[group] = len(sequences)
                sequences.append(Named(f"{group} ({place})" if is_second_list else group, []))
            if is_list:
                with_list.add(group)
            name, tokens, earlier = sequences[latest[group]]
            for _, value in _present(file, [item], reading.field):
                tokens += [_token(token, place) for token in (value if is_list else [value])]
            if label is not None:
                label = merged_label(earlier, label, name, place)
                sequences[latest[group]] = Named(name, tokens, label)
    return sequences


def _labels(items: list[_Item], reading: Reading) -> list[Hashable]:
    """Each record's label, and None where it has none."""
    if not reading.label:
        return [None] * len(items)
    labels = []
    for place, value in _column(items, reading.label):
        if isinstance(value, list | dict):
            raise ValueError(
                f"{place or 'this'} has several values in {reading.label!r}, and a label is one"
            )
        labels.append((value.strip() or None) if isinstance(value, str) else _token(value, place))
    return labels


def _token(value: Any, place: str, depth: int = 0) -> Hashable:
    if isinstance(value, dict):
        problem = "an object cannot be a token; make it a string, a number or a list"
    elif isinstance(value, float) and not math.isfinite(value):
        problem = f"{value} is not a JSON number; write null or a string in its place"
    elif not isinstance(value, list):
        token: Hashable = value
        return token
    elif depth < MAX_NESTING:
        return tuple([_token(part, place, depth + 1) for part in value])
    else:
        problem = f"a token has lists nested more than {MAX_NESTING} deep; flatten it"
    raise ValueError(f"{place}: {problem}" if place else problem)
