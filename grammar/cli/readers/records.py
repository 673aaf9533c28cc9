"""JSON and JSON Lines: a list is a sequence, and anything simpler is a token."""

import json
from collections.abc import Hashable, Iterator
from itertools import chain, islice
from typing import Any

from grammar.cli.readers import json_fields, json_values, names
from grammar.cli.readers.decoding import decode_in_pieces
from grammar.cli.readers.files import File
from grammar.cli.readers.json_tokens import Tokens
from grammar.cli.readers.options import Reading
from grammar.cli.readers.sequences import Named

LINE_SUFFIXES = (".jsonl", ".ndjson")
_KEPT_APART = (
    "kept {} apart from an earlier one in the same group, so that no rule spans two; "
    "to compare groups, use --label in place of --by"
)

# A record's place in the file, then its values of --field, --by, --label and --order-by.
_Row = tuple[str, Any, Any, Any, Any]


def read(file: File, reading: Reading) -> list[Named]:
    values = json_values.values(decode_in_pieces(file, reading.encoding))
    items = list(islice(values, 2))
    is_one_object = len(items) == 1 and isinstance(items[0][1], tuple)
    if len(items) == 1 and (reading.field or file.suffix not in LINE_SUFFIXES):
        whole = items[0][1]
        items = json_values.elements(whole) if isinstance(whole, list) else [("", whole)]
    builder = _Builder(file, reading)
    if not reading.field:
        return builder.ungrouped(map(_without_fields, chain(items, values)))
    items_left = items if is_one_object else chain(items, values)
    records = json_fields.records(items_left, reading, is_one_object=is_one_object)
    fields = reading.field, reading.by, reading.label, reading.order_by
    rows: Iterator[_Row] = zip(records.places, *map(records.column, fields), strict=True)
    if reading.by:
        return builder.grouped(rows)
    if is_one_object and file.suffix not in LINE_SUFFIXES and not reading.label:
        rows = chain.from_iterable(_inner_lists(file, row, reading) for row in rows)
    return builder.ungrouped(rows)


def _without_fields(item: json_values.Item) -> _Row:
    place, value = item
    if isinstance(value, tuple):
        raise ValueError(f"choose a field with --field, from {names.listing(dict(value))}")
    return place, value, None, None, None


def _inner_lists(file: File, row: _Row, reading: Reading) -> list[_Row]:
    """The field of a lone object may hold several sequences, as a whole file may."""
    match row:
        case "", [list(), *_] as lists, _, _, times:
            file.remark(f"read each list in {reading.field!r} as a sequence")
            if not (isinstance(times, list) and len(times) == len(lists)):
                times = [None] * len(lists)
            pairs = zip(json_values.elements(lists), times, strict=True)
            return [(place, value, None, None, time) for (place, value), time in pairs]
    return [row]


class _Builder:
    """Puts the values of records into sequences."""

    def __init__(self, file: File, reading: Reading) -> None:
        self._file, self._reading = file, reading
        self._tokens = Tokens(file, verbatim=reading.verbatim)

    def ungrouped(self, rows: Iterator[_Row]) -> list[Named]:
        """Each list is a sequence. Single values together make one."""
        lists: list[Named] = []
        singles, first_single = Named("", []), None
        for place, value, _, label, time in rows:
            if isinstance(value, list):
                lists.append(Named(place, []))
                lists[-1].add_label(self._label(label, place), place)
                self._extend(lists[-1], value, time, place)
            elif self._append(singles, value, time, place) and first_single is None:
                first_single = place or "this"
        if first_single and self._reading.label:
            raise ValueError(
                f"{first_single} has one token, and --label compares sequences; "
                "add --by to say which records make one"
            )
        if first_single and lists:
            raise ValueError(
                f"{first_single} is a single value among lists, so it is unclear what a sequence "
                "is; make it a list too"
            )
        return lists or [singles]

    def grouped(self, rows: Iterator[_Row]) -> list[Named]:
        """A sequence for each value of --by. A list is a whole sequence, so none are joined."""
        sequences: list[Named] = []
        latest: dict[str, Named] = {}  # each group's last sequence
        with_list: set[str] = set()
        for place, value, key, label, time in rows:
            if (group := self._tokens.seen(key) or self._group(key, place)) is None:
                continue
            is_list = isinstance(value, list)
            if is_second_list := is_list and group in with_list:
                self._file.tally(_KEPT_APART, "list", place)
            if is_second_list or group not in latest:
                latest[group] = Named(f"{group} ({place})" if is_second_list else group, [])
                sequences.append(latest[group])
            if is_list:
                with_list.add(group)
                self._extend(latest[group], value, time, place)
            else:
                self._append(latest[group], value, time, place)
            if label is not None:
                latest[group].add_label(self._label(label, place), place)
        return sequences

    def _group(self, key: Any, place: str) -> str | None:
        """As a table would have it, so 1, 1.0 and true are three."""
        if self._is_left_out(key, place, self._reading.by):
            return None
        token = self._tokens.one(key, place)
        return str(token) if type(token) in (str, int) else json.dumps(token)

    def _append(self, sequence: Named, value: Any, time: Any, place: str) -> bool:
        token: Hashable = self._tokens.seen(value)
        if token is None:
            if self._reading.field and self._is_left_out(value, place, self._reading.field):
                return False
            token = self._tokens.one(value, place)
        sequence.tokens.append(token)
        if self._reading.order_by:
            sequence.add_time(time, place)
        return True

    def _extend(self, sequence: Named, values: list[Any], times: Any, place: str) -> None:
        times = self._times(values, times, place) if self._reading.order_by else []
        if isinstance(values, json_fields.Gathered):  # these come from records of their own
            for value, time in zip(values, times or values, strict=True):
                self._append(sequence, value, time, place)
            return
        sequence.tokens += self._tokens.many(values, place)
        for time in times:
            sequence.add_time(time, place)

    def _times(self, values: list[Any], times: Any, place: str) -> list[Any]:
        if isinstance(times, list) and len(times) == len(values):
            return times
        if not values:
            return []
        raise ValueError(
            f"{place or 'this'} has a list of {len(values):,} in {self._reading.field!r}, and "
            f"--order-by needs a list as long in {self._reading.order_by!r}; "
            "give each token its time, or leave out --order-by"
        )

    def _is_left_out(self, value: Any, place: str, field: str) -> bool:
        if is_empty := self._tokens.is_empty(value):
            self._file.tally(f"left out {{}} with an empty {field!r}", "record", place or "line 1")
        return is_empty

    def _label(self, value: Any, place: str) -> Hashable:
        if isinstance(value, list | tuple):
            raise ValueError(
                f"{place or 'this'} has several values in {self._reading.label!r}, and a label is "
                "one; choose another field"
            )
        return None if self._tokens.is_empty(value) else self._tokens.one(value, place)
