"""The public names. A change to them needs a line in CHANGELOG.md."""

import dataclasses

import pytest
from surface import flags_of, signature

import agrl
from agrl.cli import main as agrl_command


def test_packages():
    assert " ".join(sorted(agrl.__all__)) == (
        "Config MacroActionWrapper discover evaluate load load_macros resume save_macros train"
    )
    assert agrl.sb3.__all__ == ["HindsightReplayBuffer"]


def test_classes(unbroken):
    agent = agrl.load(unbroken)
    assert [name for name in dir(agent) if name[0] != "_"] == ["act", "action_set", "policy"]
    assert [name for name in dir(agent.policy()) if name[0] != "_"] == ["reset"]
    assert " ".join(field.name for field in dataclasses.fields(agrl.Config)) == (
        "env agent preset macros steps seed eval_episodes device out rounds hindsight "
        "balanced_replay abandon_z transfer torso init demos overrides"
    )


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (
            agrl.discover,
            "(episodes, *, returns=None, best=None, max_macros=32, max_length=None, "
            "method='sequitur', k=2, mdl=True)",
        ),
        (agrl.MacroActionWrapper.__init__, "(env, macros, gamma=0.99, record_steps=False)"),
        (agrl.train, "(config, *, callback=None)"),
        (agrl.resume, "(folder, *, env=None, torso=None, callback=None)"),
        (
            agrl.evaluate,
            "(folder, *, env=None, torso=None, episodes=None, seed=None, epsilon=None)",
        ),
        (agrl.save_macros, "(path, macros)"),
        (agrl.load_macros, "(path)"),
        (agrl.load, "(run_folder, torso=None)"),
    ],
    ids=lambda value: getattr(value, "__qualname__", ""),
)
def test_signatures(function, expected):
    assert signature(function) == expected


@pytest.mark.parametrize(
    ("main", "command", "expected"),
    [
        (
            agrl_command,
            "train",
            "abandon-z agent balanced-replay demos device eval-episodes hindsight init macros "
            "no-balanced-replay no-hindsight no-transfer out preset rounds seed set steps torso "
            "transfer",
        ),
        (agrl_command, "resume", "device env set torso"),
        (
            agrl_command,
            "evaluate",
            "device env epsilon eval-episodes json seed set torso video",
        ),
        (
            agrl_command,
            "sweep",
            "agent demos device dry-run env macros out preset ray seed set steps table workers",
        ),
        (agrl_command, "discover", "html max-length max-macros output"),
        (agrl_command, "report", "out"),
    ],
)
def test_flags(capsys, monkeypatch, main, command, expected):
    flags = flags_of(main, command, capsys, monkeypatch)
    assert sorted(flags) == sorted(["help", *expected.split()])


def test_a_shortened_flag_is_no_promise(capsys):
    with pytest.raises(SystemExit):
        agrl_command(["resume", "run", "--dev", "cpu"])
    assert "Unrecognized options: --dev" in capsys.readouterr().err
