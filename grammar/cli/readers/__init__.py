"""Files to named sequences. The flags choose the reader, and failing that the file does."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from grammar.cli.readers import arrays, plain, records, tables
from grammar.cli.readers.decoding import is_binary
from grammar.cli.readers.files import File, Named, read_file
from grammar.cli.readers.options import Reading
from grammar.cli.terminal import say, working

_Reader = Callable[[File, Reading], list[Named]]


class Input(NamedTuple):
    names: list[str]
    sequences: list[Any]
    labels: list[Hashable] | None
    # With the choice of tokens filled in, so that other files can be read in the same way.
    reading: Reading


def read(paths: Sequence[str], reading: Reading) -> Input:
    reading.check()
    files = [read_file(path, exact=reading.tokens == "bytes") for path in paths]
    readers = [_reader(file, reading) for file in files]
    if not reading.tokens and all(reader is plain.read for reader in readers):
        reading = _with_default_tokens(files, reading)
    return _gather(files, readers, reading)


def read_like(path: str, reading: Reading, known: Sequence[Hashable]) -> Input:
    """Read a file for a grammar. Where its flags leave the tokens open, its `known` ones decide."""
    file = read_file(path, exact=reading.tokens == "bytes")
    reader = _reader(file, reading)
    if reader is plain.read and not reading.tokens:
        words = [token for token in known if isinstance(token, str)]
        if len(words) < len(known) or file.data.lstrip().startswith(b"["):
            reader = records.read
        else:
            reading = replace(reading, tokens="lines" if " " in "".join(words) else "words")
    return _gather([file], [reader], reading)


def _gather(files: list[File], readers: list[_Reader], reading: Reading) -> Input:
    found = Input([], [], [] if reading.label else None, replace(reading, label=""))
    with working("Reading"):
        contents = [_read(*pair, reading) for pair in zip(readers, files, strict=True)]
    for file, named in zip(files, contents, strict=True):
        for remark in file.remarks():
            say(f"{file.name}: {remark}")
        prefix = f"{file.name}: " * (len(files) > 1)
        for name, tokens, label in named:
            found.names.append(prefix + name if name else file.name)
            found.sequences.append(tokens)
            if found.labels is None:
                continue
            if label is None:
                raise ValueError(
                    f"{file.name}: {name or 'its sequence'} has no {reading.label!r}; "
                    "give every sequence a label, or leave that one out"
                )
            found.labels.append(label)
    return found


def _reader(file: File, reading: Reading) -> _Reader:
    if reading.tokens or reading.per_line:
        return plain.read
    if reading.column:
        return tables.read
    if reading.field or file.suffix in (".json", *records.LINE_SUFFIXES):
        return records.read
    if file.data.startswith(arrays.MAGIC) or file.suffix == ".npy":
        return arrays.read
    return tables.read if file.suffix in (".csv", ".tsv") else plain.read


def _with_default_tokens(files: list[File], reading: Reading) -> Reading:
    binary = [] if reading.encoding else [file for file in files if is_binary(file.data)]
    if binary:
        binary[0].remark("this is not text, so the tokens are bytes")
    return replace(reading, tokens="bytes" if binary else "chars")


def _read(reader: _Reader, file: File, reading: Reading) -> list[Named]:
    try:
        named = reader(file, reading)
    except ValueError as error:
        raise ValueError(f"{file.name}: {error}") from None
    if not any(len(sequence.tokens) for sequence in named):
        file.remark("there are no tokens in it")
    # Each file is at least one sequence, of the same kind as those of the other files.
    return named or [Named("", {"bytes": b"", "chars": ""}.get(reading.tokens or "", []))]
