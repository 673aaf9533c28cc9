"""The bytes of a file or of standard input, unpacked, and what a reader has to say about them."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

from grammar._core.bodies import MAX_TOKENS
from grammar.reading.names import listing
from grammar.render.quoting import counted

STANDARD_INPUT = "-"
AS_BYTES = "or mine its bytes with --tokens bytes"
_CHUNK = 1 << 20
_MAX_UNPACKED = 4 * MAX_TOKENS
# Logs and tables pack by 5 to 50 times. A file that packs far better could fill the memory.
_MAX_PACKING = 100
_ALWAYS_UNPACKED = 200_000_000

# How each kind of packed file begins.
_PACKED = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zstd>\(\xb5/\xfd)|(?P<zip>PK\x03\x04|PK\x05\x06)|(?P<tar>.{257}ustar(?:\0|  \0))"
    rb"|(?P<sevenzip>7z\xbc\xaf'\x1c)|(?P<rar>Rar!\x1a\x07)|(?P<lz4>\x04\x22M\x18)",
    re.DOTALL,
)
_UNPACKERS: dict[str | None, Callable[[Any], Any]] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
    "zstd": lambda packed: import_module("pyarrow").CompressedInputStream(packed, "zstd"),
}
_PACKED_SUFFIX = re.compile(r"\.(gz|bz2|xz|zst|zip)$")
_OF_A_WORKBOOK = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


class Source:
    """A file or a data frame."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.has_decimal_points = True  # False where a comma is as likely
        self._remarks: list[str] = []
        self._tallies: Counter[tuple[str, str]] = Counter()
        self._first_places: dict[tuple[str, str], str] = {}

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None

    def remark(self, text: str) -> None:
        self._remarks.append(text)

    def tally(self, template: str, noun: str, place: str, count: int = 1) -> None:
        """Count more of something. The template's {} takes the counted noun."""
        self._tallies[template, noun] += count
        self._first_places.setdefault((template, noun), place)

    def remarks(self) -> Iterator[str]:
        yield from self._remarks
        for (template, noun), count in self._tallies.items():
            place = "first at " * (count > 1) + self._first_places[template, noun]
            yield f"{template.replace('{}', counted(count, noun), 1)} ({place})"


class File(Source):
    """It is read once, by `chunks` or by `read`. Its `head` can be looked at before that."""

    def __init__(self, path: str, *, exact: bool = False) -> None:
        """If the `exact` bytes are wanted, only a name that ends in .gz is unpacked."""
        if path == STANDARD_INPUT and (sys.stdin is None or sys.stdin.isatty()):
            raise ValueError("there is no input; name a file, or pipe one in")
        super().__init__("standard input" if path == STANDARD_INPUT else path)
        self.suffix = Path(_PACKED_SUFFIX.sub("", path.lower())).suffix
        self.is_packed = self.is_workbook = False
        self._rest = self._chunks(path, exact)
        with self.named_in_errors():
            self.head = next(self._rest, b"")
            if not (exact or self.is_workbook) and (packed := _PACKED.match(self.head)):
                raise ValueError(
                    f"this holds a {packed.lastgroup} archive; unpack it first, {AS_BYTES}"
                )
        self.is_all_in_head = len(self.head) < _CHUNK

    def chunks(self) -> Iterator[bytes]:
        yield self.head
        yield from self._rest

    def read(self) -> bytes:
        whole = io.BytesIO()
        whole.writelines(self.chunks())
        return whole.getvalue()

    def put_back(self, data: bytes) -> None:
        """Undo `read`."""
        self._rest = iter([data[len(self.head) :]])

    def _chunks(self, path: str, exact: bool) -> Iterator[bytes]:
        is_piped = path == STANDARD_INPUT
        with nullcontext(sys.stdin.buffer) if is_piped else Path(path).open("rb") as stream:
            chunk = stream.read(_CHUNK)
            packing = (found := _PACKED.match(chunk)) and found.lastgroup
            if exact and packing == "gzip" and path.lower().endswith(".gz"):
                self.remark("unpacked; for the packed bytes, send it through standard input")
            elif exact:
                packing = None
            self.is_packed = bool(packing)
            if packing == "zip":
                yield from self._member(chunk + stream.read())
            elif packing in _UNPACKERS:
                packed = _Rewound(chunk, stream)
                with refusing_damage(f"{packing} data"), _UNPACKERS[packing](packed) as unpacked:
                    yield from _within_limit(unpacked, lambda: packed.n_read)
            else:
                while chunk:
                    yield chunk
                    chunk = stream.read(_CHUNK)

    def _member(self, data: bytes) -> Iterator[bytes]:
        """The one file in a zip archive. A workbook is such an archive too, and stays whole."""
        with refusing_damage("zip archive"):
            archive = zipfile.ZipFile(io.BytesIO(data))
        # macOS adds hidden files of its own.
        names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.[_D]", name)]
        self.is_workbook = not _OF_A_WORKBOOK.isdisjoint(names)
        if len(names) != 1 and not self.is_workbook:
            raise ValueError(
                f"this zip archive holds {counted(len(names), 'file')} ({listing(names)}); "
                f"unpack it and name those to read, {AS_BYTES}"
            )
        with refusing_damage("zip archive"):
            if self.is_workbook:
                _check_unpacked(sum(each.file_size for each in archive.filelist), len(data))
                yield data
            else:
                self.suffix = Path(names[0].lower()).suffix or self.suffix
                yield from _within_limit(archive.open(names[0]), lambda: len(data))


class _TooLargeError(ValueError):
    pass


@contextmanager
def refusing_damage(what: str) -> Iterator[None]:
    """Around a library that reads a format. Each has errors of its own, of many types."""
    try:
        yield
    except (_TooLargeError, MemoryError):
        raise
    except Exception as error:
        raise ValueError(
            f"the {what} is cut off, damaged or locked ({error}); get a whole copy, {AS_BYTES}"
        ) from None


def from_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise ValueError(
            f'this format needs the extra "{extra}"; install action-grammar[{extra}]'
        ) from None


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, start: bytes, rest: BinaryIO) -> None:
        self._start, self._rest = io.BytesIO(start), rest
        self.n_read = 0

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        data = self._start.read(size)
        data += self._rest.read(size - len(data))
        self.n_read += len(data)
        return data


def _within_limit(unpacked: Any, n_packed: Callable[[], int]) -> Iterator[bytes]:
    total = 0
    while chunk := unpacked.read(_CHUNK):
        _check_unpacked(total := total + len(chunk), n_packed())
        yield chunk


def _check_unpacked(size: int, n_packed: int) -> None:
    if size > (limit := min(max(_MAX_PACKING * n_packed, _ALWAYS_UNPACKED), _MAX_UNPACKED)):
        raise _TooLargeError(
            f"it unpacks to more than {limit:,} bytes; if that is meant, "
            "unpack it first, and split it if it is too large"
        )
