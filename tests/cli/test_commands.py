import gzip
import json
import os
import random
import re
import select
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import handmade
import numpy as np
import pytest

import grammar

PAPER = "bafbcdbafecfbafbcdbcfecdbafbcdb"
LOG = "case,event\nA,x y\nA,z\nNA,x y\nNA,z\nB,\n"
BY_CASE = ["--column", "event", "--by", "case"]
COMMAND = [sys.executable, "-m", "grammar"]


def test_json_agrees_with_the_library(run):
    g = grammar.induce(PAPER, method="repair", k=3)
    report = run("induce", "--json", "--method", "repair", "--k", 3, stdin=PAPER.encode()).json
    assert report == {
        "sequences": 1,
        "names": ["standard input"],
        "tokens": 31,
        "size": g.size,
        "bits": g.bits,
        "flat_bits": g.flat_bits,
        "sequence_bits": g.sequence_bits.tolist(),
        "surprise": g.score().surprise.tolist(),
        "routines": [
            {"steps": list(r.steps), "count": r.count, "support": 1, "bits_saved": r.bits_saved}
            for r in g.routines()
        ],
        "rules": [
            {
                "id": rule.id,
                "expansion": list(rule.expand()),
                "length": rule.length,
                "count": rule.count,
                "support": 1,
                "bits_saved": rule.bits_saved,
                "evidence": rule.evidence,
            }
            for rule in g.rules
        ],
    }


def test_the_summary(run):
    g = grammar.induce(PAPER)
    lines = run("induce", stdin=PAPER.encode()).text.splitlines()
    assert lines[0] == "31 tokens (6 distinct) in 1 sequence"
    assert [line.split() for line in lines[-4:]] == [
        [f"R{r.id}", str(r.length), str(r.count), f"{r.bits_saved:.1f}", repr(r.expand())]
        for r in g.top()
    ]


def test_the_unusual_sequence_is_neither_the_longest_nor_the_shortest(run):
    rng = random.Random(0)
    lengths = [1, 400, *(rng.randrange(5, 40) for _ in range(60))]
    lines = ["".join(rng.choices(["abc", "de", "fgh"], k=n)) for n in lengths]
    lines.append("".join(rng.choices("abcdefgh", k=30)))
    text = run("induce", "--per-line", "--mdl", stdin="\n".join(lines).encode()).text
    assert text.partition("Most unusual")[2].splitlines()[3].startswith("line 63 ")


def test_each_file_is_at_least_one_sequence(run):
    Path("a").write_text("ab\nab\n")
    Path("b").write_text("")
    names = run("induce", "--per-line", "a", "b", "-", "--json", stdin=b"c").json["names"]
    assert names == ["a: line 1", "a: line 2", "b", "standard input: line 1"]


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"\xef\xbb\xbfa\r\nb\r\n\x1a",
        gzip.compress(b"abab", mtime=0),
        random.Random(0).randbytes(9999),
    ],
    ids=["empty", "text", "gzip", "noise"],
)
def test_bytes_come_back_exactly(run, induce, data):
    assert induce("f.csv", data, "--tokens", "bytes").json["tokens"] == len(data)
    assert run("expand", "g.json").data == data


@pytest.mark.parametrize(
    ("name", "content", "flags", "encoded"),
    [
        ("f", "éb\néb", [], "R0 '\\n' R0\n"),
        ("f", "ab\nabc\n", ["--per-line"], "line 1: R0\nline 2: R0 'c'\n"),
        ("f", "R0 b R0 b c\n", ["--tokens", "words"], "R0 R0 'c'\n"),
        ("f", "a b\nc\na b\nc\n", ["--tokens", "lines"], "R0 R0\n"),
        ("f", LOG, BY_CASE, "A: R0\nNA: R0\nB:\n"),
        ("f", "e\na\nb\na\nb\n", ["--column", "e"], "R0 R0\n"),
        ("f.jsonl", '[1, "a"]\n[1, "a", null]\n', [], "line 1: R0\nline 2: R0 None\n"),
    ],
)
def test_a_saved_grammar_needs_no_flags(run, induce, name, content, flags, encoded):
    induce(name, content, *flags)
    assert run("expand", "g.json").text == content
    assert run("encode", "g.json", name).text == encoded
    assert run("show", "g.json").text == (
        f"{run('induce', name, *flags).text}\n{grammar.load('g.json')}\n"
    )


@pytest.mark.parametrize(
    ("sequences", "expanded", "new", "encoded"),
    [
        (["abab"], "abab", "xab", "'x' R0"),
        (["ab", "ab"], "ab\nab\n", "ab\n", "R0"),
        ([b"abab"], "abab", "éab", "b'é' R0"),
        ([["up", "go"] * 2], '["up", "go", "up", "go"]\n', "up go x", "R0 'x'"),
        ([["up", "go"] * 2], '["up", "go", "up", "go"]\n', '["up", "go"]', "R0"),
        ([["a b", "c"] * 2], '["a b", "c", "a b", "c"]\n', "a b\nc\n", "R0"),
        ([np.array([1, 2, 1, 2])], "[1, 2, 1, 2]\n", "1 2 3", "R0 3"),
        ([[np.int8(1), b"a"]], '[1, {"bytes": "61"}]\n', "1", "1"),
    ],
)
def test_a_grammar_saved_by_the_library(run, sequences, expanded, new, encoded):
    grammar.induce_many(sequences).save("g.json")
    assert run("expand", "g.json").text == expanded
    assert run("encode", "g.json", "-", stdin=new.encode()).text == f"{encoded}\n"


def test_unknown_tokens_are_counted(run, induce):
    induce("f", "abab")
    assert "never seen 2 of these tokens" in run("encode", "g.json", "-", stdin=b"xabx").errors


def test_a_deep_grammar(run):
    Path("g.json").write_text(json.dumps(handmade.ladder(3000)))
    assert "R2999 -> R2998 'a'" in run("show", "g.json").text
    assert len(run("expand", "g.json").text) == 6002


@pytest.mark.parametrize(
    "source",
    [
        {},
        {"names": [1]},
        {"names": ["a"], "tokens": []},
        {"names": ["a"], "by": 1},
        {"names": ["a"], "version": 3, "column": "a"},
        {"names": ["a"], "version": 3, "column": [1]},
        {"names": ["a"], "format": "pdf"},
        {"names": ["a"], "version": "2"},
    ],
)
def test_a_damaged_source(run, source):
    Path("g.json").write_text(json.dumps({**handmade.ladder(2), "source": source}))
    assert '"source" is damaged' in run("expand", "g.json").refusal


def test_a_source_of_a_newer_version(run):
    source = {"version": 4, "names": ["a"]}
    Path("g.json").write_text(json.dumps({**handmade.ladder(2), "source": source}))
    assert "upgrade action-grammar" in run("expand", "g.json").refusal


@pytest.mark.parametrize(
    ("flag", "tokens", "new"),
    [
        ("field", ["a ", "a"], '{"t": ["a ", "a"]}'),
        ("column", ["'=1", "=1"], "t\n'=1\n=1\n"),
        ("column", ["=1", "a"], "t\n'=1\na\n"),
    ],
)
def test_a_source_of_version_1_still_finds_its_tokens(run, flag, tokens, new):
    saved = {"format": "action-grammar", "version": 1, "kind": "list", "tokens": tokens}
    saved |= {"rules": [[0, 1]], "starts": [[2, 2]], "source": {"names": ["f"], flag: "t"}}
    Path("g.json").write_text(json.dumps(saved))
    assert run("encode", "g.json", "-", stdin=new.encode()).text == "R0\n"


@pytest.mark.parametrize(
    "source",
    [
        {"version": 2, "column": "s", "by": "c", "order_by": "t", "date_order": "day first"},
        {"version": 3, "column": ["s"], "by": ["c"], "order_by": ["t"], "time_format": "%d/%m/%Y"},
    ],
)
def test_each_version_of_a_source_sorts_a_new_file(run, source):
    saved = handmade.document(["a", "b"], [[0, 1]], [[2, 2]], source={"names": ["1"], **source})
    Path("g.json").write_text(json.dumps(saved))
    new = b"c,s,t\n1,b,01/04/2024\n1,a,02/03/2024\n"
    assert run("encode", "g.json", "-", stdin=new).text == "R0\n"


def test_expand_writes_no_formula_and_its_table_is_read_back(run, induce, sequences):
    induce("f", "c,=t\n@a,=1+1\n@a,-1.5\n@a,+x\n@a,''=1\n@a,'a\n", "--column", "=t", "--by", "c")
    written = run("expand", "g.json").text
    assert written == "c,'=t\n'@a,'=1+1\n'@a,-1.5\n'@a,'+x\n'@a,''=1\n'@a,'a\n"
    tokens = ["=1+1", "-1.5", "+x", "'=1", "'a"]
    assert sequences("f", written, column="=t", by="c") == {"@a": tokens}
    assert grammar.load("g.json").expand() == tokens


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--output", "./in"], "would overwrite an input"),
        (["--html", "soft"], "would overwrite an input"),
        (["--dot", "hard"], "would overwrite an input"),
        (["--output", "x", "--html", "x"], "would overwrite the --output file"),
        (["--output", "x", "--dot", "absent/x"], "there is no folder"),
        (["--output", "."], "that is a folder"),
        (["--output", "-"], "name a file"),
    ],
)
def test_outputs_are_checked_before_anything_is_read(run, flags, cause):
    Path("in").write_text("precious")
    Path("soft").symlink_to("in")
    Path("hard").hardlink_to("in")
    assert cause in run("induce", "in", "missing", *flags).refusal
    assert Path("in").read_text() == "precious"
    assert not Path("x").exists()


def test_standard_input_is_an_input_too(tmp_path):
    path = tmp_path / "in"
    path.write_text("precious")
    with path.open() as file:
        done = subprocess.run(
            [*COMMAND, "induce", "--output", path], stdin=file, capture_output=True
        )
    assert (done.returncode, path.read_text()) == (1, "precious")
    assert b"would overwrite an input" in done.stderr


def test_control_characters_never_get_out(run):
    evil = "\x1b[2J\x9b\u202e[red]"
    rows = [f"{case},{evil}{event}" for case in "abc" for event in "12"]
    Path(evil).write_text("\n".join(["c,e", *rows, *(f"{evil},{n}" for n in range(9)), "a,"]))
    flags = ["--column", "e", "--by", "c", "--output", "g", "--html", "h", "--dot", "d"]
    results = [
        run("induce", evil, *flags),
        run("induce", evil, *flags, "--json"),
        run("show", "g"),
        run("encode", "g", evil),
        run("show", evil),
        run("induce", evil + "missing"),
        run("show", "g", evil),
        run("induce", evil, "--method", evil),
    ]
    assert [result.status for result in results] == [0, 0, 0, 0, 1, 1, 2, 2]
    outputs = [result.data.decode() + result.errors for result in results]
    for text in [*outputs, Path("h").read_text("utf-8"), Path("d").read_text("utf-8")]:
        assert text.replace("\n", "").isprintable()
        assert "[red]" in text


@pytest.mark.parametrize("command", ["expand", "show"])
def test_a_closed_pipe_ends_it_quietly(tmp_path, command):
    grammar.induce(random.Random(0).randbytes(200_000)).save(tmp_path / "g.json")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, command, tmp_path / "g.json"], **pipes) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_files_are_written_with_the_streams_closed(tmp_path):
    script = 'printf abab | "$@" >&- 2>&-'
    command = ["sh", "-c", script, "sh", *COMMAND, "induce", "--output", tmp_path / "g.json"]
    assert subprocess.run(command).returncode == 0
    assert grammar.load(tmp_path / "g.json").expand() == "abab"


def test_an_ascii_terminal_gets_escapes():
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run(
        [*COMMAND, "induce"], input="°é°é".encode(), env=environment, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert rb"'\xb0\xe9'" in done.stdout


@pytest.fixture
def terminal():
    """A terminal for a child to write to, and a function that reads it up to a pattern."""
    screen, device = pytest.importorskip("pty").openpty()

    def read_until(pattern):
        seen = b""
        while not re.search(pattern, seen):
            assert select.select([screen], [], [], 60)[0], seen
            seen += os.read(screen, 4096)
        return seen

    yield device, read_until
    os.close(screen)
    os.close(device)


def test_expand_escapes_for_a_terminal(tmp_path, terminal):
    device, read_until = terminal
    grammar.induce(b"\x1b[2J\xff\tend").save(tmp_path / "g.json")
    subprocess.run([*COMMAND, "expand", tmp_path / "g.json"], stdout=device, check=True)
    assert read_until(b"end") == b"\\x1b[2J\\xff\tend"


def test_progress_shows_on_a_terminal_and_ctrl_c_is_quiet(tmp_path, terminal):
    device, read_until = terminal
    np.save(tmp_path / "f.npy", np.random.default_rng(0).integers(4, size=9_000_000, dtype="u1"))
    with subprocess.Popen(
        [*COMMAND, "induce", tmp_path / "f.npy", "--mdl"],
        stderr=device,
        env={**os.environ, "TERM": "xterm"},
        # A test run in the background would pass on its own deafness to the signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        read_until(b"(?s)(Finding rules in 9,000,000 tokens.*){2}")
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    os.write(device, b"over")
    assert b"Traceback" not in read_until(b"over")


INTERRUPTED_SCRIPT = """
import pkgutil, sys
class Interrupter:
    def find_spec(name, *_):
        if name == "numpy":
            raise KeyboardInterrupt
sys.meta_path.insert(0, Interrupter)
sys.exit(pkgutil.resolve_name(sys.argv.pop())())
"""


@pytest.mark.parametrize("script", ["grammar", "agrl"])
def test_ctrl_c_during_the_imports_is_quiet(script):
    root = Path(__file__).parents[2]
    entry = tomllib.loads((root / "pyproject.toml").read_text())["project"]["scripts"][script]
    command = [sys.executable, "-c", INTERRUPTED_SCRIPT, entry]
    result = subprocess.run(command, cwd=root, capture_output=True)
    assert (result.returncode, result.stderr) == (130, b"")


@pytest.mark.parametrize("package", ["grammar", "agrl"])
def test_ctrl_c_during_the_imports_of_python_m_is_quiet(package, tmp_path):
    (tmp_path / "numpy.py").write_text("raise KeyboardInterrupt")
    result = subprocess.run([sys.executable, "-m", package], cwd=tmp_path, capture_output=True)
    assert (result.returncode, result.stderr) == (130, b"")


def test_an_output_cannot_replace_the_file_that_is_printed_to(tmp_path):
    (log := tmp_path / "log").write_text("precious")
    with log.open("a") as stdout:
        command = [sys.executable, "-m", "grammar", "induce", "--dot", "/dev/stdout"]
        result = subprocess.run(command, input=b"abab", stdout=stdout, stderr=subprocess.PIPE)
    assert b"would overwrite what this command prints" in result.stderr
    assert log.read_text() == "precious"


@pytest.mark.parametrize("flag", ["--by", "--field", "--encoding", "--output", "--html", "--dot"])
def test_an_empty_value_is_not_taken_for_an_absent_flag(run, flag):
    for given in ([flag, ""], [f"{flag}="]):
        refusal = run("induce", "--column", "e", *given, stdin=b"e\na\n").refusal
        assert f"{flag} is empty" in refusal


@pytest.mark.parametrize(
    ("command", "name", "content"),
    [("encode", "new.json", '[[["ab", "cd"], ["ab"]]]'), ("score", "new.fasta", ">a\nACGT")],
)
def test_a_file_with_another_kind_of_token_is_refused(induce, run, command, name, content):
    induce("f.json", '["ab", "cd"]')
    Path(name).write_text(content)
    assert (
        f"{name} are of another kind than those of g.json" in run(command, "g.json", name).refusal
    )


def test_another_type_error_is_not_blamed_on_the_tokens(induce, run, monkeypatch):
    induce("f", "abab")
    monkeypatch.setattr(grammar.Grammar, "score", None)
    with pytest.raises(TypeError, match="not callable"):
        run("score", "g.json", "f")


def test_no_flag_is_dropped(run):
    assert "--label is given twice" in run("induce", "--label", "a", "--label=b").refusal


def test_repeated_flags_are_saved_and_expanded(run, induce):
    table = "u,v,a,b\n1,1,x,p\n1,1,y,\n1,2,x,p\n1,2,y,\n2,1,,\n"
    induce("f", table, "--by", "u", "--by", "v", "--column", "a", "--column", "b")
    assert grammar.load("g.json").expand(0) == [("x", "p"), ("y", None)]
    assert run("expand", "g.json").text == table
    assert run("encode", "g.json", "f").text == "1, 1: R0\n1, 2: R0\n2, 1:\n"


@pytest.mark.parametrize("cell", ["x;=1+1", "\uff1d1+1", "x\t@a", 'x; "+a', "x;'=1"])
def test_no_part_of_a_cell_is_a_formula_whatever_separates_cells(run, induce, sequences, cell):
    quoted = cell.replace('"', '""').replace("'", "''")
    flags = ["--column", "t", "--by", "c", "--label", "t", "--table", "t.csv"]
    induce("f", f'c,t\n1,"{quoted}"\n2,b\n', *flags)
    written = run("expand", "g.json").text
    for text in written, Path("t.csv").read_text("utf-8"):
        assert not re.search('[,;\t\n][" ]*[=+@\uff1d]', text)
    assert sequences("f", written, column="t") == {"f": [cell, "b"]}
