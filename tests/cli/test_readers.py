import gzip
import io
import time

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import grammar

LOG = "Case ID,Activity\nA,Café\nNA,Café\nA,Pay\nNA,Pay\nA,None\n"
BY_CASE = ["--column", "Activity", "--by", "Case ID"]
CASES = {"A": ["Café", "Pay", "None"], "NA": ["Café", "Pay"]}
FIELD = ["--field", "t"]


def read(result):
    """The sequences by name, as the command saved them."""
    names, g = result.json["names"], grammar.load("g.json")
    return {name: list(g.expand(i)) for i, name in enumerate(names)}


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


BARRED = [f"| {line.replace(',', ' | ')} |" for line in LOG.splitlines()]
SAME_LOG = {
    "clean": LOG,
    **{f"separator {mark!r}": LOG.replace(",", mark) for mark in [";", "\t", "|", " , "]},
    **{f"line end {end!r}": LOG.replace("\n", end) for end in ["\r\n", "\r", "\r\r\n", "\n\n"]},
    **{code: LOG.encode(code) for code in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]},
    **{code: LOG.encode(code) for code in ["utf-32", "cp1252"]},
    "gzip": gzip.compress(LOG.encode()),
    "no last line end": LOG.rstrip(),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in LOG.splitlines()),
    "blank rows": "\n,\n" + LOG.replace("A,Pay\n", "A,Pay\n,\n  \n"),
    "trailing separators": LOG.replace("\n", ",\n"),
    "title": "Events\n\n" + LOG,
    "padded title": "Events,\n" + LOG,
    "title that is the name": "Activity\n" + LOG,
    "padded title that is the name": "Activity,\n" + LOG,
    "title with a comma": "Events, exported on Monday\n" + LOG,
    "title with the name": "Ward, Activity, 2024\n" + LOG.replace(",", ";"),
    "title with the name and the separator": "Ward, Activity, 2024\n" + LOG,
    "title with a quote": '"Events" of the year\n' + LOG,
    "separator hint": "sep=:\n" + LOG.replace(",", ":"),
    "letter case": LOG.replace("Case ID,Activity", " CASE  ID,activity "),
    "index column": "".join(f"{i or ''},{row}\n" for i, row in enumerate(LOG.splitlines())),
    "decomposed accent": LOG.replace("é", "e\u0301", 1),
    "two files joined": LOG.replace("A,None", "Case ID,Activity\nA,None"),
    "two titled files joined": "Events,\n" + LOG.replace("A,None", "Case ID,Activity\nA,None"),
    "joined with their marks": LOG.replace("A,None", "\ufeffCase ID,Activity\nA,None"),
    "joined in another letter case": LOG.replace("A,None", "CASE ID,activity\nA,None"),
    "the name above ragged rows": "Activity\n" + LOG.replace("Activity", "Activity,Note"),
    "dashes": LOG.replace("Activity\n", "Activity\n-------,--------\n") + "(5 rows affected)\n",
    "psql": LOG.replace(",", " | ").replace("Activity\n", "Activity\n----+---\n") + "(5 rows)\n",
    "mysql": "+--+--+\n{}\n+--+--+\n{}\n{}\n{}\n{}\n{}\n+--+--+\n".format(*BARRED),
    "markdown": "\n".join([BARRED[0], "|:---|---:|", *BARRED[1:]]),
    "a space before quotes": LOG.replace(",Pay", ', "Pay"'),
    "footer": LOG + "End of report\n",
}


@pytest.mark.parametrize("variant", SAME_LOG)
def test_a_table_however_it_was_saved(induce, variant):
    assert read(induce("log.csv", SAME_LOG[variant], *BY_CASE)) == CASES


@pytest.mark.parametrize(
    ("name", "content", "flags", "expected"),
    [
        ("f", "ab\r\né\n", [], {"f": list("ab\né\n")}),
        ("f", "a  b\nc\n", ["--tokens", "words"], {"f": ["a", "b", "c"]}),
        ("f", "a\xa0b \n\n c\x0cd", ["--tokens", "lines"], {"f": ["a b", " c\x0cd"]}),
        ("f", "ab\r\n\r\nc", ["--per-line"], {"line 1": ["a", "b"], "line 3": ["c"]}),
        (
            "f",
            "a b\nc",
            ["--per-line", "--tokens", "words"],
            {"line 1": ["a", "b"], "line 2": ["c"]},
        ),
        ("f", b"\xff\nb", ["--per-line", "--tokens", "bytes"], {"line 1": [255], "line 2": [98]}),
        ("f", b"\0\1\xff", [], {"f": [0, 1, 255]}),
        ("f", "да".encode("koi8-r"), ["--encoding", "koi8-r"], {"f": ["д", "\u0430"]}),
        ("f", "", ["--per-line"], {"f": []}),
        ("f.csv", "a,b", ["--tokens", "chars"], {"f.csv": ["a", ",", "b"]}),
        ("f", "None\na, b\nc;d\n", ["--column", "None"], {"f": ["a, b", "c;d"]}),
        ("f", "Title\ne\n01\n1\n", ["--column", "e"], {"f": ["01", "1"]}),
        ("f", 'e,E\n"a\n""b",c\n', ["--column", "e"], {"f": ['a\n"b']}),
        ("f", ",e\n0,e\n1,a\n", ["--column", "e"], {"f": ["e", "a"]}),
        ("f.json", '[1, "a", null]', [], {"f.json": [1, "a", None]}),
        ("f.json", "[[1, [2, 3]], []]", [], {"item 1": [1, (2, 3)], "item 2": []}),
        ("f.jsonl", "[[1, 2], [3]]\n", [], {"line 1": [(1, 2), (3,)]}),
        ("f", '{"T": [1, 2], "x": NaN}', FIELD, {"f": [1, 2]}),
        ("f", '{"t": [[1], [2]]}', FIELD, {"item 1": [1], "item 2": [2]}),
        ("f", '{"t": [1]}\n\n{"t": []}\n', FIELD, {"line 1": [1], "line 3": []}),
        ("f.jsonl", '[{"t": "a"}, {"T": "b"}]', FIELD, {"f.jsonl": ["a", "b"]}),
        (
            "f",
            '{"t":1,"c":7} {"t":2,"c":"x"} {"t":[3],"c":7}',
            [*FIELD, "--by", "c"],
            {"7": [1, 3], "x": [2]},
        ),
        (
            "f",
            '{"t":[1],"c":7}\n{"t":[2],"c":7}',
            [*FIELD, "--by", "c"],
            {"7": [1], "7 (line 2)": [2]},
        ),
        ("f.JSON.gz", gzip.compress("[1]".encode("utf-16"), mtime=0), [], {"f.JSON.gz": [1]}),
        ("f", npy(np.array([3, 4], ">u2")), [], {"f": [3, 4]}),
        ("f", npy(np.array([[3], [4]])), [], {"f": [3, 4]}),
        (
            "f",
            npy(np.array([["a", "b"], ["c", "d"]]).T),
            [],
            {"row 0": ["a", "c"], "row 1": ["b", "d"]},
        ),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_what_a_file_becomes(induce, name, content, flags, expected):
    assert read(induce(name, content, *flags)) == expected


@pytest.mark.parametrize(
    ("content", "flags", "remark"),
    [
        (LOG + "A,\nB, \n", BY_CASE, "left out 2 empty cells in 'Activity' (first at line 7)"),
        (LOG + ",Pay\n", BY_CASE, "left out 1 row with an empty 'Case ID' cell (line 7)"),
        (LOG + "A\n", BY_CASE, "left out 1 row that stopped short of the columns in use (line 7)"),
        ('e\na\n""\n\nb\n', ["--column", "e"], "left out 2 empty cells (first at line 3)"),
        ("Title\n\n" + LOG, BY_CASE, "left out 2 lines above the header"),
        (LOG.encode("cp1252"), BY_CASE, "read as Windows-1252"),
        (
            '{"t": 1}\n{"t": null}\n{}',
            FIELD,
            "left out 2 records with an empty 't' (first at line 2)",
        ),
        ("a\n\nb\n", ["--per-line"], "left out 1 blank line (line 2)"),
        (b"\0\1\2", [], "this is not text, so the tokens are bytes"),
        ("", [], "there are no tokens in it"),
    ],
)
def test_what_is_left_out_or_guessed_is_said(induce, content, flags, remark):
    result = induce("f", content, *flags)
    assert result.status == 0
    assert f"grammar: f: {remark}" in result.errors


def test_a_clean_file_gets_no_remark(induce):
    assert induce("f", LOG, *BY_CASE).errors == ""


@pytest.mark.parametrize(
    ("name", "content", "flags", "cause"),
    [
        ("f.csv", LOG, [], "--column, from 'Case ID', 'Activity'"),
        ("f", "Title\n" + LOG.replace(",", ";"), ["--column", "x"], "are 'Case ID', 'Activity'"),
        ("f", LOG, ["--column", "Pay"], "no column 'Pay'; the columns are 'Case ID', 'Activity'"),
        ("f", LOG, ["--column", "None"], "no column 'None'"),
        ("f", "e\na\nb\na\n", ["--column", "a"], "the columns are 'e'"),
        ("f", LOG, ["--column", "Activity", "--by", "x"], "no column 'x'"),
        ("f", "Source,SAP\n\n" + LOG, ["--column", "x"], "taking line 1 as the header"),
        ("f", "e,e\na,b\n", ["--column", "e"], "2 columns are called 'e'"),
        ("f", LOG + "A,Pay, cash\n", BY_CASE, "line 7 has 3 cells and the header has 2"),
        ("f", LOG + 'A,"Pay\nB,Pay\n', BY_CASE, "line 7 has a stray or unclosed quote"),
        ("f", "\n", BY_CASE, "the table is empty"),
        ("f", b"PK\3\4\0\0\0\1", BY_CASE, "zip archive is cut off"),
        ("f", "é".encode() + b"\xe9", [], "not valid utf-8 at byte 2; give its --encoding"),
        ("f", b"\0\1\2", ["--tokens", "words"], "--tokens bytes"),
        ("f", gzip.compress(b"abc", mtime=0)[:-3], [], "gzip data is cut off"),
        ("f.json", '{"t": [], "u": 1}', [], "--field, from 't', 'u'"),
        ("f", '{"u": 1}', FIELD, "no field 't'; the fields are 'u'"),
        ("f", '{"t": 1, "t": 2}', FIELD, "2 fields are called 't'"),
        ("f", '{"t": 1}\n{"t": ', FIELD, "line 2 column 7"),
        ("f", '{"t": [1]}\n{"t": 1}', FIELD, "line 2 is a single value among lists"),
        ("f", '{"t": [{}]}', FIELD, "an object cannot be a token"),
        ("f.json", "[NaN]", [], "nan is not a JSON number"),
        ("f.json", "[" * 200 + "]" * 200, [], "nested more than 100"),
        ("f.json", "[" * 100_000, [], "nested too deeply"),
        ("f", npy(np.ones(3)), [], "numpy.digitize"),
        ("f", npy(np.ones((2, 2, 2), int)), [], "3 dimensions"),
        ("f", npy(np.array([None])), [], "not a whole .npy file"),
        ("f", npy(np.arange(9))[:-1], [], "not a whole .npy file"),
        ("f", npy(np.arange(9)) * 2, [], "more data follows"),
        ("f", npy(np.array(["a"]))[:-1] + b"\xff", [], "strings are damaged"),
        ("f", "", ["--by", "x"], "add --column"),
        ("f", "", ["--column", "x", "--field", "x"], "give only one"),
        ("f", "", ["--column", "x", "--per-line"], "leave out --tokens and --per-line"),
        ("f", "", ["--tokens", "lines", "--per-line"], "drop --per-line"),
        ("f", "", ["--encoding", "hex"], "no text encoding 'hex'"),
        ("f", "", ["--k", "0"], "--k must be at least 1"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_refusal_names_the_cause(induce, name, content, flags, cause):
    assert cause in induce(name, content, *flags).refusal


SEEDS = [
    ("f.csv", LOG.encode(), BY_CASE),
    ("f.csv", LOG.encode("utf-16"), BY_CASE[:2]),
    ("f", b'{"t": [1, "a"], "c": 1}\n{"t": [[2]], "c": "x"}\n', FIELD),
    ("f", b'[{"t": 1, "c": 1}, {"t": "a", "c": "x"}]', [*FIELD, "--by", "c"]),
    ("f.json", b"[[1, 2], [1.5, null]]", []),
    ("f.npy", npy(np.array([[1, 2], [1, 2]], "i1")), []),
    ("f.npy", npy(np.array(["ab", "c"])), []),
    ("f.gz", gzip.compress(b"ab\nab\n", mtime=0), ["--per-line"]),
    ("f", "é b\nc\n".encode(), ["--tokens", "lines"]),
]
scraps = st.binary(max_size=3) | st.sampled_from([bytes([byte]) for byte in b',;"\n\r[]{}\0\x1b9'])


# Each example overwrites its files and drains the captured output, so they can share fixtures.
@settings(max_examples=400, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(SEEDS), st.data())
def test_fuzzed_files_are_read_or_clearly_refused(run, induce, seed, data):
    name, content, flags = seed
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(content)))
        content = content[:at] + data.draw(scraps) + content[at + data.draw(st.integers(0, 3)) :]
    result = induce(name, content, *flags)
    assert result.errors.replace("\n", "").isprintable()
    if result.status:
        assert result.refusal.startswith(f"grammar: {name}")
        assert "; " in result.refusal  # the remedy follows the cause
    else:
        assert sum(map(len, read(result).values())) == result.json["tokens"]


XES = (
    b'<log><trace><event><string key="concept:name" value="a"/>'
    b'<date key="t" value="2024-03-01T10:00+01:00"/></event></trace></log>'
)
STRUCTURED_SEEDS = [
    ("f.xes", XES, {"order_by": "t"}),
    ("f.fasta", b">a b\nACGT\n>c\nac\n", {}),
    ("f", b"s;t\na;3/14/24 1:00 PM\nb;1 March 2024\n", {"column": "s", "order_by": "t"}),
    ("f", b'{"m": [{"s": 1, "t": 2.5}, {"s": true, "t": 1}]}', {"field": "m.s", "order_by": "m.t"}),
    ("f", b'{"s": {"0": "a", "1": "b"}, "c": {"0": 1, "1": 2}}', {"field": "s", "by": "c"}),
]


@settings(max_examples=200, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(STRUCTURED_SEEDS), st.integers(0, 200), st.integers(0, 3), scraps)
def test_fuzzed_logs_are_read_or_clearly_refused(sequences, seed, at, n_removed, scrap):
    name, content, flags = seed
    at %= len(content)
    try:
        found = sequences(name, content[:at] + scrap + content[at + n_removed :], **flags)
    except ValueError as error:
        refusal = str(error)
    else:
        assert grammar.induce_many(found.values()).expand(0) == next(iter(found.values()))
        return
    assert refusal.startswith(f"{name}: ")
    assert "; " in refusal


def test_quotes_in_a_tagged_corpus_swallow_no_rows(induce):
    result = induce("t.tsv", 'word\ttag\n"\tP\ngo\tV\n"\tP\n"a" b\tN\n', "--column", "word")
    assert read(result) == {"t.tsv": ['"', "go", '"', '"a" b']}
    assert "quotes as plain characters" in result.errors


@pytest.mark.parametrize("separator", ",\t")
def test_a_cell_that_spans_lines_is_reported(induce, separator):
    result = induce("t.csv", 'n,a\n1,"x\ny"\n2,"z"\n'.replace(",", separator), "--column", "a")
    assert read(result) == {"t.csv": ["x\ny", "z"]}
    assert "1 row with a quoted cell that spans lines" in result.errors


def test_one_line_of_json_is_read_as_many_are(induce):
    result = induce("t.jsonl", '{"t": [["a", 1], ["b", 2]]}', *FIELD)
    assert list(read(result).values()) == [[("a", 1), ("b", 2)]]


def test_fields_that_share_a_record_are_not_spellings_of_one(induce):
    result = induce("t.jsonl", '{"t": "a", "T": "X"}\n{"T": "Y"}\n{"t": "b"}', *FIELD)
    assert read(result) == {"t.jsonl": ["a", "b"]}


def test_windows_1252_with_a_pair_that_happens_to_be_utf_8(induce):
    words = ["Fuß“", *["Prüfung"] * 20]
    result = induce("t.txt", " ".join(words).encode("cp1252"), "--tokens", "words")
    assert read(result) == {"t.txt": words}


def test_unmarked_utf_16_that_passes_for_utf_8_gets_a_remark(induce):
    assert "give --encoding" in induce("t.txt", "\u043c\u0438\u0440".encode("utf-16-le")).errors


@pytest.mark.parametrize("separator", ",\t")
def test_a_value_that_is_the_name_of_its_column_is_no_header(sequences, separator):
    table = ",word\n0,the\n1,last\n2,\n3,word\n4,is\n5,this".replace(",", separator)
    assert sequences("f", table, column="word") == {"f": ["the", "last", "word", "is", "this"]}


def test_commas_in_names_and_numbers_are_not_the_separator(sequences):
    table = "Cost, net;step\n1,5;a, b\n2,25;c, d\n"
    assert sequences("f", table, column="step") == {"f": ["a, b", "c, d"]}
    assert sequences("f", table, column="Cost, net") == {"f": ["1,5", "2,25"]}


def test_a_separator_that_is_unclear_can_be_declared(sequences):
    with pytest.raises(ValueError, match="unclear what separates the cells"):
        sequences("f", "s,t;s\na,b;c\n", column="s")
    assert sequences("f", "sep=;\ns,t;s\na,b;c\n", column="s") == {"f": ["c"]}


def test_a_long_cell_does_not_hold_up_the_search_for_the_separator(sequences):
    start = time.process_time()
    with pytest.raises(ValueError, match="line 2 has a stray or unclosed quote"):
        sequences("f", 's,t\n"' + "a." * 20_000 + '"x,"\n', column="s")
    assert time.process_time() - start < 5


def test_windows_1252_with_hardly_a_letter(sequences):
    assert sequences("f", "x°\n".encode("cp1252")) == {"f": "x°\n"}


def test_the_dos_end_of_file_is_a_character_and_no_word(sequences):
    assert sequences("f", "ab\x1a", tokens="chars") == {"f": "ab\x1a"}
    assert sequences("f", "ab\n\x1a", tokens="words") == {"f": ["ab"]}


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("f.xlsx", b"PK\3\4\0\1", "zip archive is cut off"),
        ("f", b"PK\3\4\0\1xl/workbook.xml", "zip archive is cut off"),
        ("f.parquet", b"PAR1\x15\0\1PAR1", "Parquet file is cut off"),
        ("f", b"PAR1\x15\0\1PAR1", "Parquet file is cut off"),
    ],
)
def test_a_damaged_binary_table_is_mined_only_on_request(sequences, name, content, advice):
    with pytest.raises(ValueError, match=f"{advice}.*tokens='bytes'"):
        sequences(name, content)
    assert sequences(name, content, tokens="bytes") == {name: content}


def test_text_under_the_name_of_a_workbook(sequences):
    assert sequences("f.xls", LOG, column="Activity", by="Case ID") == CASES


@pytest.mark.filterwarnings("ignore:Custom dtypes")
def test_an_array_of_string_dtype(sequences):
    with pytest.raises(ValueError, match="StringDType as a pickle"):
        sequences("f.npy", npy(np.array(["a"], np.dtypes.StringDType())))


def test_a_row_of_totals_is_no_sequence(sequences, caplog):
    table, flags = "case,step,cost\nA,pay,1\nB,,2\n", {"column": "step", "by": "case"}
    assert sequences("f", table + "TOTAL:,,3", **flags) == {"A": ["pay"], "B": []}
    assert "left out 1 row of totals (line 4)" in caplog.text
    assert sequences("f", table + "Total,pay,3", **flags)["Total"] == ["pay"]
