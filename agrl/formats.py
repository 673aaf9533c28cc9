"""What all stored files share: a version, whole writes, and errors that name the file."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agrl.errors import AgrlError, InputError
from grammar.storage.atomic import PARTIAL_SUFFIX, write_atomically

__all__ = [
    "PARTIAL_SUFFIX",
    "Document",
    "damaged",
    "parse_json",
    "reading",
    "version_of",
    "write_atomically",
    "write_rows",
]

Document = dict[str, Any]

# A RuntimeError is not among them: that is how torch reports a failing device.
_MISUSE = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)


def version_of(document: Any, path: Path | str, newest: int) -> int:
    version = document.get("version") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(f'{path} has no valid "version"; this release writes the number {newest}')
    if version > newest:
        raise InputError(
            f"{path} has format version {version}, and this release reads up to {newest}; "
            "upgrade action-grammar"
        )
    return version


def parse_json(data: bytes | str, path: Path | str) -> Any:
    def refuse_repeats(pairs: list[tuple[str, Any]]) -> Document:
        node: Document = {}
        for key, value in pairs:
            if key in node:
                raise ValueError(f"the key {key!r} appears twice")
            node[key] = value
        return node

    try:
        return json.loads(data, object_pairs_hook=refuse_repeats)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not Unicode text; save it as JSON in UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None


def write_rows(path: Path, header: Mapping[str, Any], key: str, rows: Any) -> None:
    """Write a JSON object whose last entry, `key`, is a list with each item on a line."""
    fields = "".join(f'  "{name}": {json.dumps(value)},\n' for name, value in header.items())
    lines = ",".join(f"\n    {json.dumps(row)}" for row in rows)
    write_atomically(path, f'{{\n{fields}  "{key}": [{lines}\n  ]\n}}\n'.encode())


@contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Blame the file if its content cannot be put to use."""
    try:
        yield
    except _MISUSE as error:
        if isinstance(error, AgrlError):
            raise
        raise damaged(path, f"{type(error).__name__}: {error}") from error


def damaged(path: Path | str, cause: str) -> InputError:
    return InputError(
        f"{path} is damaged or belongs to another run ({' '.join(cause.split())}); "
        "restore it from a copy, or train again"
    )
