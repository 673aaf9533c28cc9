"""Macro-actions from action grammars, and agents that learn with them."""

import sys as _sys
from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec

import lazy_loader as _lazy_loader

from agrl.errors import naming_the_extra as _naming_the_extra

# The names in __init__.pyi load on first use, so that `discover` and the wrapper need no torch.
_load, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
__getattr__ = _naming_the_extra()(_load)
__all__.remove("sb3")  # it has an extra of its own

if _find_spec("gymnasium") is not None:
    try:
        _import_module("gymnasium").register("agrl/Hanoi-v0", entry_point="agrl.envs.hanoi:Hanoi")
    except KeyboardInterrupt:
        if _sys.argv[:1] == ["-m"]:  # `python -m agrl` runs this before `__main__` can catch it
            raise SystemExit(130) from None
        raise
