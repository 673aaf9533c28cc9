"""Bytes to text, however the file was saved."""

import codecs
import re
import unicodedata

from grammar.cli.readers.files import File

# UTF-32 comes first, since its little-endian mark begins with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_SAMPLE = 1 << 16
# Every control character but white space, backspace, bell, escape and the DOS end of file.
_NEVER_IN_TEXT = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def decode(file: File, given: str) -> str:
    """The text, with no byte-order mark and every line ending in a line feed."""
    data = file.data
    encoding = _marked_encoding(data) or given or _unmarked_encoding(data)
    if not encoding:
        raise ValueError(
            "this is a workbook or an archive, not text; export it as CSV"
            if data.startswith(_WORKBOOK_MAGIC)
            else "this is not text; give --encoding if it is, or read it with --tokens bytes"
        )
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        place = f" at byte {error.start:,}" if isinstance(error, UnicodeDecodeError) else ""
        raise ValueError(
            f"this is not valid {encoding}{place}; give its --encoding, or use --tokens bytes"
        ) from None
    if encoding == "windows-1252" and not given:
        file.remark("read as Windows-1252; give --encoding if that is wrong")
    if not given and _NEVER_IN_TEXT.search(text[:_SAMPLE]):
        file.remark(f"read as {encoding}, with control characters; give --encoding if it is wrong")
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    if "\r" in text:
        # Two carriage returns are what Windows makes of a line end that is translated twice.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\n\ufeff", "\n")  # the marks of files that were joined


def without_lookalikes(file: File, text: str) -> str:
    """One spelling for text that looks the same, so that it makes the same tokens."""
    uniform = unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")
    if uniform != text:
        file.remark("composed its accents (NFC), and read no-break spaces as spaces")
    return uniform


def is_binary(data: bytes) -> bool:
    return not (_marked_encoding(data) or _unmarked_encoding(data))


def _marked_encoding(data: bytes) -> str:
    return next((encoding for mark, encoding in _MARKS.items() if data.startswith(mark)), "")


def _unmarked_encoding(data: bytes) -> str:
    """The likely encoding, or nothing for binary data."""
    if b"\0" in data:
        return _wide_encoding(data)
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        if _NEVER_IN_TEXT.search(data[:_SAMPLE].decode("latin-1")):
            return ""
        # Valid UTF-8 beyond ASCII is seldom an accident. Unless it is rare, the file is damaged
        # or mixes encodings.
        valid = data.decode("utf-8", "ignore")
        n_invalid = len(data) - len(valid.encode())
        n_valid = len(valid) - len(valid.encode("ascii", "ignore"))
        return "windows-1252" if n_invalid > 10 * n_valid else "utf-8"
    return "utf-8"


def _wide_encoding(data: bytes) -> str:
    """UTF-16 that is mostly Latin has a zero in every other byte."""
    sample = data[:_SAMPLE]
    for encoding, high_bytes in ("utf-16-le", sample[1::2]), ("utf-16-be", sample[::2]):
        is_latin = 2 * high_bytes.count(0) > len(high_bytes) and len(data) % 2 == 0
        if is_latin and not _NEVER_IN_TEXT.search(sample.decode(encoding, "ignore")):
            return encoding
    return ""
