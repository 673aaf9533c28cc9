"""Copies of a run folder, taken while a worker writes to it, from which the run can go on."""

import shutil
from pathlib import Path

from agrl.formats import PARTIAL_SUFFIX, write_atomically
from agrl.runs.folder import RunFolder

Files = dict[str, bytes]  # by path within the folder

_STATE = "checkpoint/state.safetensors"
_PREVIOUS = "checkpoint/previous.safetensors"
_RESULT = "result.json"


def read_files(folder: Path) -> Files:
    return {name: (folder / name).read_bytes() for name in _stamps(folder)}


def write_files(folder: Path, files: Files) -> None:
    # A state or a result means that the other files are there, so these are written last.
    for name in sorted(
        files, key=lambda name: (name == _RESULT, name == _STATE, name == _PREVIOUS)
    ):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, files[name])
    if _RESULT in files and (checkpoint := RunFolder(folder).checkpoint).exists():
        shutil.rmtree(checkpoint)


class Mirror:
    """Hands out what has changed in a folder since it last did so."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sent = _stamps(folder)

    def changes(self) -> Files:
        """For a folder that nothing writes to any more."""
        return self._read_changed(_stamps(self._folder))

    def new_checkpoint(self) -> Files:
        """The changes, if they include a checkpoint that stood still while they were read."""
        try:
            state = _stamp(self._folder / _STATE)
            if state == self._sent.get(_STATE):
                return {}
            stamps = _stamps(self._folder)
            files = self._read_changed(stamps)
            if state != _stamp(self._folder / _STATE) or _RESULT in files:
                return {}
        except FileNotFoundError:
            return {}
        self._sent = stamps
        return files

    def _read_changed(self, stamps: dict[str, tuple[int, ...]]) -> Files:
        changed = (name for name in stamps if stamps[name] != self._sent.get(name))
        return {name: (self._folder / name).read_bytes() for name in changed}


def _stamps(folder: Path) -> dict[str, tuple[int, ...]]:
    return {
        path.relative_to(folder).as_posix(): _stamp(path)
        for path in folder.rglob("[!.]*")
        if path.is_file() and path.suffix != PARTIAL_SUFFIX
    }


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size
