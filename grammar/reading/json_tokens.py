"""JSON values as tokens."""

import json
import math
from collections.abc import Hashable, Iterable
from itertools import chain
from typing import Any

from grammar.reading.decoding import uniform
from grammar.reading.files import Source
from grammar.storage.tokens import MAX_NESTING

_PLAIN = {int, bool, type(None)}


class Parts(tuple[Any, ...]):
    """The values of several fields, which make one token."""


class Tokens:
    """Strings are tidied as a table's cells are, unless they are wanted `verbatim`."""

    def __init__(self, file: Source, *, verbatim: bool) -> None:
        self._file = file
        self._verbatim = verbatim
        self._strings: dict[str, str] = {}

    def seen(self, value: Any) -> str | None:
        """The token of a string that has come before and is not empty, as most values are."""
        return self._strings.get(value) if type(value) is str else None

    def is_empty(self, value: Any) -> bool:
        if type(value) is str:
            return not value or (value.isspace() and not self._verbatim)
        return value is None or (type(value) is Parts and all(map(self.is_empty, value)))

    def many(self, values: list[Any], place: str) -> list[Hashable]:
        if _PLAIN.issuperset(map(type, values)):
            return values
        return [self.one(value, place) for value in values]

    def one(self, value: Any, place: str, depth: int = 0) -> Hashable:
        token: Hashable = value
        if type(value) is str:
            return self._strings.get(value) or self._new_string(value, place)
        if type(value) is Parts:
            return tuple([None if self.is_empty(part) else self.one(part, place) for part in value])
        if isinstance(value, tuple):
            problem = "an object cannot be a token; name a field inside it, as in --field call.name"
        elif isinstance(value, float) and not math.isfinite(value):
            problem = f"{value} is not a JSON number; write null or a string in its place"
        elif not isinstance(value, list):
            return token
        elif depth < MAX_NESTING:
            return tuple([self.one(part, place, depth + 1) for part in value])
        else:
            problem = f"a token has lists nested more than {MAX_NESTING} deep; flatten it"
        raise ValueError(f"{place}: {problem}" if place else problem)

    def _new_string(self, text: str, place: str) -> str:
        if not text.strip():  # in a list of characters, a space is a token like any other
            return text
        tidied = text if self._verbatim else uniform(text).strip()
        if tidied != text:
            template = "trimmed {} as in a table, or composed the accents"
            self._file.tally(template, "distinct string", place or "line 1")
        self._strings[text] = tidied
        return tidied


def keep_booleans_apart(sequences: list[list[Any]], known: Iterable[Any]) -> bool:
    """To Python, true is 1. Where both occur, the later becomes its text. Says if any did."""
    known = list(known)
    if not _has_booleans(chain(known, *sequences)):
        return False
    is_boolean: dict[Any, bool] = {}  # for 0 and 1, what each first came as
    renamed = set()

    def apart(token: Any) -> Any:
        if type(token) is tuple:
            return tuple(map(apart, token))
        is_it = type(token) is bool
        if token in (0, 1) and is_boolean.setdefault(token, is_it) != is_it:
            renamed.add(token)
            return json.dumps(token if is_it else int(token))
        return token

    apart(tuple(known))
    for sequence in sequences:
        sequence[:] = map(apart, sequence)
    return bool(renamed)


def _has_booleans(tokens: Iterable[Any]) -> bool:
    listed = list(tokens)
    types = set(map(type, listed))
    if bool in types or tuple not in types:
        return bool in types
    return _has_booleans(chain.from_iterable(each for each in listed if type(each) is tuple))
