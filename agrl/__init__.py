"""Macro-actions from action grammars, and agents that learn with them."""

import sys as _sys
from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec
from typing import TYPE_CHECKING as _TYPE_CHECKING

__all__ = [
    "Config",
    "MacroActionWrapper",
    "discover",
    "evaluate",
    "load",
    "load_macros",
    "resume",
    "save_macros",
    "train",
]

if _TYPE_CHECKING:
    from agrl.api import evaluate, load, resume, train
    from agrl.config import Config
    from agrl.envs.wrapper import MacroActionWrapper
    from agrl.macros.discovery import discover
    from agrl.macros.file import load_macros, save_macros
else:
    # Each name loads on first use, so that `discover` and the wrapper never import torch.
    _HOMES = {
        "Config": "agrl.config",
        "MacroActionWrapper": "agrl.envs.wrapper",
        "discover": "agrl.macros.discovery",
        "evaluate": "agrl.api",
        "load": "agrl.api",
        "load_macros": "agrl.macros.file",
        "resume": "agrl.api",
        "save_macros": "agrl.macros.file",
        "train": "agrl.api",
    }

    def __getattr__(name: str) -> object:
        from agrl.errors import naming_the_extra

        with naming_the_extra():
            if name == "sb3":
                return _import_module("agrl.sb3")
            if name in _HOMES:
                return getattr(_import_module(_HOMES[name]), name)
        raise AttributeError(f"module 'agrl' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)


if _find_spec("gymnasium") is not None:
    try:
        _import_module("gymnasium").register("agrl/Hanoi-v0", entry_point="agrl.envs.hanoi:Hanoi")
    except KeyboardInterrupt:
        if _sys.argv[:1] == ["-m"]:  # `python -m agrl` runs this before `__main__` can catch it
            raise SystemExit(130) from None
        raise
