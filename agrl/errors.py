"""Failures whose message is written for the user, and the checks that raise them."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

_RL_MODULES = (
    "ale_py",
    "cv2",
    "filelock",
    "gymnasium",
    "jinja2",
    "joblib",
    "markdown_it",
    "markupsafe",
    "matplotlib",
    "psutil",
    "pydantic",
    "safetensors",
    "tensorboardX",
    "torch",
)
_EXTRAS = dict.fromkeys(_RL_MODULES, "rl") | {
    "minigrid": "minigrid",
    "ray": "ray",
    "stable_baselines3": "sb3",
}
_ENVIRONMENT_NOTE = "The environment raised this"


class AgrlError(Exception):
    """The message names the cause and the remedy, so commands show it without a traceback."""


class InputError(AgrlError, ValueError):
    """An argument or a file cannot be used."""


class RunError(AgrlError, RuntimeError):
    """A run cannot start or go on."""


class MissingExtraError(AgrlError, ImportError):
    """An optional dependency is not installed."""


@contextmanager
def naming_the_extra() -> Iterator[None]:
    """Turn a failed import of an optional dependency into advice on installing it."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in _EXTRAS:
            raise
        extra = _EXTRAS[package]
        raise MissingExtraError(
            f"{package} is not installed. It comes with the extra action-grammar[{extra}]: "
            f"in the project's folder, run pip install '.[{extra}]'"
        ) from error


def blame_environment(error: Exception, when: str) -> None:
    """Add a note and keep the type, so that callers can still catch their own exceptions."""
    error.add_note(f"{_ENVIRONMENT_NOTE} {type(error).__name__} {when}: {error}")


def came_from_environment(error: BaseException) -> bool:
    return any(note.startswith(_ENVIRONMENT_NOTE) for note in getattr(error, "__notes__", ()))


def is_out_of_memory(error: BaseException) -> bool:
    """torch reports it as a RuntimeError, in other words for each kind of device."""
    signs = ("out of memory", "can't allocate memory")
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError) and any(sign in str(error).lower() for sign in signs)
    )


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a misspelt word, or nothing."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[nearest[0]]}?" if nearest else ""


def printable(text: str) -> str:
    """With control characters spelled out, so that text from a file cannot steer a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def check_count(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def check_fraction(name: str, value: Any) -> float:
    if not isinstance(value, Real) or isinstance(value, bool) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}")
    return float(value)
