"""Files to named sequences. The flags choose the reader, and failing that the file does."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from grammar.cli.readers import arrays, plain, records, tables
from grammar.cli.readers.decoding import is_binary
from grammar.cli.readers.files import File, Named, read_file
from grammar.cli.readers.options import Reading
from grammar.cli.terminal import say, working

_Reader = Callable[[File, Reading], Named]


class Input(NamedTuple):
    names: list[str]
    sequences: list[Any]
    # With the choice of tokens filled in, so that other files can be read in the same way.
    reading: Reading


def read(paths: Sequence[str], reading: Reading) -> Input:
    reading.check()
    with working("Reading"):
        files = [read_file(path, exact=reading.tokens == "bytes") for path in paths]
        readers = [_reader(file, reading) for file in files]
        if not reading.tokens and all(reader is plain.read for reader in readers):
            reading = _with_default_tokens(files, reading)
        contents = [_read(*pair, reading) for pair in zip(readers, files, strict=True)]
    found = Input([], [], reading)
    for file, named in zip(files, contents, strict=True):
        for remark in file.remarks():
            say(f"{file.name}: {remark}")
        for name, sequence in named:
            prefix = f"{file.name}: " * (len(files) > 1)
            found.names.append(prefix + name if name else file.name)
            found.sequences.append(sequence)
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


def _read(reader: _Reader, file: File, reading: Reading) -> Named:
    try:
        named = reader(file, reading)
    except ValueError as error:
        raise ValueError(f"{file.name}: {error}") from None
    # Each file is at least one sequence, of the same kind as those of the other files.
    return named or [("", {"bytes": b"", "chars": ""}.get(reading.tokens or "", []))]
