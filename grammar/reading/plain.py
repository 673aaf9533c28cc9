"""Plain files, cut into bytes, characters, words or lines."""

from collections.abc import Iterator
from typing import AnyStr

from grammar.reading.decoding import DOS_END, decode, without_lookalikes
from grammar.reading.events import Named
from grammar.reading.files import File
from grammar.reading.options import Reading


def read(file: File, reading: Reading) -> list[Named]:
    if reading.tokens == "bytes":
        if reading.per_line:
            return list(_filled(file, file.read().splitlines()))
        return [Named("", file.read())]
    text = decode(file, reading.encoding)
    if reading.tokens in ("words", "lines"):
        text = without_lookalikes(file, text)
    elif reading.per_line:
        text = text.removesuffix(DOS_END)
    if reading.tokens == "lines":
        return [Named("", [line.tokens for line in _filled(file, _lines(file, text))])]
    pieces = list(_filled(file, _lines(file, text))) if reading.per_line else [Named("", text)]
    if reading.tokens == "words":
        return [Named(piece.name, piece.tokens.split()) for piece in pieces]
    return pieces


def _lines(file: File, text: str) -> list[str]:
    # Not `splitlines`, which also breaks at form feeds and the like.
    lines = text.removesuffix("\n").split("\n") if text else []
    trimmed = [line.rstrip(" \t") for line in lines]
    for number, (line, kept) in enumerate(zip(lines, trimmed, strict=True), 1):
        if kept and kept != line:
            file.tally("left out the spaces at the end of {}", "line", f"line {number}")
    return trimmed


def _filled(file: File, lines: list[AnyStr]) -> Iterator[Named]:
    for number, line in enumerate(lines, 1):
        if line:
            yield Named(f"line {number}", line)
        else:
            file.tally("left out {}", "blank line", f"line {number}")
