"""Every name here is a promise to users. Add to these lists with care, and never remove one."""

import dataclasses
import inspect
import re
from contextlib import suppress

import pytest

import agrl
import grammar
from agrl.cli import main as agrl_command
from grammar.cli import main as grammar_command


def public(thing):
    return " ".join(name for name in dir(thing) if not name.startswith("_"))


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def test_packages():
    assert " ".join(sorted(grammar.__all__)) == (
        "Grammar Rule Sequitur hindsight induce induce_many load"
    )
    assert " ".join(sorted(agrl.__all__)) == "Config MacroActionWrapper discover load train"


def test_classes():
    assert public(grammar.Grammar) == (
        "bits decode encode expand flat_bits rules save sequence_bits size starts "
        "to_dot to_html top"
    )
    assert public(grammar.Rule) == "bits_saved body count expand id length occurrences support"
    assert public(grammar.Sequitur()) == "end_sequence extend grammar"
    assert public(grammar.hindsight([], [], [])) == "action discount length reward start"
    assert " ".join(field.name for field in dataclasses.fields(agrl.Config)) == (
        "env agent preset macros steps seed eval_episodes device out rounds hindsight "
        "balanced_replay abandon_z transfer torso overrides"
    )


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (grammar.induce, "(sequence, *, method='sequitur', k=2, mdl=False)"),
        (grammar.induce_many, "(sequences, *, method='sequitur', k=2, mdl=False)"),
        (grammar.load, "(path)"),
        (
            grammar.hindsight,
            "(action_set, actions, rewards, *, terminated=None, truncated=None, gamma=0.99)",
        ),
        (grammar.Grammar.expand, "(index=None)"),
        (grammar.Grammar.top, "(n=10, *, max_length=None, min_support=1)"),
        (grammar.Grammar.encode, "(sequence)"),
        (grammar.Grammar.decode, "(symbols)"),
        (grammar.Grammar.save, "(path)"),
        (grammar.Rule.occurrences, "(*, anywhere=False)"),
        (grammar.Sequitur.extend, "(tokens)"),
        (grammar.Sequitur.grammar, "(k=2, mdl=False)"),
        (
            agrl.discover,
            "(episodes, *, returns=None, best=None, max_macros=32, max_length=None, "
            "method='sequitur', k=2, mdl=True)",
        ),
        (agrl.MacroActionWrapper.__init__, "(env, macros, gamma=0.99, record_steps=False)"),
        (agrl.train, "(config)"),
        (agrl.load, "(run_folder)"),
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
            "by column dot encoding field html json k mdl method output per-line tokens",
        ),
        (grammar_command, "show", ""),
        (grammar_command, "expand", ""),
        (grammar_command, "encode", ""),
        (
            agrl_command,
            "train",
            "abandon-z agent balanced-replay device eval-episodes hindsight macros "
            "no-balanced-replay no-hindsight no-transfer out preset rounds seed set steps torso "
            "transfer",
        ),
        (agrl_command, "resume", "device"),
        (agrl_command, "evaluate", "device episodes eval-episodes json seed video"),
        (
            agrl_command,
            "sweep",
            "agent device dry-run env macros out preset ray seed set steps table workers",
        ),
        (agrl_command, "report", "out"),
    ],
)
def test_flags(capsys, monkeypatch, main, command, expected):
    monkeypatch.setenv("COLUMNS", "200")  # so that no flag is broken at a hyphen
    with suppress(SystemExit):
        main([command, "--help"])
    flags = set(re.findall("--([a-z][a-z-]*)", capsys.readouterr().out))
    assert sorted(flags) == sorted(["help", *expected.split()])


def test_a_shortened_flag_is_no_promise(capsys):
    assert grammar_command(["induce", "--meth", "repair"]) == 2
    with pytest.raises(SystemExit):
        agrl_command(["resume", "run", "--dev", "cpu"])
    assert "unrecognized arguments: --dev" in capsys.readouterr().err
