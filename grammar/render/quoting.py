"""Writes tokens so that none looks like a rule, and none holds a control character."""

from typing import Any

import numpy as np

_MAX_NESTING = 8
# Python refuses to write the largest integers in decimal.
_MAX_DECIMAL_BITS = 2000


def printable(text: str) -> str:
    """Replace control characters, and all others that cannot be seen, by their escapes."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def quote(token: Any, depth: int = 0) -> str:
    """A Python literal or, for a token that has none, its repr between backticks."""
    if isinstance(token, np.bool_ | np.integer | np.floating | np.str_ | np.bytes_):
        token = token.item()
    exact = type(token)
    if exact is int and token.bit_length() > _MAX_DECIMAL_BITS:
        return hex(token)
    if token is None or exact in (str, int, float, bool):
        return repr(token)
    if exact is bytes:
        return _quote_bytes(token)
    if exact is tuple:
        if depth == _MAX_NESTING:
            return "(...)"
        parts = [quote(part, depth + 1) for part in token]
        return f"({', '.join(parts)}{',' * (len(parts) == 1)})"
    return "`" + printable(repr(token).replace("\\", "\\\\").replace("`", "\\`")) + "`"


def _quote_bytes(data: bytes) -> str:
    """Like `repr`, but what is readable as UTF-8 is left readable."""
    pieces = (
        char
        if char.isprintable() and char != "\\"
        else repr(char.encode("utf-8", "surrogateescape"))[2:-1]
        for char in data.decode("utf-8", "surrogateescape")
    )
    return "b'" + "".join(pieces).replace("'", "\\'") + "'"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."
