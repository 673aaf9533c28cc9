"""Checks the output paths before any long work, and keeps them off the inputs."""

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TextIO

from grammar.reading.files import STANDARD_INPUT


def check_outputs(outputs: Mapping[str, str], inputs: Iterable[str]) -> None:
    """`outputs` maps each flag to its path, which is empty if the flag was not given."""
    taken = {_stream_identity(s): "what this command prints" for s in (sys.stdout, sys.stderr)}
    for source in inputs:
        is_piped = source == STANDARD_INPUT
        taken[_stream_identity(sys.stdin) if is_piped else _identity(Path(source))] = "an input"
    for flag, name in outputs.items():
        if not name:
            continue
        path = Path(name)
        if problem := _obstacle(name):
            raise ValueError(f"{flag} {name}: {problem}")
        if path.exists() and not path.is_file():  # a device keeps nothing that could be lost
            continue
        if (identity := _identity(path)) in taken:
            raise ValueError(
                f"{flag} {name} would overwrite {taken[identity]}; choose another file"
            )
        taken[identity] = f"the {flag} file"


def _obstacle(name: str) -> str:
    path, folder = Path(name), Path(os.path.realpath(name)).parent
    if name == STANDARD_INPUT:
        return "standard output is taken by the summary; name a file"
    if path.is_dir() or name.endswith(("/", os.sep)):
        return "that is a folder; name a file"
    if path.exists() and not os.access(path, os.W_OK):
        return "the file is read-only; choose another"
    if path.exists() and not path.is_file():
        return ""
    if not folder.is_dir():
        return f"there is no folder {folder}; create it first"
    return "" if os.access(folder, os.W_OK) else "the folder is read-only; choose another"


def _identity(path: Path) -> object:
    """Equal for every name of one file, links included."""
    if not path.exists():
        return os.path.realpath(path)
    status = path.stat()
    return status.st_dev, status.st_ino


def _stream_identity(stream: TextIO) -> object:
    try:
        status = os.fstat(stream.fileno())
    except (AttributeError, OSError):  # it is closed, or is no file
        return None
    return status.st_dev, status.st_ino
