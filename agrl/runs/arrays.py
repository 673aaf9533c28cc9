"""JSON values and arrays, nested in any way, as one safetensors file with a checksum."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from agrl.formats import Document, damaged, reading, write_atomically

_TREE, _CHECKSUM, _ARRAY = "agrl", "crc32", "__array__"


def write_arrays(path: Path, tree: Mapping[str, Any]) -> int:
    """Returns the checksum."""
    arrays: dict[str, NDArray[Any]] = {}

    def set_aside(array: NDArray[Any]) -> dict[str, str]:
        key = str(len(arrays))
        arrays[key] = np.asarray(array, order="C")
        return {_ARRAY: key}

    text = json.dumps(tree, default=set_aside)
    checksum = _checksum(text, arrays)
    metadata = {_TREE: text, _CHECKSUM: str(checksum)}
    write_atomically(path, safetensors.numpy.save(arrays, metadata=metadata))
    return checksum


def read_arrays(path: Path, checksum: int | None = None) -> Document:
    """With `checksum`, the file must be the very one that was written with it."""
    try:
        with safetensors.safe_open(path, framework="numpy") as file:  # type: ignore[no-untyped-call,unused-ignore]
            metadata = file.metadata()
            arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, TypeError) as error:
        raise damaged(path, str(error)) from error
    with reading(path):
        text = metadata[_TREE]
        tree: Document = json.loads(
            text, object_hook=lambda node: arrays[node[_ARRAY]] if _ARRAY in node else node
        )
        if _CHECKSUM in metadata or tree["version"] != 1:  # version 1 has none
            found = _checksum(text, arrays)
            if metadata.get(_CHECKSUM) != str(found) or checksum not in (None, found):
                raise damaged(path, "its checksum is wrong")
    return tree


def _checksum(text: str, arrays: Mapping[str, NDArray[Any]]) -> int:
    checksum = zlib.crc32(text.encode())
    for key in sorted(arrays):
        array = arrays[key]
        checksum = zlib.crc32(f"{key} {array.dtype} {array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.ravel().data, checksum)
    return checksum
