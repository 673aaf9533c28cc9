"""Small files that describe a great deal."""

import gzip
import json
import sys
import tracemalloc
from pathlib import Path

import handmade
import pytest

from grammar.cli import main, writers
from grammar.reading import files


def peak_memory(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("starts", [[[29, 29]], [[29], [29]]], ids=["one", "two"])
def test_show_spells_out_no_huge_sequence(run, starts):
    Path("g.json").write_text(json.dumps({**handmade.doubling(28), "starts": starts}))
    assert peak_memory(lambda: run("show", "g.json").text) < 20_000_000
    text = run("show", "g.json").text
    assert "536,870,912 tokens" in text
    assert "too large to search here" in text


def test_expand_streams(tmp_path, monkeypatch):
    (tmp_path / "g.json").write_text(json.dumps(handmade.doubling(24)))
    with (tmp_path / "out").open("w") as out:
        monkeypatch.setattr(sys, "stdout", out)
        assert peak_memory(lambda: main(["expand", str(tmp_path / "g.json")])) < 2**24
    assert (tmp_path / "out").read_bytes() == b"ab" * 2**24


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("f", "abcabcabc-abcabcabc", []),
        ("f", "ab ab c ab ab c\nd\n", ["--tokens", "words", "--per-line"]),
        ("f", "a\nb\na\nb\nc\n", ["--tokens", "lines"]),
        ("f", "t\na\nb\na\nb\n", ["--column", "t"]),
        ("f", "g,t\n1,a\n1,b\n1,a\n1,b\n2,\n", ["--column", "t", "--by", "g"]),
        ("f.jsonl", "[1, [2], 1, [2], null]\n[]\n", []),
    ],
)
@pytest.mark.parametrize("width", [0, 8, 1000])
def test_expand_writes_the_same_in_parts(run, induce, monkeypatch, name, content, flags, width):
    monkeypatch.setattr(writers, "_PART_WIDTH", width)
    induce(name, content, *flags)
    assert run("expand", "g.json").text == content


def test_gzip_that_packs_too_well_is_refused_early(run):
    Path("f.gz").write_bytes(gzip.compress(bytes(10**7)) * 500)
    assert "200,000,000 bytes; if that is meant, unpack it first" in run("induce", "f.gz").refusal


def test_ordinary_gzip_may_be_larger(induce, monkeypatch):
    monkeypatch.setattr(files, "_ALWAYS_UNPACKED", 100)
    text = " ".join(map(str, range(1000))).encode()
    assert induce("f.gz", gzip.compress(text)).json["tokens"] == len(text)


@pytest.mark.parametrize("command", ["encode", "score"])
def test_nothing_is_matched_against_a_huge_expansion(run, command):
    Path("g.json").write_text(json.dumps(handmade.doubling(28)))
    assert "too many for its size" in run(command, "g.json", "-", stdin=b"abab").refusal
