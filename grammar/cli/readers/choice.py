"""Which reader a file gets. The flags choose it, and failing that the file does."""

from collections.abc import Callable

from grammar.cli.readers import arrays, fasta, plain, records, tables, xes
from grammar.cli.readers.files import File
from grammar.cli.readers.options import Format, Reading
from grammar.cli.readers.sequences import Named
from grammar.plumbing.encoding import find_encoding

Reader = Callable[[File, Reading], list[Named]]

# The formats that a saved grammar records, since no flag does.
BY_FORMAT: dict[Format, Reader] = {"fasta": fasta.read, "xes": xes.read}

_WORKBOOK = "this is a workbook or an archive, not text; export it as CSV"
_PARQUET = (
    "this is Parquet, not text; convert it to CSV, as with "
    'pandas.read_parquet(FILE).to_csv("table.csv")'
)
_ADVICE_BY_SUFFIX = {
    ".parquet": _PARQUET,
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), _WORKBOOK),
}
_OFFICE_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def choose_reader(file: File, reading: Reading) -> Reader:
    if reading.tokens != "bytes":
        _refuse_binary_tables(file, reading)
    reader = _reader(file, reading)
    if reader is not xes.read:
        reading.check_rows()
    return reader


def _reader(file: File, reading: Reading) -> Reader:
    if reading.tokens or reading.per_line:
        return plain.read
    if xes.is_xes(file):
        if reading.column:
            raise ValueError("this is XES, not a table; name an attribute with --field")
        return xes.read
    if reading.column:
        return tables.read
    if file.suffix in (".json", *records.LINE_SUFFIXES):
        return records.read
    if reading.field:
        return xes.read if reading.format == "xes" and b"{" not in file.head else records.read
    if file.head.startswith(arrays.MAGIC) or file.suffix == ".npy":
        return arrays.read
    if file.suffix in (".csv", ".tsv"):
        return tables.read
    return fasta.read if fasta.is_fasta(file) else BY_FORMAT.get(reading.format, plain.read)


def _refuse_binary_tables(file: File, reading: Reading) -> None:
    """Their bytes are compressed, so any patterns in them would mislead."""
    advice = _ADVICE_BY_SUFFIX.get(file.suffix)
    is_text_wanted = reading.column or reading.field or reading.tokens
    if file.head.startswith(b"PAR1\x15"):
        advice = _PARQUET
    elif file.head.startswith(_OFFICE_MAGIC) and (is_text_wanted or b"xl/workbook" in file.head):
        advice = _WORKBOOK
    elif advice and is_text_wanted and find_encoding(file.head, is_whole=file.is_all_in_head):
        return  # many programs export text under a workbook's name
    if advice:
        raise ValueError(f"{advice}, or mine its bytes with --tokens bytes")
