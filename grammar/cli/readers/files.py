"""The bytes of a file or of standard input, and what a reader has to say about them."""

import gzip
import io
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from grammar._core.bodies import MAX_TOKENS
from grammar.render.quoting import counted

STANDARD_INPUT = "-"
_CHUNK = 1 << 20
_GZIP_MAGIC = b"\x1f\x8b\x08"
_MAX_UNPACKED = 4 * MAX_TOKENS
# Logs and tables pack by 5 to 50 times. A file that packs far better could fill the memory.
_MAX_PACKING = 100
_ALWAYS_UNPACKED = 200_000_000


class File:
    """It is read once, as `chunks` or as `data`. Its `head` can be looked at before that."""

    def __init__(self, path: str, *, exact: bool = False) -> None:
        """Unpack gzip. If the `exact` bytes are wanted, only a name ending in .gz asks for that."""
        if path == STANDARD_INPUT and (sys.stdin is None or sys.stdin.isatty()):
            raise ValueError("there is no input; name a file, or pipe one in")
        self.name = "standard input" if path == STANDARD_INPUT else path
        self.suffix = Path(path.lower().removesuffix(".gz")).suffix
        self.has_decimal_points = True  # False where a comma is as likely
        self._remarks: list[str] = []
        self._tallies: Counter[tuple[str, str]] = Counter()
        self._first_places: dict[tuple[str, str], str] = {}
        self._rest = self._read(path, exact)
        with self.named_in_errors():
            self.head = next(self._rest, b"")
        self.is_all_in_head = len(self.head) < _CHUNK

    def chunks(self) -> Iterator[bytes]:
        yield self.head
        yield from self._rest

    @cached_property
    def data(self) -> bytes:
        whole = io.BytesIO()
        whole.writelines(self.chunks())
        return whole.getvalue()

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None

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

    def _read(self, path: str, exact: bool) -> Iterator[bytes]:
        is_piped = path == STANDARD_INPUT
        with nullcontext(sys.stdin.buffer) if is_piped else Path(path).open("rb") as stream:
            chunk = stream.read(_CHUNK)
            if chunk.startswith(_GZIP_MAGIC) and (not exact or path.lower().endswith(".gz")):
                if exact:
                    self.remark("unpacked; for the packed bytes, send it through standard input")
                yield from _unpacked(_Rewound(chunk, stream))
                return
            while chunk:
                yield chunk
                chunk = stream.read(_CHUNK)


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, start: bytes, rest: BinaryIO) -> None:
        self._start, self._rest = io.BytesIO(start), rest
        self.n_read = 0

    def read(self, size: int = -1) -> bytes:
        data = self._start.read(size)
        data += self._rest.read(size - len(data))
        self.n_read += len(data)
        return data


def _unpacked(packed: _Rewound) -> Iterator[bytes]:
    try:
        with gzip.GzipFile(fileobj=packed) as stream:
            while chunk := stream.read(_CHUNK):
                limit = min(max(_MAX_PACKING * packed.n_read, _ALWAYS_UNPACKED), _MAX_UNPACKED)
                if stream.tell() > limit:
                    raise ValueError(
                        f"it unpacks to more than {limit:,} bytes; if that is meant, "
                        "unpack it first with gunzip, and split it if it is too large"
                    )
                yield chunk
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(
            f"the gzip data is cut off or damaged ({error}); get a whole copy"
        ) from None
