"""Which reader each source gets, and their sequences together."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any, NamedTuple

from grammar._core.bodies import Int64s
from grammar.reading import arrays, molecules, xes
from grammar.reading.cells import unguard_formula
from grammar.reading.encoding import find_encoding
from grammar.reading.events import Events, Named, joined
from grammar.reading.files import File, Source
from grammar.reading.json_tokens import keep_booleans_apart
from grammar.reading.labels import respellings
from grammar.reading.options import Format, Reading
from grammar.reading.records import LINE_SUFFIXES

Say = Callable[[str], None]

# A reader is a module of this package that has `read(source, reading)`.
_BY_FORMAT: dict[Format, str] = {"fasta": "molecules", "xes": "xes"}
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"
_COLUMNAR_MAGIC = (b"PAR1\x15", b"ARROW1\0")


class Input(NamedTuple):
    names: list[str]
    sequences: list[Any]
    labels: list[Hashable] | None
    rows: list[Int64s] | None
    # With what the files showed filled in, so that other files can be read in the same way.
    reading: Reading


class _Job:
    def __init__(self, given: Any, reading: Reading) -> None:
        self.source: Source
        if isinstance(given, str):
            self.source = file = File(given, exact=reading.tokens == "bytes")
            with file.named_in_errors():
                self.reader = _reader(file, reading)
                if self.reader not in ("xes", "columnar", "workbooks"):
                    reading.check_rows()
        else:
            from grammar.reading.columnar import Frame

            self.source, self.reader = Frame(given), "columnar"
        self.found: Events | list[Named] | None = None

    def run(self, reading: Reading) -> None:
        with self.source.named_in_errors():
            found = import_module(f"{__package__}.{self.reader}").read(self.source, reading)
        # Each file is at least one sequence, of the same kind as those of the other files.
        if isinstance(found, Events):
            is_empty = not len(found.tokens)
            if not found.names:
                found.closed.add(found.begin(""))
        else:
            is_empty = not any(len(sequence.tokens) for sequence in found)
            found = found or [Named("", {"bytes": b"", "chars": ""}.get(reading.tokens or "", []))]
        if is_empty:
            self.source.remark("there are no tokens in it")
        self.found = found


def read(sources: Sequence[Any], reading: Reading, say: Say) -> Input:
    """Each source is a path or a data frame."""
    reading.check()
    jobs, binary = [], []
    for source in sources:
        jobs.append(job := _Job(source, reading))
        if job.reader != "plain" or reading.tokens:
            job.run(reading)
        elif _is_binary(job.source) and not reading.encoding:
            binary.append(job.source)
    # What a token is in these depends on all of them.
    waiting = [job for job in jobs if job.found is None]
    if len(waiting) == len(jobs):
        reading = replace(reading, tokens="bytes" if binary else "chars")
        for file in binary[:1]:
            file.remark("this is not text, so the tokens are bytes; give --encoding if it is")
    for job in waiting:
        job.run(reading)
    for name, reader in _BY_FORMAT.items():
        if any(job.reader == reader for job in jobs):
            reading = replace(reading, format=name)
    return _gather(jobs, reading, (), say)


def read_like(path: str, reading: Reading, known: Sequence[Hashable], say: Say) -> Input:
    """Read a file for a grammar. Where its flags leave the tokens open, its `known` ones decide."""
    words = [token for token in known if isinstance(token, str)]
    if reading.column and all(word == unguard_formula(word) for word in words):
        reading = replace(reading, verbatim=False)  # so that what `expand` wrote is read back
    job = _Job(path, reading)
    if job.reader == "plain" and not reading.tokens and isinstance(job.source, File):
        if len(words) < len(known) or job.source.head.lstrip().startswith(b"["):
            job.reader = "records"
        else:
            reading = replace(reading, tokens="lines" if " " in "".join(words) else "words")
    job.run(reading)
    return _gather([job], reading, known, say)


def _reader(file: File, reading: Reading) -> str:
    """The flags choose it, and failing that the file does."""
    if reading.tokens == "bytes":
        return "plain"
    if file.head.startswith(_COLUMNAR_MAGIC):
        return "columnar"
    # Word's files begin as old workbooks do, and many programs export text under a workbook's name.
    is_named = reading.column or file.suffix in _WORKBOOK_SUFFIXES
    if file.is_workbook or (is_named and file.head.startswith(_OLD_OFFICE_MAGIC)):
        return "workbooks"
    if reading.tokens or reading.per_line:
        return "plain"
    if xes.is_xes(file):
        return "xes"
    if reading.column:
        return "delimited"
    if file.suffix in (".json", *LINE_SUFFIXES):
        return "records"
    if reading.field:
        return "xes" if reading.format == "xes" and b"{" not in file.head else "records"
    if file.head.startswith(arrays.MAGIC) or file.suffix == ".npy":
        return "arrays"
    if file.suffix in (".csv", ".tsv", ".parquet", *_WORKBOOK_SUFFIXES):
        return "delimited"
    return "molecules" if molecules.is_recognised(file) else _BY_FORMAT.get(reading.format, "plain")


def _is_binary(file: Any) -> bool:
    with file.named_in_errors():
        file.put_back(data := file.read())
        return find_encoding(data) is None


def _spell_alike(tables: list[Events], known: Sequence[Hashable]) -> None:
    """The 7 of a Parquet file is that of a CSV file, and the first spelling holds."""

    def as_text(token: Hashable) -> Hashable:
        if isinstance(token, tuple):
            return tuple(map(as_text, token))
        return None if token is None else str(token)

    first = {as_text(token): token for token in known}
    for table in tables:
        same = {token: first.setdefault(as_text(token), token) for token in set(table.tokens)}
        table.tokens = list(map(same.get, table.tokens))


def _gather(jobs: list[_Job], reading: Reading, known: Sequence[Hashable], say: Say) -> Input:
    found = [(job.source, job.found or []) for job in jobs]
    events = [job.found for job in jobs if isinstance(job.found, Events)]
    if reading.column and (known or events[1:]):
        _spell_alike(events, known)
    if reading.by and events[1:]:
        whole = joined(events)
        found = [(whole.source, whole)]
    named: list[Named] = []
    names, first_row = [], 0
    for source, part in found:
        if isinstance(part, Events):
            if part.rows is not None:
                part.rows += first_row
                first_row += part.n_rows
            part, reading = _sequences(part, reading)
        named += part
        prefix = f"{source.name}: " * (len(found) > 1)
        names += [prefix + each.name if each.name else source.name for each in part]
        for each in part if reading.label else ():
            if each.label is None:
                raise ValueError(
                    f"{source.name}: {each.name or 'its sequence'} has no {reading.label!r}; "
                    "give every sequence a label, or leave that one out"
                )
    for source in dict.fromkeys([*(job.source for job in jobs), found[0][0]]):
        for remark in source.remarks():
            say(f"{source.name}: {remark}")
    sequences = [each.tokens for each in named]
    if not reading.verbatim and any(job.reader == "records" for job in jobs):
        lists = [each for each in sequences if isinstance(each, list)]
        if keep_booleans_apart(lists, known):
            say("true and false are not 1 and 0, so whichever came second is read as a string")
    labels = _usual_labels([each.label for each in named], say) if reading.label else None
    rows = [each.rows for each in named if each.rows is not None]
    reading = replace(reading, label="")
    return Input(names, sequences, labels, rows if len(rows) == len(named) else None, reading)


def _sequences(events: Events, reading: Reading) -> tuple[list[Named], Reading]:
    order = None
    if reading.order_by and len(events.tokens):
        from grammar.reading.ordering import sort

        with events.source.named_in_errors():
            order, date_order = sort(events, reading)
        reading = replace(reading, date_order=date_order)
    return events.split(order), reading


def _usual_labels(labels: list[Hashable], say: Say) -> list[Hashable]:
    keep_booleans_apart([labels], known=())
    usual = respellings(labels)
    for label, spelling in usual.items():
        say(f"read the label {label!r} as {spelling!r}")
    return [usual.get(label, label) for label in labels]
