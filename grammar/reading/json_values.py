"""JSON values one after another, which covers one document and JSON Lines alike."""

import json
import re
from collections.abc import Generator, Iterable, Iterator
from typing import Any

# Where a value stands in the file, and the value. A JSON object is a tuple of (name, value) pairs,
# which is quick to make and keeps a name that comes twice.
Item = tuple[str, Any]

_DECODER = json.JSONDecoder(object_pairs_hook=tuple)
_NEXT_VALUE = re.compile(r"[^\s\ufeff]")
# A value that goes on past the text so far is tried again with this many times as much.
_GROWTH = 8


def values(pieces: Iterable[str]) -> Iterator[Item]:
    """Each piece ends at the end of a line, and so never inside a string or a number."""
    waiting: list[str] = []
    line, size, needed = 1, 0, 0
    for piece in pieces:
        waiting.append(piece)
        size += len(piece)
        if size >= needed and piece.endswith("\n"):
            line, rest = yield from _whole_values("".join(waiting), line, is_last=False)
            waiting, size, needed = [rest], len(rest), _GROWTH * len(rest)
    yield from _whole_values("".join(waiting), line, is_last=True)


def elements(array: list[Any]) -> list[Item]:
    return [(f"item {number}", value) for number, value in enumerate(array, 1)]


def _whole_values(text: str, line: int, *, is_last: bool) -> Generator[Item, None, tuple[int, str]]:
    """Returns the text that is left, after the number of the line on which that begins."""
    start, stop = 0, 0
    while found := _NEXT_VALUE.search(text, stop):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, stop = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            if error.pos == len(text) and not is_last:
                return line, text[start:]
            line += text.count("\n", start, error.pos)
            raise _invalid(f"{error.msg}: line {line} column {error.colno}") from None
        except ValueError:
            raise _invalid(f"a number has too many digits: line {line}") from None
        except RecursionError:
            raise ValueError(f"the JSON at line {line} is nested too deeply; flatten it") from None
        yield f"line {line}", value
    return line + text.count("\n", start), ""


def _invalid(cause: str) -> ValueError:
    return ValueError(
        f"this is not valid JSON ({cause}); mend it, or read it as plain text with --tokens"
    )
