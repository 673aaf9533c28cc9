"""FASTA, FASTQ and GenBank: a sequence of letters for each record."""

import io
import re
import warnings

from grammar.reading.decoding import DOS_END, decode, uniform
from grammar.reading.events import Named
from grammar.reading.files import File, from_extra, refusing_damage
from grammar.reading.options import Reading

_SUFFIXES = (".fasta", ".a2m", ".a3m")
# Other files end in these too: .fa is Persian text.
_SHORT_SUFFIXES = (".fa", ".fas", ".fna", ".faa", ".ffn", ".frn", ".afa", ".mfa")
# Quoted mail begins with > as well, but its words are not all bases or capitals.
_RECORD = (
    rb">[^\s>][^\r\n]*+\s++(?:[A-Za-z*.-]++[ \t]*+(?:[\r\n]\s*+|\Z))++(?=>|\Z)"
    rb"|>[^\r\n]*+\s++(?:[A-Z*acgtun-]++\s*+)++"
)
_RECORDS = re.compile(rb"(?:%b)++(?:>[^\r\n]*+\s*+)?" % _RECORD)
_OPENING = re.compile(
    rb"[\s\xef\xbb\xbf]*+(?:(?P<fastq>@.*\n[A-Za-z.]+\s+\+)|(?P<genbank>LOCUS {5}.* (bp|aa)\b))"
)
# Biopython's names for them.
_FORMATS = {".fastq": "fastq", ".fq": "fastq", ".gbk": "genbank", ".genbank": "genbank"}
_GENBANK_SUFFIXES = (".gb", ".gbff", ".gp", ".seq")
_NOT_A_RESIDUE = re.compile("[^A-Za-z*.?-]")


def is_recognised(file: File) -> bool:
    if _other_format(file):
        return True
    if file.suffix in _SUFFIXES or (file.suffix in _SHORT_SUFFIXES and b">" in file.head):
        return True
    return bool(_RECORDS.fullmatch(file.head.lstrip(b"\xef\xbb\xbf \t\r\n")))


def read(file: File, reading: Reading) -> list[Named]:
    text = decode(file, reading.encoding).removesuffix(DOS_END)
    if name := _other_format(file):
        parse = from_extra("Bio.SeqIO", "bio").parse
        with refusing_damage(f"{name} data"), warnings.catch_warnings(action="ignore"):
            # Its other warnings are about the headers and features, which are left out.
            warnings.filterwarnings("error", "Premature end|Expected sequence length")
            parsed = parse(io.StringIO(uniform(text).strip() + "\n"), name)
            return [Named(record.id, str(record.seq).upper()) for record in parsed]
    if file.suffix not in (*_SUFFIXES, *_SHORT_SUFFIXES) and reading.format != "fasta":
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


def _other_format(file: File) -> str | None:
    if file.suffix in _GENBANK_SUFFIXES and b"LOCUS" in file.head:  # other files end in these too
        return "genbank"
    opening = _OPENING.match(file.head)
    return opening.lastgroup if opening else _FORMATS.get(file.suffix)


def _residues(line: str, number: int) -> str:
    letters = "".join(line.split())
    if stray := _NOT_A_RESIDUE.search(letters):
        raise ValueError(
            f"line {number} has {stray[0]!r}, which is no base or amino acid; "
            "mend it, or read the file as plain text with --tokens"
        )
    return letters.upper()
