"""FASTA: a sequence for each record, named by the first word of its header."""

import re

from grammar.cli.readers.decoding import DOS_END, decode
from grammar.cli.readers.files import File
from grammar.cli.readers.options import Reading
from grammar.cli.readers.sequences import Named

# Other files end in these too: .fa is Persian text.
_SHORT_SUFFIXES = (".fa", ".fas", ".fna", ".faa", ".ffn", ".frn")
# Quoted mail begins with > as well, but its words are not all bases or capitals.
_RECORDS = re.compile(rb"(?:>[^\r\n]*+\s++(?:[A-Z*acgtun-]++\s*+)++)++(?:>[^\r\n]*+\s*+)?")
_NOT_A_RESIDUE = re.compile("[^A-Za-z*.?-]")


def is_fasta(file: File) -> bool:
    if file.suffix == ".fasta" or (file.suffix in _SHORT_SUFFIXES and b">" in file.head):
        return True
    return bool(_RECORDS.fullmatch(file.head.lstrip(b"\xef\xbb\xbf \t\r\n")))


def read(file: File, reading: Reading) -> list[Named]:
    text = decode(file, reading.encoding).removesuffix(DOS_END)
    if file.suffix not in (".fasta", *_SHORT_SUFFIXES) and reading.format != "fasta":
        file.remark("read as FASTA; give --tokens if that is wrong")
    lines = [line.strip() for line in text.split("\n")]
    has_headers = any(line.startswith(">") for line in lines)
    records = [] if has_headers else [Named("", [])]
    for number, line in enumerate(lines, 1):
        if not line or line.startswith(";"):  # a comment
            continue
        if line.startswith(">"):
            records.append(Named((line[1:].split() or [f"line {number}"])[0], []))
        elif records:
            records[-1].tokens.append(_residues(line, number))
        else:
            file.tally("left out {} above the first header", "line", f"line {number}")
    return [Named(record.name, "".join(record.tokens)) for record in records]


def _residues(line: str, number: int) -> str:
    letters = "".join(line.split())
    if stray := _NOT_A_RESIDUE.search(letters):
        raise ValueError(
            f"line {number} has {stray[0]!r}, which is no base or amino acid; "
            "mend it, or read the file as plain text with --tokens"
        )
    return letters.upper()
