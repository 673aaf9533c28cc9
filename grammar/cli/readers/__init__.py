"""Files to named sequences."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from grammar.cli.readers import ordering, plain, records
from grammar.cli.readers.choice import BY_FORMAT, Reader, choose_reader
from grammar.cli.readers.files import File
from grammar.cli.readers.json_tokens import keep_booleans_apart
from grammar.cli.readers.labels import respellings
from grammar.cli.readers.options import DateOrder, Reading
from grammar.cli.readers.sequences import Named
from grammar.cli.terminal import say, working
from grammar.plumbing.encoding import find_encoding
from grammar.plumbing.formulas import unguard_formula


class Input(NamedTuple):
    names: list[str]
    sequences: list[Any]
    labels: list[Hashable] | None
    # With what the files showed filled in, so that other files can be read in the same way.
    reading: Reading


@dataclass
class _Source:
    file: File
    reader: Reader
    sequences: Sequence[Named] = ()
    date_order: DateOrder = ""

    def read(self, reading: Reading) -> None:
        with self.file.named_in_errors():
            named = self.reader(self.file, reading)
            if reading.order_by:
                self.date_order = ordering.sort(self.file, named, reading)
        if not any(len(sequence.tokens) for sequence in named):
            self.file.remark("there are no tokens in it")
        # Each file is at least one sequence, of the same kind as those of the other files.
        empty = {"bytes": b"", "chars": ""}.get(reading.tokens or "", [])
        self.sequences = named or [Named("", empty)]


def read(paths: Sequence[str], reading: Reading) -> Input:
    reading.check()
    sources, binary = [], []
    with working("Reading"):
        for path in paths:
            sources.append(source := _open(path, reading))
            if source.reader is not plain.read or reading.tokens:
                source.read(reading)
                reading = replace(reading, date_order=source.date_order)
            elif _is_binary(source.file) and not reading.encoding:
                binary.append(source.file)
        # What a token is in these depends on all of them.
        waiting = [source for source in sources if not source.sequences]
        if len(waiting) == len(sources):
            reading = replace(reading, tokens="bytes" if binary else "chars")
            for file in binary[:1]:
                file.remark("this is not text, so the tokens are bytes; give --encoding if it is")
        for source in waiting:
            source.read(reading)
    for name, reader in BY_FORMAT.items():
        if any(source.reader is reader for source in sources):
            reading = replace(reading, format=name)
    return _gather(sources, reading, known=())


def read_like(path: str, reading: Reading, known: Sequence[Hashable]) -> Input:
    """Read a file for a grammar. Where its flags leave the tokens open, its `known` ones decide."""
    words = [token for token in known if isinstance(token, str)]
    if reading.column and all(word == unguard_formula(word) for word in words):
        reading = replace(reading, verbatim=False)  # so that what `expand` wrote is read back
    with working("Reading"):
        source = _open(path, reading)
        if source.reader is plain.read and not reading.tokens:
            if len(words) < len(known) or source.file.head.lstrip().startswith(b"["):
                source.reader = records.read
            else:
                reading = replace(reading, tokens="lines" if " " in "".join(words) else "words")
        source.read(reading)
    return _gather([source], reading, known)


def _open(path: str, reading: Reading) -> _Source:
    file = File(path, exact=reading.tokens == "bytes")
    with file.named_in_errors():
        return _Source(file, choose_reader(file, reading))


def _is_binary(file: File) -> bool:
    with file.named_in_errors():
        return find_encoding(file.data) is None


def _gather(sources: list[_Source], reading: Reading, known: Sequence[Hashable]) -> Input:
    found = Input([], [], [] if reading.label else None, replace(reading, label=""))
    for source in sources:
        file = source.file
        for remark in file.remarks():
            say(f"{file.name}: {remark}")
        prefix = f"{file.name}: " * (len(sources) > 1)
        for sequence in source.sequences:
            found.names.append(prefix + sequence.name if sequence.name else file.name)
            found.sequences.append(sequence.tokens)
            if found.labels is None:
                continue
            if sequence.label is None:
                raise ValueError(
                    f"{file.name}: {sequence.name or 'its sequence'} has no {reading.label!r}; "
                    "give every sequence a label, or leave that one out"
                )
            found.labels.append(sequence.label)
    of_json = [s.tokens for each in sources if each.reader is records.read for s in each.sequences]
    if found.labels:
        keep_booleans_apart([found.labels], known=())
        usual = respellings(found.labels)
        found.labels[:] = [usual.get(label, label) for label in found.labels]
        for label, spelling in usual.items():
            say(f"read the label {label!r} as {spelling!r}")
    if of_json and not reading.verbatim and keep_booleans_apart(of_json, known):
        say("true and false are not 1 and 0, so whichever came second is read as a string")
    return found
