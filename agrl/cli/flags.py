"""Kinds of flag that several subcommands have."""

from pathlib import Path
from typing import Annotated, Any

from tyro.conf import FlagCreatePairsOff, Positional, UseAppendAction, arg

from agrl.errors import InputError


def shown_as(metavar: str, **options: Any) -> Any:
    """For a flag whose help says itself what happens without it."""
    return arg(metavar=metavar, help_behavior_hint="", **options)


Run = Annotated[Positional[Path], shown_as("FOLDER", help="The run folder.")]
Switch = Annotated[FlagCreatePairsOff[bool], arg(help_behavior_hint="")]
PresetSwitch = Annotated[bool | None, arg(help_behavior_hint="")]
# Numbers stay text until the settings check them, so that 1e5 is as good as 100000.
Number = Annotated[str | None, shown_as("N")]
Assignments = Annotated[UseAppendAction[list[list[str]]], shown_as("KEY=VALUE ...")]
Torso = Annotated[
    str | None, shown_as("module:function", help="The run's torso function, if it has one.")
]
Arguments = Annotated[
    UseAppendAction[list[list[str]]],
    shown_as("env.NAME=VALUE ...", help="An argument of the environment, in place of the run's."),
]


def env_arguments(groups: list[list[str]]) -> dict[str, Any]:
    from agrl.config.settings import from_text

    pairs = assignments(groups)
    for key in (key for key, _ in pairs if not key.startswith("env.")):
        raise InputError(f"a run keeps its settings, so --set takes only env.NAME here, not {key}")
    return {key.removeprefix("env."): from_text(value) for key, value in pairs}


def assignments(groups: list[list[str]]) -> list[tuple[str, str]]:
    texts = [text for group in groups for text in group]
    for text in (text for text in texts if "=" not in text):
        raise InputError(f"--set takes KEY=VALUE, not {text!r}; repeat the key for each value")
    return [(key, value) for key, _, value in (text.partition("=") for text in texts)]
