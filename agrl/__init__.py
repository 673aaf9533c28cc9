"""Macro-actions from action grammars, and agents that learn with them."""

from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec
from typing import TYPE_CHECKING as _TYPE_CHECKING

__all__ = ["Config", "MacroActionWrapper", "discover", "load", "train"]

if _TYPE_CHECKING:
    from agrl.config import Config
    from agrl.envs.wrapper import MacroActionWrapper
    from agrl.macros.discovery import discover
    from agrl.runner import train
    from agrl.runs.model import load
else:
    # Each name loads on first use, so that `discover` and the wrapper never import torch.
    _HOMES = {
        "Config": "agrl.config",
        "MacroActionWrapper": "agrl.envs.wrapper",
        "discover": "agrl.macros.discovery",
        "load": "agrl.runs.model",
        "train": "agrl.runner",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'agrl' has no attribute {name!r}")
        from agrl.errors import naming_the_extra

        with naming_the_extra():
            return getattr(_import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return list(__all__)


if _find_spec("gymnasium") is not None:
    _import_module("gymnasium").register("agrl/Hanoi-v0", entry_point="agrl.envs.hanoi:Hanoi")
