"""Picks the subcommand, and turns failures into short messages."""

import io
import os
import re
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import fields
from itertools import pairwise
from pathlib import Path

import tyro

from grammar.cli.commands import Encode, Expand, Induce, Score, Show
from grammar.cli.terminal import say
from grammar.render.quoting import printable

_Command = Induce | Show | Expand | Encode | Score
_SINGLE_FLAGS = {
    f"--{flag.name.replace('_', '-')}"
    for flag in fields(Induce)
    if not isinstance(flag.default, bool | tuple)
}


def run(argv: Sequence[str] | None) -> int:
    _prepare_streams()
    try:
        _parse(sys.argv[1:] if argv is None else argv).run()
        sys.stdout.flush()
    except SystemExit as stop:
        return int(stop.code or 0)
    except BrokenPipeError:
        _discard_output()
    except OSError as error:
        if error.filename is None:  # a standard stream has failed
            _discard_output()
        say(f"{error.filename or 'input or output failed'}: {error.strerror or error}")
        return 1
    except ValueError as error:
        say(str(error))
        return 1
    except MemoryError:
        say("out of memory; split the input, or use larger tokens such as --tokens words")
        return 1
    return 0


def _prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller has closed it
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every terminal can show every token
        sys.stdout.reconfigure(errors="backslashreplace")


def _parse(argv: Sequence[str]) -> _Command:
    _refuse_empty_values(argv)
    _refuse_repeats(argv)
    complaints = io.StringIO()
    try:
        with redirect_stderr(complaints):
            command: _Command = tyro.cli(
                _Command,
                args=argv,
                prog="grammar",
                description="Find the repeated structure in sequences.",
                config=(tyro.conf.FlagCreatePairsOff, tyro.conf.OmitArgPrefixes),
            )
    finally:  # they quote the arguments, which may hold control characters
        for line in complaints.getvalue().split("\n")[:-1]:
            print(printable(line), file=sys.stderr)
    return command


def _refuse_empty_values(argv: Sequence[str]) -> None:
    """An unset shell variable leaves one, which would read as if the flag were not given."""
    for previous, argument in pairwise(argv):
        if not argument:
            raise ValueError(f"the argument after {previous} is empty; fill it in or leave it out")
        if re.fullmatch("--[a-z-]+=", argument):
            raise ValueError(f"the value of {argument[:-1]} is empty; fill it in or leave it out")


def _refuse_repeats(argv: Sequence[str]) -> None:
    """Only the last value would count."""
    values: dict[str, str] = {}
    for argument, following in pairwise([*argv, ""]):
        flag, _, value = argument.replace("_", "-").partition("=")
        value = value or following
        if flag in _SINGLE_FLAGS and values.setdefault(flag, value) != value:
            raise ValueError(f"{flag} is given twice, and takes one value; leave one out")


def _discard_output() -> None:
    """Or Python would try to write it again on its way out, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
