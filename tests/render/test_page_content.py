"""What the page is told, checked without a browser."""

import base64
import json
import re
from pathlib import Path

import handmade
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grammar
from grammar.cli import main
from grammar.model import view_of
from grammar.render import html
from grammar.render.matches import count_matches
from grammar.render.portion import portion

TEXTS = st.lists(st.text("abc", max_size=60), max_size=5)
METHODS = st.sampled_from(["sequitur", "repair"])


def content(page):
    return json.loads(re.search('type="application/json">(.*)</script>', page)[1])


def unpacked(column):
    return np.frombuffer(base64.b64decode(column["base64"]), column["dtype"]).tolist()


def page_of(paths, *flags):
    assert main(["induce", *paths, *flags, "--html", "out.html"]) == 0
    return Path("out.html").read_text("utf-8")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@given(TEXTS, METHODS)
def test_matches_are_counted_as_a_plain_search_counts_them(texts, method):
    g = grammar.induce_many(texts, method=method)
    assert count_matches(view_of(g)).tolist() == [
        sum(text.startswith(rule.expand(), at) for text in texts for at in range(len(text)))
        for rule in g.rules
    ]


@given(TEXTS, METHODS, st.integers(1, 120))
def test_a_portion_spells_the_beginning_of_the_input(texts, method, max_tokens):
    g = grammar.induce_many(texts, method=method)
    view = view_of(g)
    part = portion(view, max_tokens)
    spelt = [view.spelling.tokens[code] for code in part.codes]
    for body in range(part.bodies.n_rules + part.bodies.n_starts):
        spelt.append("".join(spelt[symbol] for symbol in part.bodies.body(body)))
    rules, sequences = np.split(np.array(spelt[len(part.codes) :], object), [len(part.ids)])
    assert list(rules) == [g.rules[rule].expand() for rule in part.ids]
    assert list(sequences[:-1]) == texts[: len(sequences)][:-1]
    assert "".join(sequences) == "".join(texts[:max_tokens])[:max_tokens]
    assert part.n_tokens == len("".join(sequences))


def test_a_huge_input_is_not_searched(tmp_path):
    told = content(handmade.load(tmp_path, handmade.doubling(28)).to_html())
    assert told["nDrawn"] == 2_000_000
    assert "evidence" not in told["rules"]
    assert "too large to search" in told["notes"][-1]


def test_a_notebook_gets_fewer_tokens():
    assert "the first 10,000 of 10,002 tokens" in grammar.induce("ab" * 5001)._repr_html_()


@pytest.mark.parametrize(
    ("paths", "flags", "title", "names"),
    [
        (["logs/a.txt"], [], "a.txt", ["a.txt"]),
        (["logs/a.txt", "b.txt"], [], "a.txt and 1 more", ["a.txt", "b.txt"]),
        (["may/a.txt", "june/a.txt"], [], "a.txt and 1 more", ["may/a.txt", "june/a.txt"]),
        (
            ["logs/a: 1.txt", "logs/b.txt"],
            ["--per-line"],
            "a: 1.txt and 1 more",
            ["a: 1.txt: line 1", "b.txt: line 1"],
        ),
    ],
)
def test_files_are_named_without_their_folders(folder, paths, flags, title, names):
    files = [folder / "private" / path for path in paths]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("abab")
    page = page_of(map(str, files), *flags)
    assert f"<title>{title}</title>" in page
    assert content(page)["names"].splitlines() == [str(Path(name)) for name in names]
    assert folder.name not in page


def test_many_labels_each_keep_their_counts(folder):
    rows = [json.dumps({"steps": list("abab"[case % 4 :]), "ward": case % 6}) for case in range(24)]
    Path("log.jsonl").write_text("\n".join(rows))
    told = content(page_of(["log.jsonl"], "--field", "steps", "--label", "ward"))
    g = grammar.induce_many([list("abab"[case % 4 :]) for case in range(24)])
    table = g.table([case % 6 for case in range(24)])
    assert told["labels"]["names"] == list("012345")
    assert [unpacked(column) for column in told["labels"]["support"]] == [
        table[f"support_{ward}"][: len(g.rules)].tolist() for ward in range(6)
    ]


def test_it_says_when_labels_times_rules_are_too_many():
    view = view_of(grammar.induce_many(["abcdefgh"[:stop] for stop in range(2, 9)]))
    told = content(html.page(view, labels=range(7), max_tokens=40))
    assert (told["labels"]["support"], len(unpacked(told["labels"]["p"]))) == ([], 6)
    assert told["notes"] == [
        "There are too many labels to give each one's count; --table has them."
    ]
