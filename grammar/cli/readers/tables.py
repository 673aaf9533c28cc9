"""CSV and TSV: a token per row, and with --by a sequence per value."""

from collections.abc import Iterator
from itertools import islice

from grammar.cli.readers import names
from grammar.cli.readers.decoding import decode, without_lookalikes
from grammar.cli.readers.files import File
from grammar.cli.readers.layout import Row, find_header, has_bare_quotes, rows
from grammar.cli.readers.options import Reading
from grammar.cli.readers.sequences import Named
from grammar.plumbing.folding import folded
from grammar.plumbing.formulas import unguard_formula
from grammar.plumbing.separator import find_separator
from grammar.render.quoting import counted

_TOTALS = ("total", "totals", "grand total")


def read(file: File, reading: Reading) -> list[Named]:
    text = without_lookalikes(file, decode(file, reading.encoding))
    separator, text = find_separator(text, reading.column)
    file.has_decimal_points = separator != ";"
    header = find_header(text, separator, reading.column)
    if not reading.column:
        raise ValueError(
            f"choose a column with --column, from {names.listing(header.cells)}; "
            "or read it as plain text with --tokens"
        )
    column, by, label, order_by = (
        _index(name, header) if name else None
        for name in (reading.column, reading.by, reading.label, reading.order_by)
    )
    if header.line > 1:
        file.remark(f"left out {counted(header.line - 1, 'line')} above the header")
    groups: dict[str, Named] = {}
    for line, cells, _ in _records(file, text, separator, header):
        place = f"line {line}"
        if len(cells) <= max(column or 0, by or 0):
            file.tally("left out {} that stopped short of the columns in use", "row", place)
            continue
        name, token = _cell(cells, by, reading), _cell(cells, column, reading)
        if reading.by and not name:
            file.tally(f"left out {{}} with an empty {reading.by!r} cell", "row", place)
            continue
        if not token and name not in groups and folded(name).removesuffix(":") in _TOTALS:
            file.tally("left out {} of totals", "row", place)
            continue
        sequence = groups.get(name) or groups.setdefault(name, Named(name, []))
        if reading.label:
            sequence.add_label(_cell(cells, label, reading), place)
        if not token:
            file.tally(f"left out {{}} in {reading.column!r}", "empty cell", place)
            continue
        sequence.tokens.append(token)
        if reading.order_by:
            sequence.add_time(_cell(cells, order_by, reading), place)
    return list(groups.values())


def _index(name: str, header: Row) -> int:
    titles = header.cells if name in header.cells else list(map(unguard_formula, header.cells))
    try:
        return names.find(name, titles, "column")
    except ValueError as error:
        raise ValueError(f"{error} (taking line {header.line} as the header)") from None


def _cell(cells: list[str], index: int | None, reading: Reading) -> str:
    if index is None or index >= len(cells):
        return ""
    return cells[index] if reading.verbatim else unguard_formula(cells[index])


def _records(file: File, text: str, separator: str, header: Row) -> Iterator[Row]:
    """The rows under the header."""
    n_columns = header.extent
    titles = [folded(name) for name in header.cells]
    if is_bare := has_bare_quotes(text, separator, header):
        file.remark("read quotes as plain characters, since each line is a whole row")
    for row in islice(rows(text, separator, header.line, quoted=not is_bare), 1, None):
        place = f"line {row.line}"
        if row.n_lines > 1:
            file.tally("found {} with a quoted cell that spans lines", "row", place)
        if not row.n_filled:
            # In a single column, an empty cell and a blank row are the same thing.
            file.tally("left out {}", "blank row" if n_columns > 1 else "empty cell", place)
            continue
        if any(row.cells[len(header.cells) :]):
            raise ValueError(
                f"{place} has {len(row.cells)} cells and the header has {len(header.cells)}; "
                f"put quotes around a cell that holds {separator!r}, or name every column"
            )
        if n_columns > 1 and _are_titles(row.cells, titles):  # as in files that were joined
            file.tally("left out {}", "repeated header", place)
            continue
        if len(row.cells) < n_columns:
            file.tally("found {} with fewer cells than the header", "row", place)
        yield row


def _are_titles(cells: list[str], titles: list[str]) -> bool:
    return len(cells) == len(titles) and all(map(str.__eq__, map(folded, cells), titles))
