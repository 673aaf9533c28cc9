"""Files that are whole or absent, carry a version, and hold data but never code."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from agrl.errors import AgrlError, InputError

VERSION = 1
PARTIAL_SUFFIX = ".partial"
_TREE = "agrl"
_ARRAY = "__array__"


def write_atomically(path: Path, data: bytes) -> None:
    """Whatever stops this call, the file has its old content or its new one."""
    partial = path.with_name(path.name + PARTIAL_SUFFIX)
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    if os.name == "posix":  # after a power cut, renames must have happened in order
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def write_json(path: Path, document: Mapping[str, Any]) -> None:
    write_atomically(path, f"{json.dumps({'version': VERSION, **document}, indent=2)}\n".encode())


def read_json(path: Path) -> dict[str, Any]:
    return check_version(parse_json(path.read_bytes(), path), path)


def write_arrays(path: Path, tree: Mapping[str, Any]) -> None:
    """Save JSON values and arrays, nested in any way, as one safetensors file."""
    arrays: dict[str, NDArray[Any]] = {}

    def set_aside(array: NDArray[Any]) -> dict[str, str]:
        key = str(len(arrays))
        arrays[key] = np.asarray(array, order="C")
        return {_ARRAY: key}

    text = json.dumps({"version": VERSION, **tree}, default=set_aside)
    write_atomically(path, safetensors.numpy.save(arrays, metadata={_TREE: text}))


def read_arrays(path: Path) -> dict[str, Any]:
    with reading(path), safetensors.safe_open(path, framework="numpy") as file:  # type: ignore[no-untyped-call,unused-ignore]

        def fetch(node: dict[str, Any]) -> Any:
            return file.get_tensor(node[_ARRAY]) if _ARRAY in node else node

        return check_version(json.loads(file.metadata()[_TREE], object_hook=fetch), path)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blame the file for whatever goes wrong while its content is put to use."""
    try:
        yield
    except AgrlError:
        raise
    except (
        AttributeError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
        safetensors.SafetensorError,
    ) as error:
        raise InputError(
            f"{path} is damaged or belongs to another run ({type(error).__name__}: {error}); "
            "restore it from a copy, or train again"
        ) from error


def parse_json(data: bytes, path: Path) -> Any:
    def refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        node: dict[str, Any] = {}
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


def check_version(document: Any, path: Path) -> dict[str, Any]:
    version = document.get("version") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(
            f'{path} has no valid "version"; this release expects the number {VERSION}'
        )
    if version > VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release reads up to {VERSION}; "
            "upgrade action-grammar"
        )
    return dict(document)
