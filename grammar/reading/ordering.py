"""--order-by: sorts each sequence by columns of numbers or of times."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from grammar._core.bodies import Int64s
from grammar.reading import times
from grammar.reading.cells import is_number, read_number
from grammar.reading.events import Events
from grammar.reading.options import DateOrder, Reading
from grammar.reading.tables import as_text, coded
from grammar.reading.times import Column, Keys, cast

_NUMBER = "number"
_MARKS = {".": "a number with a decimal point", ",": "one with a decimal comma"}
# Numbers such as 31012024, 12.2023 and 2024.10.
_YEAR = r"(19|20)\d\d"
_LIKE_A_DATE = rf"^(\d{{1,4}}{_YEAR}(\d{{4}}|\d{{6}})?|\d\d?\.{_YEAR}|{_YEAR}\.\d\d?)$"


def sort(events: Events, reading: Reading) -> tuple[Int64s, DateOrder]:
    """The events in order, with ties as the file has them, and how its dates were written."""
    pairs = zip(events.times, reading.order_by, strict=True)
    columns = [Column(_filled(values, name, events), events) for values, name in pairs]
    formatted = [each for each in columns if times.begins_in(each, reading.time_format)]
    keys, date_order = [np.asarray(events.sequences)], reading.date_order
    for column in columns:
        is_formatted = any(column is each for each in formatted or columns[:1])
        ways = _ways(column, reading.time_format * is_formatted, is_first=column is columns[0])
        shown = [way for way in times.DATE_ORDERS if way in ways]
        if date_order in shown:
            rivals = {*shown, times.SHORT_YEAR} - {date_order}
            ways = {way: each for way, each in ways.items() if way not in rivals}
        elif len(shown) == 1:
            date_order = shown[0]
        keys += _agreed(ways, keys, column)
    return np.lexsort(keys[:0:-1]), date_order


def end_to_end(parts: Iterable[Any]) -> Any:
    """One column from those of several files."""
    arrays = list(map(_as_array, parts))
    if len({array.type for array in arrays}) > 1:
        arrays = [array.cast(pa.large_string()) for array in arrays]
    return pa.chunked_array([chunk for array in arrays for chunk in array.chunks], arrays[0].type)


def _as_array(values: Any) -> Any:
    if not isinstance(values, list):
        return values
    unfit = bool, list, tuple, type(None)
    texts = [
        None if isinstance(value, unfit) else str(value).encode(errors="replace")
        for value in values
    ]
    return pa.chunked_array([texts], pa.large_string())


def _filled(values: Any, name: str, events: Events) -> Any:
    """Numbers or times as they are, and anything else as trimmed text."""
    array = _as_array(values)
    if pa.types.is_dictionary(array.type) and array.type.ordered:
        array = pa.chunked_array([array.combine_chunks().indices])
    elif pa.types.is_nested(array.type):
        raise ValueError(f"each cell of {name!r} holds several values; choose another column")
    is_empty = pc.is_null(array, nan_is_null=True)
    if not pa.types.is_primitive(array.type) or pa.types.is_null(array.type):
        array = pc.utf8_trim_whitespace(as_text(array))
        is_empty = pc.equal(pc.binary_length(array), 0).fill_null(True)
    if (event := pc.index(is_empty, True).as_py()) >= 0:
        raise ValueError(
            f"{events.place(event) or 'a token'} has no number or time in {name!r}, so its place "
            "in the order is unknown; fill that in, or remove the row"
        )
    return array


def _ways(column: Column, time_format: str, *, is_first: bool) -> dict[str, Keys]:
    """What to sort by, for each way in which the whole column can be read."""
    values = column.values
    if pa.types.is_temporal(values.type):
        return {"": [np.asarray(values.cast(f"int{values.type.bit_width}"))]}
    text = column._replace(values=as_text(values))
    if time_format and time_format != _NUMBER:
        return {"": times.by_format(text, time_format)}
    numbers = (
        {"a number": [np.asarray(values)]} if values.type != text.values.type else _numbers(text)
    )
    if not numbers:
        return times.ways(text, is_first=is_first)
    if time_format or not _are_like_dates(text.values):
        return numbers
    return numbers | times.ways(text, is_first=False, may_fail=True)


def _numbers(column: Column) -> dict[str, Keys]:
    text = column.values
    if (whole := cast(text, pa.int64())) is not None:
        return {"a number": [np.asarray(whole)]}
    has_points = column.events.source.has_decimal_points
    if has_points and (floats := cast(text, pa.float64())) is not None:
        # A float may be too short to tell two numbers apart.
        is_exact = pc.count_distinct(floats) == pc.count_distinct(text)
        if is_exact and np.isfinite(floats).all():
            return {"a number": [np.asarray(floats)]}
    if not is_number(text[0].as_py()):
        return {}
    codes, cells = coded(text)
    ways = {}
    for mark in "." if has_points and not any("," in cell for cell in cells) else ".,":
        numbers = [read_number(cell, mark) for cell in cells]
        if None not in numbers:
            ways[_MARKS[mark]] = [np.unique(np.array(numbers), return_inverse=True)[1][codes]]
    return ways


def _are_like_dates(text: Any) -> bool:
    def all_match(pattern: str) -> bool:
        return all(pc.all(pc.match_substring_regex(t, pattern)).as_py() for t in (text[:9], text))

    # Any number of six digits could be a date, but few have a zero before them.
    return all_match(_LIKE_A_DATE) or (all_match(r"^\d{6}$") and not all_match("^[1-9]"))


def _agreed(ways: dict[str, Keys], earlier: Keys, column: Column) -> Keys:
    """Where several ways fit, it is enough that they agree on the order."""
    (name, keys), *others = ways.items()
    for other, rival in others:
        if all(map(np.array_equal, keys, rival)):
            continue
        ours, theirs = (np.lexsort([*earlier, *each][::-1]) for each in (keys, rival))
        if len(parting := np.flatnonzero(ours != theirs)):
            remedy = "write every number like 1234.5" if other in _MARKS.values() else times.REMEDY
            both = sorted((int(ours[parting[0]]), int(theirs[parting[0]])))
            raise ValueError(
                f"the order of {' and '.join(map(column.at, both))} is ambiguous, since each "
                f"could be read as {name} or as {other}; {remedy}"
                + f", or --time-format {_NUMBER}"
                * (name == "a number")
            )
    return keys
