"""Sequences on standard output, in the form that they were read in."""

import csv
import io
import json
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from grammar import Rule
from grammar.alphabet import Spelling
from grammar.cli.study import Study
from grammar.render.quoting import printable
from grammar.render.text import is_text, quoted_tokens
from grammar.storage import tokens as token_format


def write_input(study: Study) -> None:
    """A file or a pipe gets the data exactly. A terminal gets control characters as escapes."""
    for piece in _pieces(study):
        if sys.stdout.isatty():
            text = piece if isinstance(piece, str) else piece.decode("utf-8", "backslashreplace")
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


def _pieces(study: Study) -> Iterator[str | bytes]:
    spelling, reading = study.view.spelling, study.reading
    sequences = map(study.grammar.expand, range(len(study.names)))
    are_strings = all(isinstance(token, str) for token in spelling.tokens)
    if is_text(spelling.kind):
        for sequence in sequences:
            yield sequence
            yield "\n" * reading.per_line
    elif are_strings and reading.column:
        yield csv_text([[reading.by, reading.column] if reading.by else [reading.column]])
        for name, sequence in zip(study.names, sequences, strict=True):
            if reading.by:  # an empty cell keeps an empty sequence's place
                yield csv_text([name, token] for token in list(sequence) or [""])
            else:
                yield csv_text([token] for token in sequence)
    elif are_strings and reading.tokens == "words":
        yield from (" ".join(sequence) + "\n" for sequence in sequences)
    elif are_strings and reading.tokens == "lines":
        yield from ("".join(f"{line}\n" for line in sequence) for sequence in sequences)
    else:
        for sequence in sequences:
            yield json.dumps(listed(sequence), default=json_fallback) + "\n"


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _write_all(data: bytes) -> None:
    """Under `python -u` the stream is raw, and may take only part of what it is given."""
    left = memoryview(data)
    while left:
        left = left[sys.stdout.buffer.write(left) :]
