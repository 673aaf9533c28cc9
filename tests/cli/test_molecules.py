import gzip
import sys

import pytest

FASTA = ">a\nACGT\nACGT\n>b\nacgtac\n"
SAME_RECORDS = {
    "x.fasta": FASTA,
    "no suffix": FASTA,
    "x.FA.gz": gzip.compress(FASTA.encode()),
    "descriptions.fna": FASTA.replace(">a", "> a of a café").encode("cp1252"),
    "blank lines.fa": "\ufeff\n" + FASTA.replace("\n", " \r\n\r\n"),
    "comments.fasta": ";old\n" + FASTA.replace("acg", ";note\nacg "),
    "title.fasta": "Two genes\n" + FASTA.rstrip(),
}


@pytest.mark.parametrize("name", SAME_RECORDS)
def test_a_sequence_for_each_record(sequences, name):
    assert sequences(name, SAME_RECORDS[name]) == {"a": "ACGTACGT", "b": "ACGTAC"}


def test_gaps_stops_and_empty_records(sequences):
    assert sequences("x.faa", ">p\nMK-v*\n>\n>q\n") == {"p": "MK-V*", "line 3": "", "q": ""}


def test_the_commands(run, induce):
    assert induce("x.fasta", FASTA).errors == ""
    assert run("expand", "g.json").text == ">a\nACGTACGT\n>b\nACGTAC\n"
    encoded = run("encode", "g.json", "-", stdin=b">c\nACGT\n").text
    assert run("encode", "g.json", "-", stdin=b"ac\ngt\n").text == encoded == "R1\n"
    assert run("score", "g.json", "x.fasta", "--json").json["names"] == ["a", "b"]


def test_a_guess_is_said_and_can_be_overruled(sequences, caplog):
    sequences("f", FASTA)
    assert "read as FASTA; give `tokens`" in caplog.text
    assert sequences("x.fasta", FASTA, tokens="chars") == {"x.fasta": FASTA}


@pytest.mark.parametrize(("name", "text"), [("mail", "> Well?\nYes, do.\n"), ("text.fa", "سلام\n")])
def test_other_text_stays_text(sequences, name, text):
    assert sequences(name, text) == {name: text}


def test_what_is_no_residue_is_refused(sequences):
    with pytest.raises(ValueError, match="line 3 has '1', which is no base"):
        sequences("x.fasta", ">a\nACGT\nAC 10\n")


FASTQ = "@r1\nACGT\n+\nIIII\n@r2 b\nacga\n+\n@III"
GENBANK = """\
LOCUS       X1                        12 bp    DNA     linear   PLN 01-JAN-2024
DEFINITION  A made-up gene.
ACCESSION   X1
VERSION     X1.1
FEATURES             Location/Qualifiers
     source          1..12
ORIGIN
        1 acgtacgtac gt
//
"""


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("x.fastq", FASTQ, {"r1": "ACGT", "r2": "ACGA"}),
        ("x", "\ufeff" + FASTQ.replace("\n", "\r\n") + "\r\n\r\n", {"r1": "ACGT", "r2": "ACGA"}),
        ("x.gb", GENBANK, {"X1.1": "ACGTACGTACGT"}),
        ("x.gb", GENBANK.replace(" ", "\xa0"), {"X1.1": "ACGTACGTACGT"}),
        ("x.a2m", ">a\nAC-G.\n>b\nACTGt", {"a": "AC-G.", "b": "ACTGT"}),
        ("x.txt", ">a\nACGTryk", {"a": "ACGTRYK"}),
    ],
    ids=range(6),
)
def test_other_records(sequences, name, content, expected):
    assert sequences(name, content) == expected


@pytest.mark.parametrize("content", [FASTQ[:-1], GENBANK[:-7], GENBANK.partition("ORIGIN")[0]])
def test_a_record_that_is_cut_off_is_refused(sequences, content):
    with pytest.raises(ValueError, match="cut off"):
        sequences("x", content)


def test_a_missing_extra_is_named(sequences, monkeypatch):
    monkeypatch.setitem(sys.modules, "Bio.SeqIO", None)
    with pytest.raises(ValueError, match=r"action-grammar\[bio\]"):
        sequences("x.fq", FASTQ)
