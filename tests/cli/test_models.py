"""The command's answers about chance, new data and groups."""

import csv
import json
import random
from pathlib import Path

import numpy as np
import pytest
from shared_data import shared_file

import grammar

NORMAL = "open read write close\n" * 100 + "open read close\n" * 100
BY_LINE = ["--tokens", "words", "--per-line"]
BY_CASE = ["--column", "step", "--by", "case", "--label", "outcome"]
CASES = [(f"c{i}", "abx" if i % 2 else "bax", "won" if i % 2 else "lost") for i in range(20)]


def rows_under(title, text):
    return [row.split() for row in text.partition(title)[2].split("\n\n")[0].splitlines()[3:]]


def json_lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def test_rules_that_only_learn_the_length_do_not_stand_out(run):
    np.save("f.npy", np.random.default_rng(0).integers(0, 4, (50_000, 8)))
    text = run("induce", "f.npy", "--mdl").text
    assert rows_under("Top rules", text)
    assert "No routine" in text
    assert "More frequent" not in text


def test_the_summary_shows_what_stands_out(run):
    rng = random.Random(0)
    dna = "".join("".join(rng.choices("ACGT", k=300)) + "GATTACAGATTACCAGGT" for _ in range(10))
    (rule,) = grammar.induce(dna, mdl=True).rules
    text = run("induce", "--mdl", stdin=dna.encode()).text
    assert rows_under("More frequent than their pairs of tokens predict: 1 rule", text) == [
        ["R0", "18", "10", f"{rule.evidence:.1f}", "'GATTACAGATTACCAGGT'"]
    ]


def test_the_summary_leads_with_a_routine_that_every_sequence_has(run, induce):
    rng, steps = random.Random(0), ["login", "auth", "fetch", "render", "logout"]
    lines = [
        [*rng.choices("abcdefgh", k=5), *steps, *rng.choices("abcdefgh", k=5)] for _ in range(500)
    ]
    told = induce("f", "\n".join(map(" ".join, lines)), *BY_LINE).json["routines"]
    (routine,) = grammar.induce_many(lines).routines()
    assert told == [
        {"steps": steps, "count": 500, "support": 500, "bits_saved": routine.bits_saved}
    ]
    for text in run("induce", "f", *BY_LINE).text, run("show", "g.json").text:
        assert text.split("\n\n")[1].startswith("Routines")
        assert rows_under("Routines", text) == [
            ["#1", "500", "500", f"{routine.bits_saved:,.0f}", *map(repr, steps)]
        ]
        assert "No " not in text


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ("open read open close", "2 'open' after 'open' 'read'"),
        ("open read write", "3 the end after 'open' 'read' 'write'"),
        ("new read close", "0 'new' at the start"),
    ],
)
def test_the_place_where_a_sequence_goes_wrong_is_shown(run, induce, line, place):
    induce("f", NORMAL, *BY_LINE)
    data = f"{NORMAL}{line}\n".encode()
    for result in run("induce", *BY_LINE, stdin=data), run("score", "g.json", "-", stdin=data):
        first = rows_under("Most unusual", result.text)[0]
        assert (first[:2], " ".join(first[5:])) == (["line", "201"], place)


def test_score_agrees_with_the_library(run, induce):
    induce("f", NORMAL, *BY_LINE)
    scores = grammar.load("g.json").score([["open", "read", "close"], ["what"]])
    assert run("score", "g.json", "-", "--json", stdin=b"open read close\nwhat").json == {
        "names": ["line 1", "line 2"],
        "bits": scores.bits.tolist(),
        "surprise": scores.surprise.tolist(),
        "position": scores.position.tolist(),
    }
    assert "and 180 more" in run("score", "g.json", "f").text


def test_score_says_when_tokens_are_of_another_type(run, induce):
    induce("f.json", "[[1, 2, 1, 2], [1, 2]]")
    assert "never seen 2 of" in run("score", "g.json", "-", stdin=b'["1", "2", 1]').errors
    assert not run("score", "g.json", "f.json").errors


def test_caps(run):
    flags = ["--method", "repair", "--max-rules", 1, "--max-length", 4, "--json"]
    assert [r["length"] for r in run("induce", *flags, stdin=b"abcd" * 50).json["rules"]] == [4]
    assert "--max-length must be at least 1" in run("induce", "--max-length", 0).refusal


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (
            "case,step,outcome\n" + "".join(f"{c},{t},{o}\n" for c, s, o in CASES for t in s),
            BY_CASE,
        ),
        (
            "case,step,outcome\n"
            + "".join(f"{c},{t},{o * (t == 'x')}\n" for c, s, o in CASES for t in s),
            BY_CASE,
        ),
        (
            json_lines({"steps": list(s), "outcome": o + " " * (c == "c5")} for c, s, o in CASES),
            ["--field", "steps", "--label", "Outcome"],
        ),
        (
            json_lines({"case": c, "step": t, "outcome": o} for c, s, o in CASES for t in s),
            ["--field", *BY_CASE[1:]],
        ),
    ],
    ids=["table", "label in the last row", "lists", "events"],
)
def test_labels_reach_the_table_the_json_and_the_summary(run, induce, content, flags):
    rules = induce("f", content, *flags, "--table", "t.csv").json["rules"]
    expected = grammar.induce_many([s for _, s, _ in CASES]).table([o for *_, o in CASES])
    with Path("t.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == list(expected)
    for title, column in expected.items():
        values = list(map(list, column)) if title == "pattern" else list(column)
        read = str if title == "commonest_in" else json.loads
        assert [read(row[title]) for row in rows] == values
        assert [rule[title.replace("pattern", "expansion")] for rule in rules] == values
    differing = rows_under("Differing between the labels", run("induce", "f", *flags).text)
    assert [row[1:3] for row in differing[:2]] == [["10/10", "0/10"], ["0/10", "10/10"]]
    assert "label" not in json.loads(Path("g.json").read_text())["source"]


def labelled(run, pairs):
    records = json_lines({"t": list(tokens), "l": label} for tokens, label in pairs)
    return run("induce", "--field", "t", "--label", "l", stdin=records.encode())


def test_the_summary_says_when_only_the_lengths_differ(run):
    rng, labels = random.Random(0), {"ok": 20, "fail": 60}
    pairs = [(rng.choices("abcdef", k=n), label) for label, n in labels.items() for _ in range(50)]
    text = labelled(run, pairs).text
    assert "No pattern differs" in text
    assert "20.0 for ok, 60.0 for fail" in text


def test_the_summary_names_a_token_and_its_label_among_many(run):
    pairs = [("z" if label == "c" else token, label) for label in "abcde" for token in "xy"] * 5
    first = rows_under("Differing between the labels", labelled(run, pairs).text)[0]
    assert (first[:2], first[-1]) == (["token", "c"], "'z'")


@pytest.mark.parametrize(
    ("usual", "typed"),
    [("fail", "Fail"), ("1.0", "1"), (1, "1.0"), (True, "TRUE"), ("a b", "A  b")],
)
def test_a_mistyped_label_is_read_as_the_usual_one(run, usual, typed):
    result = labelled(run, [("x", typed)] + [("x", usual), ("y", "ok")] * 9)
    assert rows_under("Differing between the labels", result.text)[0][1:3] == ["10/10", "0/9"]
    assert f"read the label {typed!r} as {usual!r}" in result.errors


def test_labels_that_may_be_versions_stay_apart(run):
    result = labelled(run, [("x", "1.1"), ("x", "1.10"), ("x", "1.000"), ("x", "1")])
    assert "1.0 for 1, 1.0 for 1.000, 1.0 for 1.1, 1.0 for 1.10." in result.text
    assert not result.errors


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("case,step,outcome\n1,a,won\n1,b,lost\n", BY_CASE, "line 3 gives '1' the label 'lost'"),
        ("case,step,outcome\n1,a,won\n2,b,\n", BY_CASE, "2 has no 'outcome'"),
        ("case,step\n1,a\n", BY_CASE, "no column 'outcome'"),
        ("a", ["--label", "l"], "add --field, or --column and --by"),
        ('{"t": [1], "l": 1}\n{"t": [1]}', ["--field", "t", "--label", "l"], "line 2 has no 'l'"),
        ('{"t": [1], "l": [1]}', ["--field", "t", "--label", "l"], "a label is one"),
        ('{"t": 1, "l": 1}', ["--field", "t", "--label", "l"], "add --by"),
        ("a", ["--table", "f"], "would overwrite an input"),
    ],
)
def test_bad_labels(induce, content, flags, cause):
    assert cause in induce("f", content, *flags).refusal


def test_no_cell_of_the_table_is_a_formula(induce):
    tokens = ["=1+1", "+a", "-a", "@a", "\t=b", "\r=c", "\t", "\r", "\ud800", "é"]
    records = json_lines({"t": [token, "x"], "l": f"={i}"} for i in (1, 2) for token in tokens)
    induce("f", records, "--field", "t", "--label", "l", "--table", "t.csv")
    with Path("t.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert all(title[0].isalpha() for title in header)
    patterns = [("[", [token.strip() or token, "x"]) for token in tokens]
    assert [(row[1][0], json.loads(row[1])) for row in rows[: len(tokens)]] == patterns
    assert {row[header.index("commonest_in")] for row in rows} == {"'=1"}


def test_lists_in_one_group_are_not_joined(run):
    path = shared_file("tool-calls/tau_airline_gpt4o.jsonl")
    grouped = run("induce", path, "--field", "tools", "--by", "reward", "--json")
    assert grouped.json["rules"] == run("induce", path, "--field", "tools", "--json").json["rules"]
    assert "use --label" in grouped.errors
