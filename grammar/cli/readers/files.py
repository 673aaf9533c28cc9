"""The bytes of a file or of standard input, and what a reader has to say about them."""

import gzip
import io
import sys
import zlib
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from grammar._core.bodies import MAX_TOKENS
from grammar.render.quoting import counted

STANDARD_INPUT = "-"
_GZIP_MAGIC = b"\x1f\x8b\x08"
_MAX_UNPACKED = 4 * MAX_TOKENS
# Logs and tables pack by 5 to 50 times. A file that packs far better could fill the memory.
_MAX_PACKING = 100
_ALWAYS_UNPACKED = 200_000_000


class Named(NamedTuple):
    """A sequence, with its name inside the file, which is empty if it is the whole file."""

    name: str
    tokens: Any
    label: Hashable = None


def merged_label(earlier: Hashable, label: Hashable, name: str, place: str) -> Hashable:
    """The label of a sequence with one more row. It is enough for one row to have it."""
    if label is None or label == "":
        return earlier
    if earlier is not None and earlier != label:
        raise ValueError(
            f"{place} gives {name!r} the label {label!r}, and an earlier one {earlier!r}; "
            "--label needs one value for each sequence"
        )
    return label


@dataclass
class File:
    name: str
    data: bytes
    _remarks: list[str] = field(default_factory=list)
    _tallies: Counter[tuple[str, str]] = field(default_factory=Counter)
    _first_places: dict[tuple[str, str], str] = field(default_factory=dict)

    @property
    def suffix(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    def remark(self, text: str) -> None:
        self._remarks.append(text)

    def tally(self, template: str, noun: str, place: str) -> None:
        """Count one more of something. The template's {} takes the counted noun."""
        self._tallies[template, noun] += 1
        self._first_places.setdefault((template, noun), place)

    def remarks(self) -> Iterator[str]:
        yield from self._remarks
        for (template, noun), count in self._tallies.items():
            place = "first at " * (count > 1) + self._first_places[template, noun]
            yield f"{template.replace('{}', counted(count, noun), 1)} ({place})"


def read_file(path: str, *, exact: bool = False) -> File:
    """Unpack gzip. If the `exact` bytes are wanted, only a name that ends in .gz asks for that."""
    if path != STANDARD_INPUT:
        file = File(path, Path(path).read_bytes())
    elif sys.stdin is None or sys.stdin.isatty():
        raise ValueError("there is no input; name a file, or pipe one in")
    else:
        file = File("standard input", sys.stdin.buffer.read())
    if file.data.startswith(_GZIP_MAGIC) and (not exact or path.lower().endswith(".gz")):
        file.data = _unpack(file)
        if exact:
            file.remark("unpacked; for the packed bytes, send it through standard input")
    return file


def _unpack(file: File) -> bytes:
    packed, unpacked = io.BytesIO(file.data), io.BytesIO()
    try:
        with gzip.open(packed) as stream:
            while unpacked.write(stream.read(1 << 24)):
                limit = min(max(_MAX_PACKING * packed.tell(), _ALWAYS_UNPACKED), _MAX_UNPACKED)
                if unpacked.tell() > limit:
                    raise ValueError(
                        f"{file.name} unpacks to more than {limit:,} bytes; if that is meant, "
                        "unpack it first with gunzip, and split it if it is too large"
                    )
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(
            f"{file.name}: the gzip data is cut off or damaged ({error}); get a whole copy"
        ) from None
    return unpacked.getvalue()
