"""JSON and JSON Lines: a list is a sequence, and anything simpler is a token."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from grammar.reading import json_values, names
from grammar.reading.decoding import decode_in_pieces
from grammar.reading.events import NAME_SEPARATOR, Events
from grammar.reading.files import File, Source
from grammar.reading.json_fields import Fields, Gathered, frame_rows, in_step
from grammar.reading.json_tokens import Parts, Tokens
from grammar.reading.json_values import Item
from grammar.reading.options import Reading

LINE_SUFFIXES = (".jsonl", ".ndjson")
_KEPT_APART = (
    "kept {} apart from an earlier one in the same group, so that no rule spans two; "
    "to compare groups, use --label in place of --by"
)

# A record's place in the file, and its value for each of `Reading.names`.
_Row = tuple[str, list[Any]]


def read(file: File, reading: Reading) -> Events:
    values = json_values.values(decode_in_pieces(file, reading.encoding))
    items = list(islice(values, 2))
    if len(items) == 1 and (reading.field or file.suffix not in LINE_SUFFIXES):
        whole = items[0][1]
        items = json_values.elements(whole) if isinstance(whole, list) else [("", whole)]
        if reading.field and isinstance(whole, tuple):
            items = frame_rows(whole, reading.field[0]) or items
    rows = _rows(file, chain(items, values), reading) if reading.field else _bare(items, values)
    return events(file, rows, reading)


def events(source: Source, rows: Iterable[_Row], reading: Reading) -> Events:
    builder = _Builder(source, reading)
    for place, row in rows:
        builder.add(place, row)
    return builder.finished()


def _bare(*items: Iterable[Item]) -> Iterator[_Row]:
    for place, value in chain(*items):
        if isinstance(value, tuple):
            raise ValueError(f"choose a field with --field, from {names.listing(dict(value))}")
        yield place, [value]


def _rows(file: File, items: Iterable[Item], reading: Reading) -> Iterator[_Row]:
    """A record is one row, or several if it holds them as columns."""
    fields, n_fields = Fields(reading.names), len(reading.field)
    for place, record in items:
        if not isinstance(record, tuple):
            raise ValueError(f"{place or 'this'} is not a JSON object; leave out --field")
        row = fields.values(record)
        if not isinstance(tokens := row[0], list):
            yield place, row
            continue
        has_sequences = (reading.label or not place) and list in map(type, tokens)
        keys = row[n_fields:][: len(reading.by)] or row[-1:] * bool(reading.label and has_sequences)
        # In one record among several, a plain list is a name with several parts.
        has_rows = any(isinstance(key, Gathered if place else list) for key in keys)
        is_whole_file = not (place or keys or file.suffix in LINE_SUFFIXES)
        if is_whole_file and has_sequences and isinstance(tokens[0], list):
            file.remark(f"read each list in {reading.field[0]!r} as a sequence")
        elif not has_rows:
            if is_whole_file and fields.outer_list:
                file.remark(
                    f"joined all of {fields.outer_list!r}; to keep its objects apart, "
                    f"name a field of theirs, as in --by {fields.outer_list}.id"
                )
            yield place, row
            continue
        for number, inner in enumerate(in_step(row, list, reading.names), 1):
            yield f"{place}, " * bool(place) + f"item {number}", inner
    fields.check_found()


class _Builder:
    """Without --by, each list is a sequence, and single values together make one."""

    def __init__(self, source: Source, reading: Reading) -> None:
        self._reading, self._tokens = reading, Tokens(source, verbatim=reading.verbatim)
        self._fields = reading.field or reading.column
        self._first_by = max(len(self._fields), 1)
        self._first_time = self._first_by + len(reading.by)
        self._places: list[str] = []
        self._events = Events(source, times=[[] for _ in reading.order_by])
        self._events.place = self._places.__getitem__
        self._latest: dict[str, int] = {}  # each group's last sequence
        self._first_single = ""

    def add(self, place: str, row: list[Any]) -> None:
        value = row[0] if self._first_by == 1 else self._joined(row[: self._first_by])
        is_list = isinstance(value, list)
        if self._reading.by:
            sequence = self._group(row[self._first_by : self._first_time], value, place)
        elif is_list:
            sequence = self._events.begin(place)
        elif self._fields and self._is_left_out(value, place, self._fields):
            return
        else:
            self._first_single = self._first_single or place or "this"
            sequence = self._sequence("")
        if sequence is None:
            return
        if self._reading.label:
            self._add_label(sequence, row[-1], place)
        times = row[self._first_time : self._first_time + len(self._events.times)]
        (self._extend if is_list else self._append)(sequence, value, times, place)

    def finished(self) -> Events:
        if self._first_single and self._reading.label:
            raise ValueError(
                f"{self._first_single} has one token, and --label compares sequences; "
                "add --by to say which records make one"
            )
        if self._first_single and len(self._events.names) > 1:
            raise ValueError(
                f"{self._first_single} is a single value among lists, so it is unclear what a "
                "sequence is; make it a list too"
            )
        return self._events

    def _joined(self, values: list[Any]) -> Any:
        kinds = [type(value) for value in values if isinstance(value, list)]
        if not kinds:
            return Parts(values)
        return kinds[0](map(Parts, in_step(values, list, list(self._fields))))

    def _sequence(self, group: str) -> int:
        if group not in self._latest:
            self._latest[group] = self._events.begin(group)
        return self._latest[group]

    def _group(self, keys: list[Any], value: Any, place: str) -> int | None:
        """A list of tokens is a whole sequence, so none are joined."""
        parts = []
        for key in keys:
            if (part := self._tokens.seen(key)) is None:
                if self._is_left_out(key, place, self._reading.by):
                    return None
                # As a table would have it, so 1, 1.0 and true are three.
                token = self._tokens.one(key, place)
                part = str(token) if type(token) in (str, int) else json.dumps(token, default=str)
            parts.append(part)
        sequence = self._sequence(group := NAME_SEPARATOR.join(parts))
        if type(value) is list or (self._reading.literal and isinstance(value, list)):
            if sequence in self._events.closed:
                self._events.source.tally(_KEPT_APART, "list", place)
                sequence = self._latest[group] = self._events.begin(f"{group} ({place})")
            self._events.closed.add(sequence)
        return sequence

    def _append(self, sequence: int, value: Any, times: list[Any], place: str) -> None:
        token: Any = self._tokens.seen(value)
        if token is None:
            if self._fields and self._is_left_out(value, place, self._fields):
                return
            token = self._tokens.one(value, place)
        self._events.tokens.append(token)
        self._events.sequences.append(sequence)
        if times:
            self._places.append(place)
            for column, time in zip(self._events.times, times, strict=True):
                column.append(time)

    def _extend(self, sequence: int, values: list[Any], times: list[Any], place: str) -> None:
        is_gathered = isinstance(values, Gathered)  # these come from records of their own
        for name, each in zip(self._reading.order_by, times, strict=True):
            is_shared = is_gathered and not isinstance(each, list)
            if (
                values
                and not is_shared
                and not (isinstance(each, list) and len(each) == len(values))
            ):
                raise ValueError(
                    f"{place or 'this'} has a list of {len(values):,} in {self._fields[0]!r}, and "
                    f"--order-by needs a list as long in {name!r}; "
                    "give each token its time, or leave out --order-by"
                )
        if is_gathered:
            for index, value in enumerate(values):
                own = [each[index] if isinstance(each, list) else each for each in times]
                self._append(sequence, value, own, place)
        elif values:
            self._events.tokens += self._tokens.many(values, place)
            self._events.sequences += [sequence] * len(values)
            self._places += [place] * len(values) * bool(times)
            for column, each in zip(self._events.times, times, strict=True):
                column += each

    def _is_left_out(self, value: Any, place: str, fields: tuple[str, ...]) -> bool:
        if is_empty := self._tokens.is_empty(value):
            template = f"left out {{}} with an empty {names.either(fields)}"
            self._events.source.tally(template, "record", place or "line 1")
        return is_empty

    def _add_label(self, sequence: int, value: Any, place: str) -> None:
        if isinstance(value, list | tuple):
            raise ValueError(
                f"{place or 'this'} has several values in {self._reading.label!r}, and a label is "
                "one; choose another field"
            )
        if not self._first_single and not self._tokens.is_empty(value):
            self._events.add_label(sequence, self._tokens.one(value, place), place)
