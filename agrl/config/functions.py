"""Users' functions, by the names under which a run records them."""

import sys
from collections.abc import Callable
from importlib import import_module
from operator import attrgetter
from types import ModuleType
from typing import Any

from agrl.errors import InputError

Function = Callable[..., Any]


def name_of(function: Function) -> str:
    """`module:function` if another process can import it, and otherwise a label like `<lambda>`."""
    module, name = getattr(function, "__module__", ""), getattr(function, "__qualname__", "")
    if module != "__main__" and find_in(sys.modules.get(module), name) is function:
        return f"{module}:{name}"
    return f"<{getattr(function, '__name__', type(function).__name__).strip('<>')}>"


def is_label(name: str) -> bool:
    return name.startswith("<")


def import_function(name: str) -> Function:
    module, _, path = name.partition(":")
    if not path:
        raise InputError(f"{name!r} names no function; write module:function")
    function = find_in(import_for(module, name), path)
    if function is None:
        raise InputError(f"the module {module!r} has no function {path!r}")
    return function


def import_for(module: str, name: str) -> ModuleType:
    try:
        return import_module(module)
    except (ImportError, TypeError, ValueError) as error:
        raise InputError(
            f"cannot import {module!r} for {name}: {error}. Install it or put it on PYTHONPATH"
        ) from error


def find_in(module: ModuleType | None, path: str) -> Function | None:
    try:
        found = attrgetter(path)(module)
    except AttributeError:
        return None
    return found if callable(found) else None
