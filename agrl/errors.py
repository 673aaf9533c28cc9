"""Failures whose message is written for the user, and shown without a traceback."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_EXTRA_MODULES = frozenset(
    "ale_py cv2 filelock gymnasium matplotlib psutil safetensors tensorboardX torch".split()  # noqa: SIM905
)


class AgrlError(Exception):
    """The message names the cause and the remedy."""


class InputError(AgrlError, ValueError):
    """An argument or a file cannot be used."""


class RunError(AgrlError, RuntimeError):
    """A run cannot start or go on."""


class MissingExtraError(AgrlError, ImportError):
    """A dependency of the `rl` extra is not installed."""


@contextmanager
def naming_the_extra() -> Iterator[None]:
    """Turn a failed import of an optional dependency into advice on installing it."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA_MODULES:
            raise
        raise MissingExtraError(
            f"{error.name} is not installed. It comes with the extra action-grammar[rl]: "
            "in the project's folder, run pip install '.[rl]'"
        ) from error


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a misspelt word, or nothing."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[nearest[0]]}?" if nearest else ""
