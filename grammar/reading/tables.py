"""A table's columns as events: a token for each row, and with --by a sequence for each value."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from grammar._core.bodies import Flags, Int64s
from grammar.reading import names
from grammar.reading.cells import folded, unguard_formula
from grammar.reading.decoding import uniform
from grammar.reading.events import NAME_SEPARATOR, Events, objects
from grammar.reading.files import Source
from grammar.reading.options import Reading

_TOTALS = ("total", "totals", "grand total")


class Table(NamedTuple):
    source: Source
    columns: dict[str, Any]  # a chunked array for each of `Reading.names`
    rows: Int64s  # where each row stood among all `n_rows`, some of which may have been left out
    n_rows: int
    place: Callable[[int], str]  # of a row, by that position

    def tally(self, template: str, noun: str, which: Flags | Int64s) -> None:
        if len(rows := self.rows[which]):
            self.source.tally(template, noun, self.place(int(rows[0])), len(rows))


class Coded(NamedTuple):
    codes: Int64s
    values: list[Any]  # in order of first appearance

    def where(self, test: Callable[[Any], object]) -> Flags:
        return np.array([bool(test(value)) for value in self.values], np.bool_)[self.codes]


def find_columns(titles: Sequence[str], reading: Reading) -> dict[str, int]:
    """The index of each column in use."""
    if not reading.column:
        raise ValueError(f"choose a column with --column, from {names.listing(titles)}")
    unguarded = list(map(unguard_formula, titles))
    return {
        name: names.find(name, titles if name in titles else unguarded, "column")
        for name in reading.names
    }


def events(table: Table, reading: Reading) -> Events:
    if reading.label and not reading.by:
        raise ValueError("--label compares sequences; add --by to say which rows make one")
    tokens, groups = (_together(table, each, reading) for each in (reading.column, reading.by))
    has_token = tokens.where(lambda parts: parts.count(None) < len(parts))
    is_kept = groups.where(lambda parts: None not in parts)
    table.tally(f"left out {{}} with an empty {names.either(reading.by)} cell", "row", ~is_kept)
    titles = [NAME_SEPARATOR.join(map(str, parts)) for parts in groups.values]
    is_sequence = np.bincount(groups.codes[is_kept], minlength=len(titles)) > 0
    for group in np.flatnonzero(np.bincount(groups.codes[has_token], minlength=len(titles)) == 0):
        if is_sequence[group] and folded(titles[group]).removesuffix(":") in _TOTALS:
            table.tally("left out {} of totals", "row", groups.codes == group)
            is_sequence[group] = False
    is_kept = is_sequence[groups.codes]
    table.tally(
        f"left out {{}} in {names.either(reading.column)}", "empty cell", is_kept & ~has_token
    )

    sequences = (np.cumsum(is_sequence) - 1)[groups.codes]
    kept = np.flatnonzero(is_kept & has_token)
    values = [parts if parts[1:] else parts[0] for parts in tokens.values]
    rows = table.rows[kept]
    found = Events(
        table.source,
        [titles[group] for group in np.flatnonzero(is_sequence).tolist()],
        sequences=sequences[kept],
        tokens=objects(values)[tokens.codes[kept]],
        times=[only(table.columns[name], kept) for name in reading.order_by],
        place=lambda event: table.place(int(rows[event])),
        rows=rows,
        n_rows=table.n_rows,
    )
    if reading.label:
        labels, kept = _together(table, [reading.label], reading), np.flatnonzero(is_kept)
        pairs = (sequences * len(labels.values) + labels.codes)[kept]
        for row in kept[np.sort(np.unique(pairs, return_index=True)[1])].tolist():
            (label,) = labels.values[labels.codes[row]]
            found.add_label(int(sequences[row]), label, table.place(int(table.rows[row])))
    return found


def coded(column: Any) -> Coded:
    """Work is done once for each distinct value, and there are few."""
    encoded = column.dictionary_encode(null_encoding="encode")
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return Coded(np.asarray(encoded.indices, np.int64), encoded.dictionary.to_pylist())


def as_text(column: Any) -> Any:
    return column if column.type == pa.string() else column.cast(pa.large_string())


def only(column: Any, rows: Int64s) -> Any:
    """Some rows, in their order, with no copy if they are all."""
    return column if len(rows) == len(column) else column.take(rows)


def _together(table: Table, titles: Sequence[str], reading: Reading) -> Coded:
    """Each row's tidied cells in these columns, as a tuple. An empty cell is None."""
    found = Coded(np.zeros(len(table.rows), np.int64), [()])
    for title in titles:
        codes, cells = coded(_plain(table.columns[title], title))
        numbers: dict[Hashable, int] = {}
        same = [numbers.setdefault(_tidied(cell, reading), len(numbers)) for cell in cells]
        codes, cells = np.array(same, np.int64)[codes], list(numbers)
        if found.values == [()]:
            found = Coded(codes, list(zip(cells)))
        else:
            codes, pairs = coded(pa.array(found.codes * len(cells) + codes))
            indices = (divmod(pair, len(cells)) for pair in pairs)
            found = Coded(codes, [(*found.values[i], cells[j]) for i, j in indices])
    return found


def _plain(column: Any, title: str) -> Any:
    """Strings, numbers or booleans, which a grammar can be saved with."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if pa.types.is_nested(kind):
        raise ValueError(
            f"each cell of {title!r} holds several values; give each a row or a column"
        )
    is_plain = pa.types.is_primitive(kind) and not pa.types.is_temporal(kind)
    return column if is_plain else as_text(column)


def _tidied(cell: Any, reading: Reading) -> Hashable:
    if isinstance(cell, str):
        text = uniform(cell).strip()
        return (text if reading.verbatim else unguard_formula(text)) or None
    if isinstance(cell, float):  # pandas makes floats of whole numbers where one is missing
        return None if cell != cell else int(cell) if cell.is_integer() else cell
    return cell  # type: ignore[no-any-return]
