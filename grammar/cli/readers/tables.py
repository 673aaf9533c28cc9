"""CSV and TSV: a token per row, and with --by a sequence per value."""

from collections.abc import Hashable, Iterator
from itertools import islice

from grammar.cli.readers import names
from grammar.cli.readers.decoding import decode, without_lookalikes
from grammar.cli.readers.files import File, Named, merged_label
from grammar.cli.readers.layout import Layout, Row, find_layout, has_bare_quotes, rows
from grammar.cli.readers.options import Reading
from grammar.render.quoting import counted


def read(file: File, reading: Reading) -> list[Named]:
    text = without_lookalikes(file, decode(file, reading.encoding))
    layout = find_layout(text, reading.column)
    header = layout.header
    if not reading.column:
        raise ValueError(
            f"choose a column with --column, from {names.listing(header.cells)}; "
            "or read it as plain text with --tokens"
        )
    try:
        column = names.find(reading.column, header.cells, "column")
        by = names.find(reading.by, header.cells, "column") if reading.by else None
        label = names.find(reading.label, header.cells, "column") if reading.label else None
    except ValueError as error:
        raise ValueError(f"{error} (taking line {header.line} as the header)") from None
    if header.line > 1:
        file.remark(f"left out {counted(header.line - 1, 'line')} above the header")
    groups: dict[str, list[str]] = {}
    labels: dict[str, Hashable] = {}
    for line, cells, _ in _records(file, text, layout):
        place = f"line {line}"
        if len(cells) <= max(column, by or 0):
            file.tally("left out {} that stopped short of the columns in use", "row", place)
        elif by is not None and not cells[by]:
            file.tally(f"left out {{}} with an empty {reading.by!r} cell", "row", place)
        else:
            name = "" if by is None else cells[by]
            tokens = groups.setdefault(name, [])
            if label is not None and label < len(cells):
                labels[name] = merged_label(labels.get(name), cells[label], name, place)
            if cells[column]:
                tokens.append(cells[column])
            else:
                file.tally(f"left out {{}} in {reading.column!r}", "empty cell", place)
    return [Named(name, tokens, labels.get(name)) for name, tokens in groups.items()]


def _records(file: File, text: str, layout: Layout) -> Iterator[Row]:
    """The rows under the header."""
    separator, header = layout
    n_columns = max(number for number, name in enumerate(header.cells, 1) if name)
    titles = [names.folded(name) for name in header.cells]
    if is_bare := has_bare_quotes(text, layout):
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
    return len(cells) == len(titles) and all(map(str.__eq__, map(names.folded, cells), titles))
