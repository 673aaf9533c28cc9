"""Tokens as JSON values. What JSON would lose or change becomes an object that names its type."""

import math
import re
import reprlib
import sys
from collections.abc import Hashable
from typing import Any

import numpy as np

MAX_NESTING = 100

# Above this, readers that keep every number as a float would round it.
_MAX_EXACT = 2**53
_SURROGATE = re.compile("[\ud800-\udfff]")
_NUMPY_TYPES: dict[str, tuple[Any, type]] = {
    "bool": (np.bool_, bool),
    "str": (np.str_, str),
    "bytes": (np.bytes_, bytes),
    **{f"int{bits}": (np.dtype(f"int{bits}").type, int) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": (np.dtype(f"uint{bits}").type, int) for bits in (8, 16, 32, 64)},
    **{f"float{bits}": (np.dtype(f"float{bits}").type, float) for bits in (16, 32, 64)},
}


def to_json(token: Any, depth: int = 0) -> Any:
    """Types are matched exactly: a subclass, such as an enum, would not come back as itself."""
    exact = type(token)
    if token is None or exact is bool:
        return token
    if exact is str:  # JSON would fuse two neighbouring surrogates into one character
        return {"codepoints": list(map(ord, token))} if _SURROGATE.search(token) else token
    if exact is int:
        return token if abs(token) <= _MAX_EXACT else {"int": hex(token)}
    if exact is float:
        return token if math.isfinite(token) else {"float": repr(token)}
    if exact is bytes:
        return {"bytes": token.hex()}
    if exact is tuple:
        _check_nesting(depth)
        return [to_json(part, depth + 1) for part in token]
    if isinstance(token, np.str_ | np.bytes_):  # `item` would drop trailing NULs
        return {"numpy": "str" if exact is np.str_ else "bytes", "value": to_json(token[:])}
    if isinstance(token, np.generic) and token.dtype.name in _NUMPY_TYPES:
        return {"numpy": token.dtype.name, "value": to_json(token.item())}
    raise TypeError(
        f"a token of type {exact.__name__} cannot be saved as JSON; use pickle, or tokens that "
        "are strings, numbers, booleans, None, bytes or tuples of these"
    )


def from_json(value: Any, depth: int = 0) -> Hashable:
    match value:
        case None | str() | int() | float():
            return value
        case list():
            _check_nesting(depth)
            return tuple([from_json(part, depth + 1) for part in value])
        case {"bytes": str(digits)} if re.fullmatch("[0-9a-fA-F]*", digits) and not len(digits) % 2:
            return bytes.fromhex(digits)
        case {"int": str(digits)} if re.fullmatch("-?0x[0-9a-fA-F]+", digits):
            return int(digits, 16)
        case {"float": "inf" | "-inf" | "nan" as name}:
            return float(name)
        case {"codepoints": list(points)} if all(map(_is_code_point, points)):
            return "".join(map(chr, points))
        case {"numpy": str(name), "value": None | str() | int() | float() | dict() as plain} if (
            name in _NUMPY_TYPES and not (isinstance(plain, dict) and "numpy" in plain)
        ):
            return _numpy_scalar(name, from_json(plain))
    raise ValueError(f"{reprlib.repr(value)} is not a token")


def _numpy_scalar(name: str, value: Any) -> Hashable:
    scalar_type, plain_type = _NUMPY_TYPES[name]
    if type(value) is plain_type:
        try:
            with np.errstate(over="raise"):
                scalar: Hashable = scalar_type(value)
        except ArithmeticError:
            pass
        else:
            return scalar
    raise ValueError(f"a token of NumPy type {name} has a value that does not fit it")


def _is_code_point(value: object) -> bool:
    return type(value) is int and 0 <= value <= sys.maxunicode


def _check_nesting(depth: int) -> None:
    if depth >= MAX_NESTING:
        raise ValueError(f"a token has tuples nested more than {MAX_NESTING} deep")
