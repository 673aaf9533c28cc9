"""The macro file, which runs write and users may write too."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agrl.envs.controls import Controls
from agrl.errors import InputError, suggestion
from agrl.macros.action_set import Macro, check_macros
from agrl.storage import VERSION, check_version, parse_json, write_atomically

_KEYS = ("version", "env", "frame_skip", "buttons", "macros")
_EXAMPLE = '{"version": 1, "macros": [["UP", "UP", "FIRE"], [3, 3]]}'


def write_macro_file(path: Path, env: str, controls: Controls, macros: Sequence[Macro]) -> None:
    header = {
        "version": VERSION,
        "env": env,
        "frame_skip": controls.frame_skip,
        "buttons": controls.buttons,
    }
    fields = "".join(f'  "{key}": {json.dumps(value)},\n' for key, value in header.items())
    lines = ",".join(f"\n    {json.dumps(macro)}" for macro in macros)  # a macro to a line
    write_atomically(path, f'{{\n{fields}  "macros": [{lines}\n  ]\n}}\n'.encode())


def read_macro_file(path: Path, controls: Controls) -> tuple[Macro, ...]:
    """The file's macros in the environment's action values, if they fit that environment."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; a run's macros are in {path / 'macros.json'}")
    document = parse_json(path.read_bytes(), path)
    if isinstance(document, dict) and "version" in document:
        check_version(document, path)
    if not isinstance(document, dict) or not isinstance(document.get("macros"), list):
        raise InputError(f'{path} has no list of "macros"; a macro file looks like {_EXAMPLE}')
    try:
        _check_fit(document, controls)
        macros = [_by_value(macro, controls) for macro in document["macros"]]
        return check_macros(macros, controls.actions)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _check_fit(document: dict[str, Any], controls: Controls) -> None:
    for key in document:
        if key not in _KEYS:
            raise InputError(
                f"unknown key {key!r}.{suggestion(key, _KEYS)} The keys are {', '.join(_KEYS)}"
            )
    if (frame_skip := document.get("frame_skip")) not in (None, controls.frame_skip):
        raise InputError(
            f"its frame skip is {frame_skip!r} and this run's is {controls.frame_skip}; "
            "use the same frame_skip, or find macros at this one"
        )
    if (buttons := document.get("buttons")) not in (None, list(controls.buttons)):
        raise InputError(
            f"its buttons are {buttons} and this environment's are {list(controls.buttons)}; "
            'to carry macros over, write them by button name and leave out "buttons"'
        )


def _by_value(macro: Any, controls: Controls) -> Any:
    if not isinstance(macro, list):
        return macro
    values = dict(zip(map(str.upper, controls.buttons), controls.actions, strict=True))
    for item in macro:
        if isinstance(item, str) and item.strip().upper() not in values:
            raise InputError(
                f"there is no button {item!r} here.{suggestion(item, controls.buttons)} "
                f"The buttons are {', '.join(controls.buttons)}"
            )
    return [values[item.strip().upper()] if isinstance(item, str) else item for item in macro]
