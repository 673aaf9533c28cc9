"""Sequences on standard output, in the form that they were read in."""

import codecs
import csv
import io
import json
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import Any

import numpy as np

from grammar import Rule
from grammar.cli.mined import Mined
from grammar.parsing.expansion import expand_in_pieces
from grammar.reading.cells import guard_formula
from grammar.reading.events import NAME_SEPARATOR
from grammar.render.quoting import printable
from grammar.render.text import is_text, quoted_tokens
from grammar.sequences.alphabet import Spelling
from grammar.sequences.view import GrammarView
from grammar.storage import tokens as token_format

_PART_WIDTH = 1 << 20  # about how many characters are written at a time


def write_input(mined: Mined) -> None:
    """A file or a pipe gets the data exactly. A terminal gets control characters as escapes."""
    # A piece of bytes may end in the middle of a character.
    decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
    is_terminal = sys.stdout.isatty()
    for piece in _pieces(mined):
        if is_terminal:
            if isinstance(piece, bytes):
                text = decoder.decode(piece)
            else:
                text = decoder.decode(b"", final=True) + piece
            sys.stdout.write(re.sub("[^\n\t]+", lambda match: printable(match[0]), text))
        else:
            data = piece if isinstance(piece, bytes) else piece.encode("utf-8", "surrogatepass")
            _write_all(data)


def write_encodings(spelling: Spelling, names: list[str], encodings: list[list[Any]]) -> None:
    for name, symbols in zip(names, encodings, strict=True):
        words: list[str] = [f"{printable(name)}:"] if len(names) > 1 else []
        for is_rule, stretch in groupby(symbols, lambda symbol: isinstance(symbol, Rule)):
            part = list(stretch)
            if is_rule:
                words += [f"R{rule.id}" for rule in part]
            else:
                words.append(quoted_tokens(part, spelling.kind))
        print(*words)


def count_unknown(spelling: Spelling, symbols: Iterable[Any]) -> int:
    known = spelling.codes
    return sum(symbol not in known and not isinstance(symbol, Rule) for symbol in symbols)


def listed(sequence: Any) -> list[Any]:
    return list(sequence.tolist() if isinstance(sequence, np.ndarray) else sequence)


def json_fallback(token: object) -> Any:
    return token.item() if isinstance(token, np.generic) else token_format.to_json(token)


def _pieces(mined: Mined) -> Iterator[str | bytes]:
    spelling, reading = mined.view.spelling, mined.reading
    sequences = _sequences_in_parts(mined.view)
    are_strings = all(isinstance(token, str) for token in spelling.tokens)
    if spelling.kind == "str" and reading.format == "fasta":
        for name, parts in zip(mined.names, sequences, strict=True):
            yield f">{printable(name)}\n"
            yield from _line("", "", parts, "")
    elif is_text(spelling.kind):
        for parts in sequences:
            yield from parts
            yield "\n" * reading.per_line
    elif reading.column and (are_strings or reading.by or len(mined.names) == 1):
        yield _guarded_csv([[*reading.by, *reading.column]])
        for name, parts in zip(mined.names, sequences, strict=True):
            keys = name.split(NAME_SEPARATOR, len(reading.by) - 1) if reading.by else []
            # Empty cells keep an empty sequence's place.
            for part in chain([next(parts, [(None,) * len(reading.column)] * bool(keys))], parts):
                yield _guarded_csv([*keys, *_cells(token)] for token in part)
    elif are_strings and reading.tokens == "words":
        for parts in sequences:
            yield from _line("", " ", map(" ".join, parts), "")
    elif are_strings and reading.tokens == "lines":
        yield from ("\n".join(part) + "\n" for part in chain.from_iterable(sequences))
    else:
        for parts in sequences:
            lists = (json.dumps(listed(part), default=json_fallback) for part in parts)
            yield from _line("[", ", ", (text[1:-1] for text in lists), "]")


def _sequences_in_parts(view: GrammarView) -> Iterator[Iterator[Any]]:
    """A small file can describe gigabytes, so no sequence is spelt out whole."""
    widest = max(map(len, map(repr, view.spelling.tokens)), default=1)
    size = 1 + _PART_WIDTH // widest
    for body in range(view.bodies.n_rules, len(view.lengths)):
        yield map(view.spelling.spell, expand_in_pieces(view.bodies, view.lengths, body, size))


def _line(opening: str, separator: str, texts: Iterator[str], closing: str) -> Iterator[str]:
    yield opening + next(texts, "")
    yield from (separator + text for text in texts)
    yield closing + "\n"


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _cells(token: Any) -> list[str]:
    parts = token if isinstance(token, tuple) else [token]
    return ["" if part is None else str(part) for part in parts]


def _guarded_csv(rows: Iterable[Iterable[str]]) -> str:
    return csv_text(map(guard_formula, row) for row in rows)


def _write_all(data: bytes) -> None:
    """Under `python -u` the stream is raw, and may take only part of what it is given."""
    left = memoryview(data)
    while left:
        left = left[sys.stdout.buffer.write(left) :]
