"""CSV and TSV: a token per row, and with --by a sequence per value."""

from grammar.cli.readers import names
from grammar.cli.readers.decoding import decode
from grammar.cli.readers.files import File, Named
from grammar.cli.readers.layout import find_layout, rows
from grammar.cli.readers.options import Reading
from grammar.render.quoting import counted


def read(file: File, reading: Reading) -> Named:
    text = decode(file, reading.encoding)
    separator, header = find_layout(text, reading.column)
    if not reading.column:
        raise ValueError(
            f"choose a column with --column, from {names.listing(header.cells)}; "
            "or read it as plain text with --tokens"
        )
    column = names.find(reading.column, header.cells, "column")
    by = names.find(reading.by, header.cells, "column") if reading.by else None
    if header.line > 1:
        file.remark(f"left out {counted(header.line - 1, 'line')} above the header")
    width = max(i for i, name in enumerate(header.cells, 1) if name)
    groups: dict[str, list[str]] = {"": []} if by is None else {}
    body = rows(text, separator, header.line)
    next(body)
    for line, cells in body:
        if any(cells[len(header.cells) :]):
            raise ValueError(
                f"line {line} has {len(cells)} cells and the header has {len(header.cells)}; "
                f"put quotes around a cell that holds {separator!r}, or name every column"
            )
        if len(cells) < width:
            file.tally("found {} with fewer cells than the header", "row", f"line {line}")
            cells += [""] * (width - len(cells))
        if (
            width > 1
            and cells[1:] == header.cells[1:]
            and cells[0].lstrip("\ufeff") == header.cells[0]
        ):
            file.tally("left out {}", "repeated header", f"line {line}")
        elif by is not None and not cells[by]:
            file.tally(f"left out {{}} with an empty {reading.by!r} cell", "row", f"line {line}")
        else:
            tokens = groups.setdefault("" if by is None else cells[by], [])
            if cells[column]:
                tokens.append(cells[column])
            else:
                file.tally(f"left out {{}} in {reading.column!r}", "empty cell", f"line {line}")
    return list(groups.items())
