"""A report's files, written so that they replace only those of an earlier report."""

import base64
import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path

from markdown_it import MarkdownIt

from agrl.errors import InputError
from agrl.formats import write_atomically

PAGE, MARKDOWN = "report.html", "report.md"
SOFTWARE = "agrl report"  # in each picture's metadata

_UNSEALED_PAGE = re.compile(
    r'<!doctype html>\n<html lang="en">\n.*?<title>Action grammar results</title>\n'
    r"<style>.*?</style>\n(?P<body>.*)\n</html>",
    re.DOTALL,
)
_PICTURE_SOURCE = re.compile(r'(?<=<img src=")[^"]*')


def write_files(out: Path, pages: Mapping[str, str], pictures: Mapping[str, bytes]) -> None:
    files = {**pictures, **{name: _sealed(text.encode()) for name, text in pages.items()}}
    if foreign := [
        name for name in files if os.path.lexists(out / name) and not _is_ours(out, name)
    ]:
        raise InputError(
            f"{out / foreign[-1]} is not as agrl report wrote it, and would be overwritten; "
            "move it away, or choose another --out"
        )
    out.mkdir(parents=True, exist_ok=True)
    # An unsealed page vouches for the other files, so it is the last to go.
    for name in sorted(files, key=lambda name: name == PAGE):
        write_atomically(out / name, files[name])


def _sealed(text: bytes) -> bytes:
    """With a last line that an edit of the rest makes untrue."""
    return text + f"\n<!-- {SOFTWARE} {zlib.crc32(text):08x} -->\n".encode()


def _is_ours(out: Path, name: str) -> bool:
    if name not in (PAGE, MARKDOWN):
        picture = _content(out / name)
        in_page = f'base64,{base64.b64encode(picture).decode()}"'
        return f"tEXtSoftware\0{SOFTWARE}".encode() in picture or in_page in _text(out / PAGE)
    return _is_sealed(out / name) or _is_unsealed_report(out)


def _is_sealed(path: Path) -> bool:
    text = _text(path)
    return _sealed(text.rpartition(f"\n<!-- {SOFTWARE} ")[0].encode()) == text.encode()


def _is_unsealed_report(out: Path) -> bool:
    """Release 37552a1 sealed nothing, but its page and its Markdown check each other."""
    page = _UNSEALED_PAGE.fullmatch(_text(out / PAGE))
    if page is None or "<h2 id=" in page["body"]:  # a later page, whose seal was cut off
        return False
    if _is_sealed(out / MARKDOWN):  # a later report was stopped before it replaced the page
        return True
    body = MarkdownIt("commonmark", {"html": False}).enable("table").render(_text(out / MARKDOWN))
    return _PICTURE_SOURCE.sub("", body) == _PICTURE_SOURCE.sub("", page["body"])


def _text(path: Path) -> str:
    return _content(path).decode(errors="replace").replace("\r\n", "\n")  # as git may leave it


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
