"""Finds a column or a field by a name as someone typed it."""

from collections.abc import Iterable, Sequence

from grammar.reading.cells import folded
from grammar.render.quoting import clipped

_MAX_LISTED = 40
_MAX_WIDTH = 60


def find(wanted: str, names: Sequence[str], noun: str) -> int:
    """The exact name wins; failing that, letter case and spacing do not matter."""
    matches = [i for i, name in enumerate(names) if name == wanted]
    matches = matches or [i for i, name in enumerate(names) if folded(name) == folded(wanted)]
    if not matches:
        raise ValueError(f"there is no {noun} {wanted!r}; the {noun}s are {listing(names)}")
    if len(matches) > 1:
        raise ValueError(
            f"{len(matches)} {noun}s are called {wanted!r} ({listing(names[i] for i in matches)}); "
            "give the exact spelling, or rename one"
        )
    return matches[0]


def listing(names: Iterable[str]) -> str:
    quoted = [clipped(repr(name), _MAX_WIDTH) for name in names if name]
    rest = f" and {len(quoted) - _MAX_LISTED:,} more" if len(quoted) > _MAX_LISTED else ""
    return ", ".join(quoted[:_MAX_LISTED]) + rest or "none"


def either(names: Iterable[str]) -> str:
    return " or ".join(map(repr, names))
