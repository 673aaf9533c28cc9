"""The sweep file: TOML, in which a list is an axis of the grid."""

import tomllib
from pathlib import Path
from typing import Any

from agrl.errors import InputError, suggestion
from grammar.plumbing.encoding import decode

VERSION = 1
KEYS = ("env", "agent", "preset", "macros", "steps", "seed", "device", "torso", "demos")
SETTING = "set."

# The values to try for each key. A key is one of KEYS, or SETTING and then a key of `--set`.
Axes = dict[str, list[Any]]


def read_sweep_file(path: Path) -> tuple[Axes, list[Axes]]:
    """The axes that all grids share, and each grid's own."""
    try:
        document = tomllib.loads(decode(path.read_bytes()))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    try:
        version = document.pop("version", VERSION)
        if type(version) is not int or version != VERSION:
            raise InputError(
                f"its version is {version!r}, and this release reads {VERSION}; "
                "correct it, or upgrade action-grammar"
            )
        grids = document.pop("grid", [{}])
        if not (isinstance(grids, list) and grids and all(isinstance(g, dict) for g in grids)):
            raise InputError("start each grid with a line [[grid]], in double brackets")
        return _axes(document), [_axes(grid) for grid in grids]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _axes(table: dict[str, Any]) -> Axes:
    axes = {key: _as_axis(key, value) for key, value in _flatten(table).items()}
    if len(axes.get("device", ())) > 1:
        raise InputError("device does not tell runs apart, so it cannot be an axis; name one")
    if "torso" in axes:
        axes["torso"] = list(map(_torso, axes["torso"]))
    return axes


def _flatten(table: dict[str, Any]) -> dict[str, Any]:
    for key in table:
        if key not in (*KEYS, "set"):
            raise InputError(
                f"unknown key {key!r}.{suggestion(key, (*KEYS, 'grid'))} The keys are "
                f"{', '.join(KEYS)}; any other setting is written set.KEY = VALUE"
            )
    settings = table.get("set", {})
    if not isinstance(settings, dict):
        raise InputError("set must be a table; write each setting as set.KEY = VALUE")
    flat = {key: value for key, value in table.items() if key != "set"}
    for key, value in settings.items():
        if key == "env" and isinstance(value, dict):
            flat |= {f"{SETTING}env.{name}": argument for name, argument in value.items()}
        else:
            flat[SETTING + key] = value
    return flat


def _as_axis(key: str, value: Any) -> list[Any]:
    if value == []:
        raise InputError(f"{key} is an empty list, which leaves no run; give it a value")
    return value if isinstance(value, list) else [value]


def _torso(value: Any) -> str | dict[str, Any]:
    if isinstance(value, str):
        return value
    if not isinstance(value, dict) or {"env", "torso"} & value.keys():
        raise InputError(
            "torso must be a run folder, or a table without env or torso, such as "
            f'{{ macros = "none", seed = 0 }}, not {value!r}'
        )
    return _flatten(value)
