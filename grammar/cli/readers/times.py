"""A column of dates and times, as values that can be compared."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from dateutil import parser, tz

from grammar.cli.readers.files import File
from grammar.cli.readers.options import DateOrder
from grammar.plumbing.numbers import is_number
from grammar.render.quoting import clipped

_REMEDY = "write every time like 2024-03-01 09:00"
_NO_TIME = "is neither a number nor a time; write it like 1234.5 or 2024-03-01 09:00"
_NO_YEAR = " and no year"
_MAX_LENGTH = 100
# What a time leaves out is filled in from this. Its year is a leap year that no log has.
_UNDATED = datetime(4, 1, 1)
_YEAR_FIRST = re.compile(r"(?<![\d:])\d{4}[-/. ]+\d\d?[-/. ]+\d\d?(?![\d:])|^\d{8}")
_YEAR_LAST = re.compile(
    r"(?<![\w:./-])(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)"
    r"(?:(?P=mark) ?(?P<year>\d{4}|\d\d))?(?![\d:])"
)
# dateutil would turn the sign of UTC+2 around, as POSIX does. JavaScript adds the zone's long name.
_AROUND_AN_OFFSET = re.compile(r"(?:UTC|GMT)(?=[+-]\d)|(?<=\d{4}) \([^()]*\)$", re.IGNORECASE)
_WEB_SERVER_COLON = re.compile(r"(?<=/\d{4}):")  # as in 10/Oct/2000:13:55:36
# The parsers would take the minutes of 2024-03-01 10-20 for an offset, and 2024:03:01 for a time.
_MISREAD = re.compile(r"\d([-/.])\w+\1\d+[ T-]\d\d?-\d\d(?![\d:])|^\d{4}:\d\d:")
_PAST_MICROSECONDS = re.compile(r":\d\d[.,]\d{6}(\d+)")


class _Time(NamedTuple):
    since: timedelta
    finer: str  # the digits that `datetime` drops
    kind: str  # only times of one kind can be compared


def date_order(places: Mapping[str, str]) -> DateOrder:
    """Whether the day or the month comes first, if some date can only be read in one way."""
    shown: dict[DateOrder, str] = {}
    for text in places:
        if date := _year_last(text):
            if int(date["first"]) > 12 >= int(date["second"]):
                shown.setdefault("day first", text)
            elif int(date["second"]) > 12 >= int(date["first"]):
                shown.setdefault("month first", text)
    if len(shown) > 1:
        both = " and ".join(f"{_at(text, places)} has the {order}" for order, text in shown.items())
        raise ValueError(f"{both}, so the dates are ambiguous; {_REMEDY}")
    return next(iter(shown), "")


def instants(file: File, places: Mapping[str, str], order: DateOrder) -> dict[str, _Time]:
    times: dict[str, _Time] = {}
    kinds: dict[str, str] = {}
    for text in places:
        try:
            times[text] = _time(text, order)
        except ValueError as error:
            raise ValueError(f"{_at(text, places)} {error}") from None
        kinds.setdefault(times[text].kind, text)
    if len(kinds) > 1:
        both = " and ".join(f"{_at(text, places)} {kind}" for kind, text in [*kinds.items()][:2])
        raise ValueError(f"{both}, so their order is ambiguous; write all in the same way")
    for kind, text in kinds.items():
        if kind.endswith(_NO_YEAR):
            file.remark(f"sorted times such as {text!r} as if what they leave out were the same")
        if (date := _year_last(text)) and len(date["year"] or "") == 2:
            file.remark(f"read the last number of a date such as {date[0]!r} as its year")
    return times


def _time(text: str, order: DateOrder) -> _Time:
    if is_number(text):
        return _Time(timedelta(), "", "is a plain number")
    if len(text) > _MAX_LENGTH or _MISREAD.search(text):
        raise ValueError(_NO_TIME)
    try:
        time = datetime.fromisoformat(text)  # the usual form, for which dateutil is slow
        zone = ""
    except ValueError:
        time, zone = _spelt_time(text, order)
    kind = f"is in the zone {zone}" if zone else "has an offset" if time.tzinfo else "has no offset"
    if time.year == _UNDATED.year:
        kind += _NO_YEAR
    finer = _PAST_MICROSECONDS.search(text)
    since = time - _UNDATED.replace(tzinfo=time.tzinfo and UTC)
    return _Time(since, finer[1].rstrip("0") if finer else "", kind)


def _spelt_time(text: str, order: DateOrder) -> tuple[datetime, str]:
    if _YEAR_FIRST.search(text):
        return _parse(text, is_day_first=False)
    date = _year_last(text)
    if date and date["mark"] == "-" and len(date["year"] or "") == 2 and order != "month first":
        raise ValueError(f"is ambiguous, since the year could come first or last; {_REMEDY}")
    time = _parse(text, is_day_first=order == "day first")
    if not order and time != _parse(text, is_day_first=True):
        raise ValueError(
            f"is ambiguous, since no date shows whether the day or the month is first; {_REMEDY}"
        )
    return time


def _parse(text: str, *, is_day_first: bool) -> tuple[datetime, str]:
    """The time, and the name of its zone if that comes with no offset."""
    zones = []

    def zone(name: str | None, offset: int | None) -> tz.tzoffset | None:
        if offset is None:  # a name such as CST means several zones
            zones.append(name or "")
            return None
        return tz.tzoffset(None, offset)

    if re.search(r"\d", text):
        try:
            plain = _WEB_SERVER_COLON.sub(" ", _AROUND_AN_OFFSET.sub("", text))
            time = parser.parse(plain, default=_UNDATED, dayfirst=is_day_first, tzinfos=zone)
            time.utcoffset()  # refuses one of a day or more
        except (ValueError, ArithmeticError):
            pass
        else:
            return time, "".join(zones)
    raise ValueError(_NO_TIME)


def _year_last(text: str) -> re.Match[str] | None:
    return None if _YEAR_FIRST.search(text) or is_number(text) else _YEAR_LAST.search(text)


def _at(text: str, places: Mapping[str, str]) -> str:
    return f"{clipped(repr(text), _MAX_LENGTH)} ({places[text] or 'line 1'})"
