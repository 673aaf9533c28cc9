"""Nested JSON, JSON by columns, and JSON's values as tokens."""

import json
import tracemalloc
from pathlib import Path

import handmade
import pandas as pd
import pytest

from grammar.reading import files

COLUMNS = {"case": ["a", "a", "b", "b"], "step": ["x", "y", "x", "z"]}
CASES = {"a": ["x", "y"], "b": ["x", "z"]}
FRAME = pd.DataFrame(COLUMNS)
SAME_CASES = {
    "lists": json.dumps(COLUMNS),
    "pandas": FRAME.to_json(),
    "pandas with an index": FRAME.set_axis(list("pqrs")).to_json(),
    "records": FRAME.to_json(orient="records"),
    "lines": FRAME.to_json(orient="records", lines=True),
}


def lines(*records):
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records)


@pytest.mark.parametrize("layout", SAME_CASES)
def test_a_table_in_any_layout(sequences, layout):
    assert sequences("f", SAME_CASES[layout], field="step", by="case") == CASES
    assert sequences("f", SAME_CASES[layout], field="step") == {"f": COLUMNS["step"]}


@pytest.mark.parametrize(
    ("content", "flags", "expected"),
    [
        (lines({"call": {"name": "x"}}), {}, {"f": ["x"]}),
        (lines({"call": {"name": "x"}}, {"call": 1}, {"Call": {"NAME": 2}}), {}, {"f": ["x", 2]}),
        (lines({"call.name": "x", "call": {"name": "y"}}), {}, {"f": ["x"]}),
        (
            lines({"call": [{"name": "x"}, {}, {"name": "y"}]}, {"call": []}),
            {},
            {"line 1": ["x", "y"], "line 2": []},
        ),
        (
            lines(*({"call": {"name": "x"}, "run": {"id": id}} for id in (1, 2, 1))),
            {"by": "run.id"},
            {"1": ["x", "x"], "2": ["x"]},
        ),
        (
            lines({"call": [{"name": "x", "id": 1}, {"name": "y", "id": 2}]}),
            {"by": "call.id"},
            {"1": ["x"], "2": ["y"]},
        ),
    ],
)
def test_a_dotted_path(sequences, content, flags, expected):
    assert sequences("f", content, field="call.name", **flags) == expected


def test_a_path_through_lists_in_lists(sequences):
    turns = [{"calls": [{"name": "x"}, {"name": "y"}]}, {"text": "hi"}, {"calls": [{"name": "z"}]}]
    assert sequences("f", lines({"turns": turns}), field="turns.calls.name") == {"f": list("xyz")}


def test_a_new_file_is_read_by_the_same_path(run, induce):
    calls = lines(*({"call": {"name": name}} for name in "xyxy"))
    induce("f.jsonl", calls, "--field", "call.name")
    assert run("encode", "g.json", "-", stdin=calls.encode()).text == "R0 R0\n"


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (lines({"call": {"name": 1}}), {"field": "call.nme"}, "the fields are .*'call.name'"),
        (lines({"call": {"name": 1}}), {"field": "call"}, "name a field inside it"),
        (lines({"s": [1, 2], "c": [1]}), {"field": "s", "by": "c"}, "must be equally long"),
        ('{"a":[' * 400 + "1" + "]}" * 400, {"field": ".".join("a" * 400)}, "more than 100 parts"),
        ("[" + "9" * 5000 + "]", {}, "too many digits"),
    ],
    ids=range(5),
)
def test_a_refusal_names_the_cause(sequences, content, flags, cause):
    with pytest.raises(ValueError, match=cause):
        sequences("f.json", content, **flags)


def test_values_are_tidied_as_cells_are(sequences):
    values = ["a", "a ", "\xa0a", "e\u0301", "é"]
    records = lines(
        *({"t": value, "c": key} for value, key in zip(values, ["k", " k"] * 3, strict=False))
    )
    assert sequences("f", records, field="t", by="c") == {"k": ["a", "a", "a", "é", "é"]}
    assert sequences("f.json", '["a", " ", "a "]') == {"f.json": ["a", " ", "a"]}


def test_true_is_not_1(run, induce, sequences):
    records = lines(*({"t": "a", "c": case} for case in (1, True, 1.0)))
    assert list(sequences("f", records, field="t", by="c")) == ["1", "true", "1.0"]
    assert sequences("f.json", "[1, true, false, 0]") == {"f.json": [1, "true", False, "0"]}
    induce("f.json", "[1, 2, 1, 2]")
    assert run("encode", "g.json", "-", stdin=b"[true, 2]").text == "'true' 2\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("indent", [None, 1])
def test_values_and_characters_may_span_the_pieces(sequences, monkeypatch, encoding, indent):
    text = "\r\n".join(
        json.dumps({"t": ["é", i]}, ensure_ascii=False, indent=indent) for i in range(9)
    )
    for size in range(20, 32):
        monkeypatch.setattr(files, "_CHUNK", size)
        found = sequences("f", text.encode(encoding), field="t")
        assert list(found.values()) == [["é", i] for i in range(9)]
        with pytest.raises(ValueError, match=f"line {text.count(chr(10)) + 2} column 7"):
            sequences("f", (text + '\n{"t": x}\n').encode(encoding), field="t")


def test_lines_are_read_as_a_stream(sequences, monkeypatch):
    monkeypatch.setattr(files, "_CHUNK", 10_000)
    content = lines(*[{"text": "x" * 10_000, "t": "a"}] * 300).encode()
    sequences("f", '{"t": 1}', field="t")  # chardet loads its models once
    tracemalloc.start()
    found = sequences("f", content, field="t")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == {"f": ["a"] * 300}
    assert peak < len(content) / 4


MESSAGES = lines(
    *({"s": 1, "content": [part]} for part in ({"name": "Read"}, {"type": "x"}, {"name": "Edit"}))
)
TRACES = lines(
    {
        "data": [
            {"id": "a", "spans": [{"op": "GET", "t": 2}, {"op": "db", "t": 1}]},
            {"id": "b", "spans": [{"op": "PUT", "t": 3}]},
            {"id": "c", "spans": []},
        ]
    }
)


def test_values_from_inside_a_list_are_events(sequences):
    assert sequences("f", MESSAGES, field="content.name", by="s") == {"1": ["Read", "Edit"]}


def test_an_outer_object_groups_what_is_inside_it(sequences, caplog):
    flags = {"field": "data.spans.op", "by": "data.id"}
    assert sequences("f", TRACES, **flags) == {"a": ["GET", "db"], "b": ["PUT"], "c": []}
    assert sequences("f", TRACES, **flags, order_by="data.spans.t")["a"] == ["db", "GET"]
    sequences("f", TRACES, field="data.spans.op")
    assert "joined all of 'data'" in caplog.text


def test_several_fields_make_a_token_or_a_name(sequences):
    records = lines({"a": "x", "b": 1, "u": 1, "v": 2}, {"a": "y", "u": 1, "v": 2})
    assert sequences("f", records, field=["a", "b"], by=["u", "v"]) == {
        "1, 2": [("x", 1), ("y", None)]
    }
    assert sequences("f", '{"a": [1, 2], "b": [3, 4]}', field=["a", "b"]) == {"f": [(1, 3), (2, 4)]}


def test_an_earlier_grammar_still_takes_each_list_for_a_sequence(run):
    source = {"version": 2, "names": ["f"], "field": "content.name", "by": "s"}
    saved = handmade.document(["Read", "Edit"], [], [[0, 1]], source=source)
    Path("g.json").write_text(json.dumps(saved))
    names = run("score", "g.json", "-", "--json", stdin=MESSAGES.encode()).json["names"]
    assert names == ["1", "1 (line 2)", "1 (line 3)"]
