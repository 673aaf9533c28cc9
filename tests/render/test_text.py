import ast

import handmade
import numpy as np
import oracles
import pytest
from core.strategies import corpora
from hypothesis import given
from hypothesis import strategies as st

import grammar
from grammar.model import view_of

X = "\N{MULTIPLICATION SIGN}"


class Impostor:
    def __init__(self, text):
        self.text = text

    def __repr__(self):
        return self.text


def test_the_papers_string_pruned():
    g = grammar.induce("bafbcdbafecfbafbcdbcfecdbafbcdb", k=3)
    assert str(g).splitlines() == [
        "S  -> R2 R0 'ecf' R2 R1 'fecd' R2 'b'",
        "R0 -> 'baf'",
        "R1 -> 'bc'",
        "R2 -> R0 R1 'd'  = 'bafbcd'",
    ]
    assert str(g.rules[2]) == "R2 -> R0 R1 'd'  = 'bafbcd'"
    assert repr(g.rules[2]) == "<R2: 'bafbcd'>"


def test_several_sequences():
    assert str(grammar.induce_many(["ab", "", "ab"])) == "S0 -> R0\nS1 ->\nS2 -> R0\nR0 -> 'ab'"
    assert str(grammar.induce_many([])) == ""


@pytest.mark.parametrize(
    ("pattern", "printed"),
    [
        ("°é", "'°é'"),
        ("°é".encode(), "b'°é'"),
        (b"\xe9\xc2\x85'\\", r"b'\xe9\xc2\x85\'\\'"),
        ("\x1b[2J\n\u202e\ud800", r"'\x1b[2J\n\u202e\ud800'"),
        ([1, 2], "1 2"),
        ([np.int64(1), np.str_("1")], "1 '1'"),
        (["R0", "a b", "it's"], "'R0' 'a b' \"it's\""),
        ([-1, 2**40, 2**63], "-1 1099511627776 9223372036854775808"),
        ([Impostor("R0"), (Impostor("R1"),)], "`R0` (`R1`,)"),
        ([Impostor("` R0 `"), Impostor("\x1b\n")], r"`\` R0 \`` `\x1b\n`"),
    ],
)
def test_no_token_looks_like_a_rule_or_holds_a_control_character(pattern, printed):
    assert str(grammar.induce(pattern * 2)) == f"S  -> R0 R0\nR0 -> {printed}"


def test_an_integer_too_long_for_decimal():
    assert str(grammar.induce([16**5000])).endswith("0x1" + "0" * 5000)


@pytest.mark.parametrize(
    ("pattern", "preview"),
    [([7] * 1000 + [1, 1, 2], f"7{X}1000 1 1 2"), ("b" + "a" * 99, f"'b' 'a'{X}99")],
    ids=["list", "text"],
)
def test_runs_are_counted(pattern, preview):
    whole = grammar.induce_many([pattern] * 2, method="repair").rules[-1]
    assert repr(whole) == f"<R{whole.id}: {preview}>"


@given(st.text("abc", min_size=2, max_size=150))
def test_a_preview_is_the_expansion_or_its_beginning(text):
    for rule in grammar.induce(text * 2).rules:
        if X in (preview := repr(rule).partition(": ")[2][:-1]):
            continue
        if preview.endswith("..."):
            assert rule.expand().startswith(preview[1:-3])
        else:
            assert ast.literal_eval(preview) == rule.expand()


@pytest.mark.parametrize(
    "pattern",
    [[*range(500)], ["x" * 10_000, "y"], "".join(map(chr, range(0x4E00, 0x4E80))).encode()],
    ids=["many tokens", "long token", "wide characters"],
)
def test_a_cut_preview_is_short_and_says_so(pattern):
    text = repr(grammar.induce(pattern * 2).rules[-1])
    assert text.endswith("...>")
    assert len(text) < 80


def test_a_huge_rule_is_not_expanded(tmp_path, monkeypatch):
    g = handmade.load(tmp_path, handmade.doubling(28))
    monkeypatch.delattr("grammar._core.derivation.expand")
    assert repr(g.rules[-1]) == f"<R27: '{'ab' * 28}...>"
    assert repr(g) == "<Grammar: sequences=1, rules=28, size=58>"
    assert len(str(g)) < 3000
    assert "the first 2,000,000 of 536,870,912 tokens" in g.to_html()


def test_a_deep_grammar(tmp_path):
    g = handmade.load(tmp_path, handmade.ladder(5000))
    assert str(g.rules[-1]).startswith("R4999 -> R4998 'a'  = 'ababab")
    assert len(str(g).splitlines()) == 5001
    assert "R4999 -> R4998;" in g.to_dot()


ALIKE = "".join(map(chr, range(0x100, 0x1C8)))


@pytest.mark.parametrize(
    "endings",
    [
        ["x", "y"],
        ["", "x"],
        [f"x{ALIKE}", f"y{ALIKE}"],
        [f"{a}{ALIKE}{b}" for a in "ab" for b in "xy"],
    ],
    ids=["end", "prefix", "middle", "two places"],
)
@pytest.mark.parametrize("kind", [str, list])
def test_long_rules_that_begin_alike_are_told_apart(endings, kind):
    patterns = [kind(ALIKE + ending) for ending in endings]
    g = grammar.induce_many(patterns * 2, method="repair")
    previews = [line.partition("  = ")[2] for line in str(g).splitlines() if "  = " in line]
    assert len(set(previews)) == len(previews) >= len(patterns) - 1
    assert any("[200] 'x" in preview or "[401] 'x" in preview for preview in previews)


@given(corpora(), st.integers(0, 40), st.integers(0, 40))
def test_an_excerpt_is_a_slice_of_the_expansion(sequences, start, stop):
    g = grammar.induce_many(sequences)
    view = view_of(g)
    for index, body in enumerate(oracles.all_bodies(g)):
        excerpt = view.spelling.spell(view.excerpt(index, start, stop))
        assert list(excerpt) == oracles.spell(body)[start:stop]
