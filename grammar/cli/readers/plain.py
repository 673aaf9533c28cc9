"""Plain files, cut into bytes, characters, words or lines."""

from collections.abc import Iterator
from typing import Any, AnyStr

from grammar.cli.readers.decoding import decode, without_lookalikes
from grammar.cli.readers.files import File, Named
from grammar.cli.readers.options import Reading


def read(file: File, reading: Reading) -> Named:
    if reading.tokens == "bytes":
        if reading.per_line:
            return list(_filled(file, file.data.splitlines()))
        return [("", file.data)]
    text = decode(file, reading.encoding)
    if reading.tokens in ("words", "lines"):
        text = without_lookalikes(file, text)
    if reading.tokens == "lines":
        return [("", [line for _, line in _filled(file, _lines(file, text))])]
    pieces: Named = list(_filled(file, _lines(file, text))) if reading.per_line else [("", text)]
    if reading.tokens == "words":
        return [(name, piece.split()) for name, piece in pieces]
    return pieces


def _lines(file: File, text: str) -> list[str]:
    # Not `splitlines`, which also breaks at form feeds and the like.
    lines = text.removesuffix("\n").split("\n") if text else []
    trimmed = [line.rstrip(" \t") for line in lines]
    for number, (line, kept) in enumerate(zip(lines, trimmed, strict=True), 1):
        if kept and kept != line:
            file.tally("left out the spaces at the end of {}", "line", f"line {number}")
    return trimmed


def _filled(file: File, lines: list[AnyStr]) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(lines, 1):
        if line:
            yield f"line {number}", line
        else:
            file.tally("left out {}", "blank line", f"line {number}")
