"""The public names. A change to them needs a line in CHANGELOG.md."""

import pytest
from surface import flags_of, signature

import grammar
from grammar.cli import main as grammar_command

TOKENIZER = grammar.induce("").tokenizer()


def public(thing):
    return " ".join(name for name in dir(thing) if not name.startswith("_"))


def test_packages():
    assert " ".join(sorted(grammar.__all__)) == (
        "Grammar Rule Sequitur Tokenizer hindsight induce induce_many load read"
    )


def test_classes():
    assert public(grammar.Grammar) == (
        "bits decode encode expand flat_bits predict routines rules save score sequence_bits size "
        "starts table to_dot to_html tokenizer top"
    )
    assert (
        public(grammar.Rule)
        == "bits_saved body count evidence expand id length occurrences support"
    )
    assert public(grammar.induce("").score()) == "bits position surprise token_bits"
    (routine,) = grammar.induce("abcde" * 9).routines()
    assert public(routine) == "bits_saved count occurrences steps support variants"
    assert public(TOKENIZER) == "decode encode encode_many load save vocabulary"
    assert public(grammar.Sequitur()) == "end_sequence extend grammar"
    assert public(grammar.hindsight([], [], [])) == "action discount length reward start"


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (
            grammar.induce,
            "(sequence, *, method='sequitur', k=2, mdl=False, max_rules=None, max_length=None)",
        ),
        (
            grammar.induce_many,
            "(sequences, *, method='sequitur', k=2, mdl=False, max_rules=None, max_length=None)",
        ),
        (grammar.load, "(path)"),
        (
            grammar.hindsight,
            "(action_set, actions, rewards, *, terminated=None, truncated=None, gamma=0.99)",
        ),
        (grammar.Grammar.expand, "(index=None)"),
        (grammar.Grammar.top, "(n=10, *, max_length=None, min_support=1, by='bits_saved')"),
        (grammar.Grammar.table, "(labels=None)"),
        (grammar.Grammar.score, "(sequences=None)"),
        (grammar.Grammar.predict, "(prefix)"),
        (grammar.Grammar.tokenizer, "(alphabet=None)"),
        (grammar.Grammar.to_html, "(names=None, labels=None)"),
        (
            grammar.read,
            "(source, *, column=None, field=None, by=None, order_by=None, label=None, "
            "tokens=None, per_line=False, encoding=None, time_format=None)",
        ),
        (TOKENIZER.encode, "(sequence, *, unknown=None)"),
        (TOKENIZER.encode_many, "(sequences, *, unknown=None)"),
        (TOKENIZER.decode, "(ids)"),
        (grammar.Grammar.encode, "(sequence)"),
        (grammar.Grammar.decode, "(symbols)"),
        (grammar.Grammar.save, "(path)"),
        (grammar.Rule.occurrences, "(*, anywhere=False)"),
        (grammar.Sequitur.extend, "(tokens)"),
        (grammar.Sequitur.grammar, "(k=2, mdl=False)"),
    ],
    ids=lambda value: getattr(value, "__qualname__", ""),
)
def test_signatures(function, expected):
    assert signature(function) == expected


@pytest.mark.parametrize(
    ("main", "command", "expected"),
    [
        (
            grammar_command,
            "induce",
            "by column dot encoding field html json k label max-length max-rules mdl method "
            "order-by output per-line table time-format tokens",
        ),
        (grammar_command, "show", ""),
        (grammar_command, "expand", ""),
        (grammar_command, "encode", ""),
        (grammar_command, "score", "json"),
    ],
)
def test_flags(capsys, monkeypatch, main, command, expected):
    flags = flags_of(main, command, capsys, monkeypatch)
    assert sorted(flags) == sorted(["help", *expected.split()])


def test_a_shortened_flag_is_no_promise():
    assert grammar_command(["induce", "--meth", "repair"]) == 2
