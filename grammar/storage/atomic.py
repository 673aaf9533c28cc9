"""Writes a file whole or not at all."""

import errno
import os
import shutil
from pathlib import Path

PARTIAL_SUFFIX = ".partial"


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Whatever stops this call, the file has its old content or its new one."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # a device or a pipe must not be replaced
            target.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(target)), data)
    except OSError as error:  # name the user's file, not the temporary one
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _replace(target: Path, data: bytes) -> None:
    if target.exists() and not os.access(target, os.W_OK):  # a rename would not notice
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    # Not `tempfile`, whose files are private whatever the umask says.
    partial = target.with_name(f".{os.urandom(8).hex()}{PARTIAL_SUFFIX}")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    if os.name == "posix" and os.access(target.parent, os.R_OK):
        # After a power cut, a file that vouches for others must not be there without them.
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
