"""`read`: files and data frames as sequences."""

import logging
import os
import re
from collections.abc import Hashable, Iterable
from typing import Any

from grammar._core.bodies import Int64s
from grammar.reading.options import Reading, Tokens

_Names = str | Iterable[str] | None
_FLAG = re.compile(
    r"(?<!\S)--(tokens|per-line|column|by|field|order-by|label|encoding|time-format)\b"
    r"(?: (bytes|number)\b)?"
)


class Data(list[Any]):
    """A list of sequences, with what is known of each."""

    names: list[str]
    labels: list[Hashable] | None
    rows: list[Int64s] | None
    """For each token, the position of its row in the table. Input without rows has None."""

    def __repr__(self) -> str:
        return f"<Data: sequences={len(self)}, tokens={sum(map(len, self))}>"


def read(
    source: Any,
    *,
    column: _Names = None,
    field: _Names = None,
    by: _Names = None,
    order_by: _Names = None,
    label: str | None = None,
    tokens: Tokens | None = None,
    per_line: bool = False,
    encoding: str | None = None,
    time_format: str | None = None,
) -> Data:
    """Read sequences for `induce_many` or `score`, as the command does.

    Whatever is left out or guessed is a warning of the logger `grammar`.

    Args:
        source: A path, several paths, or a data frame of pandas, polars or pyarrow.
        column: Where the tokens are in a table. With several, each token is a tuple.
        field: The same in JSON, where it may be a dotted path, and in XES.
        by: Make a sequence for each value of these columns or fields.
        order_by: Sort each sequence by these, which hold numbers or times.
        label: What gives each sequence its label, for `Grammar.table`.
        tokens: What a token is in a plain file: "bytes", "chars", "words" or "lines".
        per_line: Make each line of a plain file a sequence.
        encoding: The text's, where it is not UTF-8, UTF-16 or Windows-1252.
        time_format: The times of `order_by` in the codes of `strptime`, or "number".
    """
    from grammar.reading import sources  # it needs more than NumPy

    if not isinstance(label, str | None):
        raise TypeError(
            f"label must be the name of one column or field, not {type(label).__name__}"
        )
    reading = Reading(
        tokens,
        per_line,
        _names(column, "column"),
        _names(by, "by"),
        _names(field, "field"),
        _names(order_by, "order_by"),
        "".join(_names(label, "label")),
        encoding or "",
        time_format or "",
    )
    warn = logging.getLogger("grammar").warning
    try:
        found = sources.read(_sources(source), reading, lambda text: warn("%s", _reworded(text)))
    except ValueError as error:
        raise ValueError(_reworded(str(error))) from None
    data = Data(found.sequences)
    data.names, data.labels, data.rows = found.names, found.labels, found.rows
    return data


def _names(given: Any, argument: str) -> tuple[str, ...]:
    """pandas may call a column by a number."""
    names = given if isinstance(given, list | tuple) else [] if given is None else [given]
    if not all(type(name) is int or (isinstance(name, str) and name) for name in names):
        raise TypeError(f"{argument} must be a name or a list of names, and no name may be empty")
    return tuple(map(str, names))


def _sources(given: Any) -> list[Any]:
    def is_frame(each: Any) -> bool:
        is_table = hasattr(type(each), "columns") and hasattr(type(each), "shape")
        return is_table or hasattr(type(each), "read_next_batch")

    is_one = isinstance(given, str | bytes) or hasattr(type(given), "shape") or is_frame(given)
    listed = list(given) if isinstance(given, Iterable) and not is_one else [given]
    for each in listed:
        if not (isinstance(each, str | os.PathLike) or is_frame(each)):
            raise TypeError(
                f"read takes paths or data frames, not {type(each).__name__}; "
                "sequences that you have already go straight to induce_many"
            )
    if not listed:
        raise ValueError("there is nothing to read; the list of paths is empty")
    return [each if is_frame(each) else os.fspath(each) for each in listed]


def _reworded(message: str) -> str:
    """With keywords in place of the command's flags."""

    def keyword(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        return f"`{name}={flag[2]!r}`" if flag[2] else f"`{name}`"

    return _FLAG.sub(keyword, message)
