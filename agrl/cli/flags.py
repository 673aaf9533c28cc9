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


def assignments(groups: list[list[str]]) -> list[tuple[str, str]]:
    texts = [text for group in groups for text in group]
    for text in (text for text in texts if "=" not in text):
        raise InputError(f"--set takes KEY=VALUE, not {text!r}; repeat the key for each value")
    return [(key, value) for key, _, value in (text.partition("=") for text in texts)]
