"""A run's events, as JSON lines and for TensorBoard."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any

from tensorboardX.proto.event_pb2 import Event
from tensorboardX.record_writer import RecordWriter

from agrl.errors import InputError
from agrl.runs.folder import RunFolder
from agrl.storage import VERSION, check_version, parse_json


def read_metrics(path: Path) -> list[dict[str, Any]]:
    """The events of a run, less a last line that is still being written or was cut off."""
    lines = [parse_json(line, path) for line in path.read_bytes().split(b"\n")[:-1]]
    if lines:
        check_version(lines[0], path)
    return lines[1:]


class Metrics:
    """Writes in the caller's thread, so that a full disk is an error and not a silent loss."""

    def __init__(self, lines: IO[bytes], board: RecordWriter) -> None:
        self._lines = lines
        self._board = board

    @classmethod
    @contextmanager
    def open(cls, folder: RunFolder, size: int) -> Iterator["Metrics"]:
        """Go on from the first `size` bytes of the JSON lines, and redraw the curves from them."""
        with folder.metrics.open("ab") as lines:
            if lines.tell() < size:
                raise InputError(
                    f"{folder.metrics} is shorter than it was at the checkpoint; restore it, "
                    f"or delete {folder.checkpoint} to start the run over"
                )
            lines.truncate(size)
            with closing(RecordWriter(str(folder.events.resolve()))) as board:
                metrics = cls(lines, board)
                board.write(Event(file_version="brain.Event:2").SerializeToString())
                if size == 0:
                    metrics._write_line({"event": "start", "step": 0, "version": VERSION})
                for event in read_metrics(folder.metrics):
                    metrics._plot(event)
                yield metrics

    def write(self, event: dict[str, Any]) -> None:
        self._write_line(event)
        self._plot(event)
        if event["event"] != "episode":  # a flush waits for the disk, and episodes can be short
            self._board.flush()

    def sync(self) -> int:
        """Put all that was written on the disk, and return its size."""
        os.fsync(self._lines.fileno())
        return os.fstat(self._lines.fileno()).st_size

    def _write_line(self, event: dict[str, Any]) -> None:
        self._lines.write(f"{json.dumps(event)}\n".encode())
        self._lines.flush()

    def _plot(self, event: dict[str, Any]) -> None:
        record = Event(wall_time=time.time(), step=event["step"])
        for key, value in event.items():
            if key != "step" and isinstance(value, int | float):
                record.summary.value.add(tag=f"{event['event']}/{key}", simple_value=value)
        self._board.write(record.SerializeToString())
