"""A file's text, with no byte-order mark and every line ending in a line feed."""

import codecs
import unicodedata
from collections.abc import Iterable, Iterator

from grammar.reading.encoding import MARKED, WINDOWS, find_encoding
from grammar.reading.files import File

DOS_END = "\x1a"


def decode(file: File, given: str) -> str:
    data = file.read()
    encoding = _chosen(file, find_encoding(data), given)
    return _with_line_feeds("".join(filter(None, _decoded([data], encoding))))


def decode_in_pieces(file: File, given: str) -> Iterator[str]:
    """Whole lines, a megabyte or so at a time. The first megabyte decides the encoding."""
    encoding = _chosen(file, find_encoding(file.head, is_whole=file.is_all_in_head), given)
    unfinished: list[str] = []
    for text in _decoded(file.chunks(), encoding):
        lines, line_end, rest = text.rpartition("\n")
        if line_end:
            yield _with_line_feeds("".join([*unfinished, lines, line_end]))
            unfinished.clear()
        unfinished.append(rest)
    yield _with_line_feeds("".join(unfinished)).removesuffix(DOS_END)


def uniform(text: str) -> str:
    """One spelling for text that looks the same, so that it makes the same tokens."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def without_lookalikes(file: File, text: str) -> str:
    """For words, lines and cells."""
    text = text.removesuffix(DOS_END)
    if not text.isascii() and (tidied := uniform(text)) != text:
        file.remark("composed its accents (NFC), and read no-break spaces as spaces")
        return tidied
    return text


def _chosen(file: File, found: str | None, given: str) -> str:
    if given and found not in MARKED:
        return given
    if found is None:
        raise ValueError("this is not text; give --encoding if it is, or use --tokens bytes")
    if found == WINDOWS:
        file.remark("read as Windows-1252; give --encoding if that is wrong")
    return found


def _decoded(chunks: Iterable[bytes], encoding: str) -> Iterator[str]:
    decoder, n_read = codecs.getincrementaldecoder(encoding)(), 0
    try:
        for chunk in chunks:
            n_read += len(chunk)
            yield decoder.decode(chunk)
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        place = ""
        if isinstance(error, UnicodeDecodeError):
            place = f" at byte {n_read - len(error.object) + error.start:,}"
        raise ValueError(
            f"this is not valid {encoding}{place}; give its --encoding, or use --tokens bytes"
        ) from None


def _with_line_feeds(text: str) -> str:
    if "\r" in text:
        # Two carriage returns are what Windows makes of a line end that is translated twice.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n")  # files that were joined have several
