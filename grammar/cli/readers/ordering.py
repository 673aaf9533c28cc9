"""--order-by: sorts each sequence by a column of numbers or of times."""

from collections.abc import Mapping
from typing import Any

from grammar.cli.readers import times
from grammar.cli.readers.files import File
from grammar.cli.readers.options import DateOrder, Reading
from grammar.cli.readers.sequences import Named
from grammar.plumbing.numbers import is_number, read_number

_MAX_DIGITS = 100  # `int` refuses thousands


def sort(file: File, sequences: list[Named], reading: Reading) -> DateOrder:
    """Ties stay in file order. Returns how the column wrote its dates, if it showed that."""
    places = _first_places(sequences, reading.order_by)
    date_order: DateOrder = ""
    keys: Mapping[str, Any]
    if all(text.isdecimal() and len(text) < _MAX_DIGITS for text in places):
        keys = {text: int(text) for text in places}
    elif all(map(is_number, places)):
        keys = _numbers(places, is_point_decimal=file.has_decimal_points)
    else:
        date_order = times.date_order(places) or reading.date_order
        keys = times.instants(file, places, date_order)
    for sequence in sequences:
        column = [keys[_text(value)] for value, _ in sequence.times or ()]
        order = sorted(range(len(column)), key=column.__getitem__)
        sequence.tokens, sequence.times = [sequence.tokens[i] for i in order], None
    return date_order


def _first_places(sequences: list[Named], name: str) -> dict[str, str]:
    """The column's distinct values, each with a place where it stands."""
    places: dict[str, str] = {}
    for sequence in sequences:
        for value, place in sequence.times or ():
            if type(value) not in (str, int, float) or not (text := _text(value)):
                raise ValueError(
                    f"{place or 'a token'} has no number or time in {name!r}, so its place in "
                    "the order is unknown; fill that in, or remove the row"
                )
            places.setdefault(text, place)
    return places


def _text(value: str | float) -> str:
    return str(value).strip()


def _numbers(places: Mapping[str, str], *, is_point_decimal: bool) -> Mapping[str, Any]:
    by_point = {text: read_number(text, ".") for text in places}
    if is_point_decimal and None not in by_point.values() and not any("," in t for t in places):
        return by_point
    by_comma = {text: read_number(text, ",") for text in places}
    readings: list[Any] = [each for each in (by_point, by_comma) if None not in each.values()]
    # Where both marks fit, it is enough that they agree on the order.
    if len({tuple(_ranks(each)) for each in readings}) == 1:
        return dict(readings[0])
    text = next(text for text in places if by_point[text] != by_comma[text])
    raise ValueError(
        f"{places[text]}: {text!r} is ambiguous, since this column's points and commas could be "
        "decimal marks or separate thousands; write every number like 1234.5"
    )


def _ranks(numbers: Mapping[str, Any]) -> list[int]:
    rank = {number: index for index, number in enumerate(sorted(set(numbers.values())))}
    return [rank[number] for number in numbers.values()]
