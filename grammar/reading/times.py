"""A column of dates and times, as numbers to sort by.

Arrow parses ISO 8601. In any other spelling it takes the clock out of each value. What is left, the
date and the zone, has few distinct values, and each must fit a table of formats exactly.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from grammar.reading.cells import folded, is_number
from grammar.reading.events import Events
from grammar.reading.options import DateOrder
from grammar.reading.tables import Coded, coded
from grammar.render.quoting import clipped

Keys = list[NDArray[Any]]  # the weightiest first

REMEDY = 'write every time like 2024-03-01 09:00, or give a --time-format such as "%d/%m/%Y %H:%M"'
DATE_ORDERS: tuple[DateOrder, ...] = ("day first", "month first")
_MAX_LENGTH = 100
_CHUNK = 1 << 19  # values taken apart at a time, which bounds the memory
_DAY = 86_400
_NO_YEAR = 4  # a leap year that no log has

# A space stands for any punctuation, and %b for a month's name of any length.
_DAYS = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y", "%Y %b %d", "%G w%V %u")
_WHOLE_MONTHS = ("%b %Y", "%Y %b", "%m %Y", "%Y %m", "%m%Y")
_PLAIN = (*_DAYS, *_WHOLE_MONTHS, "%Y%m%d")
_YEARLESS = ("%b %d", "%d %b", "")
_DAY_FIRST = ("%d %m %Y", "%d %m %y", "%d %m", "%d%m%Y", "%d%m%y", "%d%m%Y%H%M", "%d%m%Y%H%M%S")
_MONTH_FIRST = tuple(re.sub("%d( ?)%m", r"%m\1%d", each) for each in _DAY_FIRST)
SHORT_YEAR = "having a year of two digits"
_COLONLESS_CLOCKS = ("%H", "%H%M", "%H%M%S", "%Hh%M", "%I %p", "%I%p")


def _with_clocks(dates: tuple[str, ...]) -> tuple[str, ...]:
    whole = [date for date in dates if "%d" in date and "%y" in date.lower() and "%H" not in date]
    return (*dates, *(f"{date} {clock}" for date in whole for clock in _COLONLESS_CLOCKS))


_SHARED = _with_clocks(_PLAIN) + _YEARLESS
_FORMATS = {
    "day first": _with_clocks(_DAY_FIRST) + _SHARED,
    "month first": _with_clocks(_MONTH_FIRST) + _SHARED,
    SHORT_YEAR: ("%y-%m-%d", "%b %y", "%y %b", "%m %y", *_PLAIN),
}

_CLOCK = (
    r"(?:^|[\s\pZTt:_]|(?P<before>\d)-)(?P<hour>\d{1,3}):(?P<minute>\d\d?)"
    r"(?::(?P<second>\d\d?)(?:[.,](?P<fraction>\d{1,18})|:(?P<ticks>\d{1,9}))?)?"
)
_CLOCK_MARK = "\x01"
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_FILLER = re.compile(
    r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|at|on|of)\b|(?<=\d)(?:st|nd|rd|th)\b"
)
_AFTER_THE_CLOCK = re.compile(
    rf" ?(?:(?P<half>[ap])\.? ?m\b\.?)? ?(?P<zone>(?!{_MONTHS})[a-z]{{1,5}}\b)?"
    r"(?:(?<=z)\[.*\])?"
    r"(?: ?(?P<offset>[+-](?P<hours>[01]?\d|2[0-3])(?::?(?P<minutes>[0-5]\d))?)(?![\d:./-])"
    r"(?: [a-z]{2,5}$| [+-]\d+$| ?\(.*\)| ?\[.*\])?)?(?P<date>(?: [^+-]|[ ,]+\d|,|$).*)"
)


class Column(NamedTuple):
    values: Any  # a chunked array, with a value for each event
    events: Events

    def at(self, event: int) -> str:
        shown = clipped(repr(str(self.values[event].as_py())), _MAX_LENGTH)
        return f"{shown} ({self.events.place(event) or 'line 1'})"


class _Day(NamedTuple):
    """All of a time but its clock."""

    start: int  # in seconds
    half: int  # the hour at which its half begins, or -1 on a clock of 24 hours
    kind: str  # only times of one kind can be compared
    format: str


def cast(text: Any, kind: Any) -> Any:
    """The whole column as that type, or None."""
    with suppress(pa.ArrowInvalid):
        text[:9].cast(kind)  # Arrow goes on past an error, and slowly
        return text.cast(kind)
    return None


def ways(column: Column, *, is_first: bool, may_fail: bool = False) -> dict[str, Keys]:
    """For each order of day, month and year that fits the whole column, what to sort by."""
    text = column.values
    for zone in () if may_fail else (None, "UTC"):
        instants = cast(text, pa.timestamp("ns", zone))
        # ISO 8601 would take the minutes of 2024-03-01 10-20 for an offset.
        if instants is not None and (not zone or pc.all(pc.match_substring(text, ":")).as_py()):
            return {"": [np.asarray(instants.cast(pa.int64()))]}
    (codes, rests), clocks = _take_apart(text)
    days = {way: _days(rests, way) for way in _FORMATS}
    fitting = {way: found for way, found in days.items() if len(found) == len(rests)}
    if not fitting and not may_fail:
        raise _misfit(column, codes, rests, days)
    found: dict[str, Keys] = {}
    for way, each in fitting.items():
        is_shared = all(day.format in _SHARED for day in each)
        if not (is_shared and found):
            _check_kinds(column, codes, each, is_remarked=is_first and not found)
            found["it stands" if is_shared else way] = _instants(column, codes, each, clocks)
    for each in list(fitting.values())[:1]:
        found |= _other_ways(column, codes, each, next(iter(found.values())))
    return found


def _instants(column: Column, codes: Any, days: list[_Day], clocks: Keys) -> Keys:
    hour, minute, second, fraction = clocks
    seconds = np.array([day.start for day in days])[codes]
    half = np.array([day.half for day in days], np.int8)[codes]
    # With no date it may be a duration, or a timetable's 25:00.
    is_late = (hour > (24 if days[0].format else 999)) | ((hour > 12) & (half == 0))
    if len(bad := np.flatnonzero(is_late | (minute > 59) | (second > 60))):
        raise _no_time(column, int(bad[0]))
    seconds += 3600 * np.where(half < 0, hour, hour % 12 + half) + 60 * minute + second
    return [seconds, fraction] if fraction.any() else [seconds]


def _other_ways(column: Column, codes: Any, days: list[_Day], keys: Keys) -> dict[str, Keys]:
    """What times that leave something out could also mean."""
    seconds, *fraction = keys
    starts = np.array([day.start for day in days])
    if days[0].kind.endswith("no year"):
        distinct = np.unique(starts)
        for last in distinct[:-1][np.diff(distinct) > 183 * _DAY]:
            later = seconds + 366 * _DAY * (starts[codes] <= last)
            return {"running over a new year": [later, *fraction]}
    elif not days[0].format:  # a stopwatch goes from 59:59 to 1:00:00
        clock = seconds - starts[codes]
        is_short = np.asarray(pc.count_substring(column.values, ":")) == 1
        if (clock[is_short] > _DAY).any():
            return {"minutes and seconds": [np.where(is_short, clock // 60, clock), *fraction]}
    return {}


def begins_in(column: Column, time_format: str) -> bool:
    return bool(time_format and _parsed(str(column.values[0].as_py()), time_format))


def by_format(column: Column, time_format: str) -> Keys:
    codes, texts = coded(column.values)
    microseconds = []
    for code, text in enumerate(texts):
        if not (time := _parsed(text, time_format)):
            raise ValueError(
                f"{column.at(_first(codes, code))} does not fit --time-format {time_format!r}; "
                "mend the one or the other, with the codes of Python's strptime"
            )
        since = time - datetime(1, 1, 1, tzinfo=time.tzinfo and UTC)
        microseconds.append(since // timedelta(microseconds=1))
    return [np.array(microseconds)[codes]]


def _parsed(text: str, time_format: str) -> datetime | None:
    if not re.search("%[YyGcx]", time_format):
        text, time_format = f"{text}|{_NO_YEAR:04}", f"{time_format}|%Y"
    with suppress(ValueError, re.error):
        return datetime.strptime(text, time_format)
    return None


def _take_apart(text: Any) -> tuple[Coded, Keys]:
    """Each value with a mark in place of its clock, and the hours, minutes, seconds and parts.

    Values differ, but their words recur, so only the distinct words are searched.
    """
    rests, clocks = [], [np.zeros(len(text), kind) for kind in ("i4", "i4", "i4", "i8")]
    for start in range(0, len(text), _CHUNK):
        lists = pc.split_pattern(text[start : start + _CHUNK].combine_chunks(), " ")
        words = lists.values.dictionary_encode()
        mark = rf"\1{_CLOCK_MARK}"
        marked = pc.replace_substring_regex(words.dictionary, _CLOCK, mark, max_replacements=1)
        marked = marked.cast(pa.string()).take(words.indices)
        rests.append(pc.binary_join(pa.ListArray.from_arrays(lists.offsets, marked), " "))
        _, *fields = pc.extract_regex(words.dictionary, _CLOCK).flatten()
        # A fourth field after a colon counts parts of a second, and is no decimal fraction.
        for index, digits in enumerate(fields):
            if pc.max(pc.binary_length(digits)).as_py():
                digits = pc.ascii_rpad(digits, 18 if index == 3 else 1, "0")
                numbers = digits.cast(pa.int64()).fill_null(0).take(words.indices)
                summed = np.add.reduceat(np.asarray(numbers), np.asarray(lists.offsets[:-1]))
                clocks[min(index, 3)][start : start + _CHUNK] += summed
    return coded(pa.chunked_array(rests)), clocks


def _days(rests: list[str], way: str) -> list[_Day]:
    """Up to the first that does not fit."""
    days: list[_Day] = []
    for rest in rests:
        likeliest = [day.format for day in days[-1:]]
        if not (day := _day(rest, (*likeliest, *_FORMATS[way]))):
            break
        days.append(day)
    return days


def _day(rest: str, formats: tuple[str, ...]) -> _Day | None:
    before, has_clock, after = " ".join(_FILLER.sub("", folded(rest)).split()).partition(
        _CLOCK_MARK
    )
    if not has_clock and re.fullmatch(r"\d{8}t\d+z", before):
        before, after = before[:-1], "z"
    if len(rest) > _MAX_LENGTH or not (tail := _AFTER_THE_CLOCK.fullmatch(after)):
        return None
    is_universal = tail["zone"] in ("z", "ut", "utc", "gmt")
    offset, kind = 0, "has an offset" if is_universal else "has no offset"
    if tail["offset"]:
        if tail["zone"] and not (is_universal or tail["minutes"]):  # POSIX turns such a sign around
            return None
        offset = int(f"{tail['offset'][0]}1") * (
            60 * int(tail["hours"]) + int(tail["minutes"] or 0)
        )
        kind = "has an offset"
    elif tail["zone"] and not is_universal:  # a name such as CST means several zones
        kind = f"is in the zone {tail['zone'].upper()}"
    written = f"{before} {tail['date']}".strip(" ,")
    date = re.sub(rf"({_MONTHS})[a-z]*", r" \1 ", written)
    date = re.sub(r"(?:[ ,./_@-]|(?<=\d)t(?=\d))+", " ", date).strip()
    if date.isdecimal():  # a spreadsheet drops the first zero
        date = date.zfill(len(date) + len(date) % 2)
    for each in formats:
        # Digits with nothing between them must each be in their place, and a month has no clock.
        run = re.search("(%[dmYyHMS]){2,}$", each)
        is_misaligned = run and len(date.rpartition(" ")[2]) != len(run[0].replace("%Y", "YYYY"))
        is_day = not each or (re.search("%[du]", each) and not re.search("%[HI]", each))
        if is_misaligned or (has_clock and not is_day) or not (has_clock or each):
            continue
        if time := _parsed(written if "-" in each else date, each):
            kind += " and no date" if not each else " and no year" * (time.year == _NO_YEAR)
            start = (time - datetime.min) // timedelta(seconds=1) - 60 * offset
            return _Day(start, {"a": 0, "p": 12}.get(tail["half"], -1), kind, each)
    return None


def _check_kinds(column: Column, codes: Any, days: list[_Day], *, is_remarked: bool) -> None:
    first = column.at(0)
    for code, day in enumerate(days):
        if day.kind != days[0].kind:
            raise ValueError(
                f"{first} {days[0].kind} and {column.at(_first(codes, code))} {day.kind}, "
                "so their order is ambiguous; write all in the same way"
            )
    remark = column.events.source.remark
    if is_remarked and " and no " in days[0].kind:
        remark(f"sorted times such as {first} as if what they leave out were the same")
    if is_remarked and days[0].format.endswith("%y"):
        remark(f"read the last number of a date such as {first} as its year")


def _misfit(
    column: Column, codes: Any, rests: list[str], days: dict[str, list[_Day]]
) -> ValueError:
    suspects = sorted(len(found) for found in days.values())
    if is_number(rests[0]):  # the fault is then likelier in what is no number
        suspects[:0] = [code for code, rest in enumerate(rests) if not is_number(rest)][:1]
    for code in suspects:
        if not any(_day(rests[code], formats) for formats in _FORMATS.values()):
            return _no_time(column, _first(codes, code))
    month_first, day_first = (column.at(_first(codes, len(days[way]))) for way in DATE_ORDERS)
    return ValueError(
        f"{day_first} has the day first and {month_first} has the month first, "
        f"so the dates are ambiguous; {REMEDY}"
    )


def _no_time(column: Column, event: int) -> ValueError:
    fault = "is neither a number nor a time of a usual form"
    if is_number(column.values[event].as_py()):
        fault = "is a plain number, and others are not"
    return ValueError(f"{column.at(event)} {fault}; {REMEDY}")


def _first(codes: Any, code: int) -> int:
    return int(np.argmax(codes == code))
