"""The macro file, which runs write and users may write too."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from agrl.envs.actions import Actions, Macro, as_macros
from agrl.errors import InputError, suggestion
from agrl.formats import parse_json, version_of, write_rows

VERSION = 1
_EXAMPLE = '{"version": 1, "macros": [["UP", "UP", "FIRE"], [3, 3]]}'


class MacroFile(NamedTuple):
    macros: list[tuple[Any, ...]]
    env: str | None = None
    frame_skip: int | None = None
    buttons: Sequence[str] | None = None

    def write(self, path: Path) -> None:
        header = {"version": VERSION, **self._asdict()}
        write_rows(path, header, "macros", header.pop("macros"))

    @classmethod
    def read(cls, path: Path) -> "MacroFile":
        if path.is_dir():
            raise InputError(f"{path} is a folder; a run's macros are in {path / 'macros.json'}")
        document = parse_json(path.read_bytes(), path)
        if isinstance(document, dict) and "version" in document:
            version_of(document, path, VERSION)
            del document["version"]
        if not isinstance(document, dict) or not isinstance(document.get("macros"), list):
            raise InputError(f'{path} has no list of "macros"; a macro file looks like {_EXAMPLE}')
        with naming(path):
            check_header(document, ("version", *cls._fields))
            document["macros"] = as_macros(document["macros"])
        return cls(**document)


def save_macros(path: str | PathLike[str], macros: Iterable[Sequence[Any]]) -> None:
    """Write macros, such as `discover` gives, for `load_macros` and `agrl train --macros`."""
    MacroFile(as_macros(macros)).write(Path(path))


def load_macros(path: str | PathLike[str]) -> list[tuple[Any, ...]]:
    """The macros of a file, ready for the wrapper or for `Config`.

    An action that is written by name becomes its position in the file's `buttons`. If the file
    has none, the name is kept, and the wrapper looks it up.
    """
    file = MacroFile.read(Path(path))
    if file.buttons is None:
        return file.macros
    actions = Actions(tuple(file.buttons))
    with naming(Path(path)):
        return [
            tuple(actions.value_of(item) if isinstance(item, str) else item for item in macro)
            for macro in file.macros
        ]


def read_macros_for(actions: Actions, path: Path) -> tuple[Macro, ...]:
    """The file's macros in the environment's action values, if they fit that environment."""
    file = MacroFile.read(path)
    with naming(path):
        if not actions.allows_frame_skip(file.frame_skip):
            raise InputError(
                f"its frame skip is {file.frame_skip!r} and this run's is {actions.frame_skip}; "
                "use the same frame_skip, or find macros at this one"
            )
        if file.buttons is not None and not actions.has_names(file.buttons):
            raise InputError(
                f"its buttons are {file.buttons} and this environment's are {list(actions.names)}; "
                'to carry macros over, write them by button name and leave out "buttons"'
            )
        return actions.check_macros(file.macros)


def check_header(document: dict[str, Any], keys: Sequence[str]) -> None:
    """For a file that says at which frame skip, and with which buttons, its actions were played."""
    for key in document.keys() - set(keys):
        raise InputError(
            f"unknown key {key!r}.{suggestion(key, keys)} The keys are {', '.join(keys)}"
        )
    skip, buttons = document.get("frame_skip"), document.get("buttons")
    if skip is not None and (type(skip) not in (int, float) or skip < 1 or skip % 1):
        raise InputError(f"frame_skip must be a whole number of at least 1, not {skip!r}")
    is_names = isinstance(buttons, list) and all(isinstance(name, str) for name in buttons)
    if buttons is not None and not (buttons and is_names):
        raise InputError(f"buttons must be a list with a name for each action, not {buttons!r}")


@contextmanager
def naming(source: Path | str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
