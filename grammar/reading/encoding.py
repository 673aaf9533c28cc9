"""Which encoding some bytes are in."""

import chardet

# The encodings that a byte-order mark names.
MARKED = ("utf-8-sig", "utf-16", "utf-32")
WINDOWS = "cp1252"
_ENCODINGS = ("ascii", "utf-8", "utf-16-le", "utf-16-be", WINDOWS, *MARKED)
# Logs and old text hold bells, backspaces, escapes and the DOS end of file. To chardet they are
# signs of binary data.
_AS_SPACES = bytes.maketrans(b"\a\b\v\f\x1a\x1b", b" " * 6)


def find_encoding(data: bytes, *, is_whole: bool = True) -> str | None:
    """A codec's name, or None if this is not text."""
    encoding = chardet.detect(
        data.translate(_AS_SPACES),
        # It forgives a character that is cut in two only if there are bytes past its limit.
        max_bytes=max(len(data) - (not is_whole), 1),
        include_encodings=_ENCODINGS,
        compat_names=False,
    )["encoding"]
    return "utf-8" if encoding == "ascii" else encoding


def decode(data: bytes) -> str:
    encoding = find_encoding(data)
    if encoding is None:
        raise UnicodeError("this is not text")
    return data.decode(encoding)
