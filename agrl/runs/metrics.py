"""A run's events, as JSON lines and for TensorBoard."""

import json
import math
import os
import statistics
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any

from tensorboardX.proto import event_pb2
from tensorboardX.record_writer import RecordWriter

from agrl.errors import InputError
from agrl.formats import damaged, parse_json, reading, version_of

VERSION = 1
_BOARD_FILE = "events.out.tfevents.agrl"

Event = dict[str, Any]


def read_metrics(path: Path) -> list[Event]:
    """The events of a run, less a last line that is still being written or was cut off."""
    events = []
    for number, line in enumerate(path.read_bytes().split(b"\n")[:-1], 1):
        place = f"{path}, line {number},"
        match parse_json(line, place):
            case start if number == 1:
                version_of(start, path, VERSION)
            case {"event": str(), "step": int()} as event:
                events.append(event)
            case _:
                raise damaged(place, 'it needs an "event" and a "step"')
    return events


def describe_score(result: dict[str, Any]) -> str:
    """The mean with its spread."""
    scores = result["scores"]
    mean, spread = result["score"], statistics.stdev(scores) if len(scores) > 1 else 0.0
    size = max(abs(mean), spread)
    decimals = 1 if size >= 10 or not size else 2 - math.floor(math.log10(size))
    if len(scores) == 1:
        return f"{mean:,.{decimals}f} in 1 episode"
    return (
        f"{mean:,.{decimals}f} ± {spread:,.{decimals}f}, "
        f"the mean and standard deviation of {len(scores)} episodes"
    )


def success_rates(events: list[Event]) -> dict[int, float]:
    """For each evaluation's step, or nothing if the environment never spoke of success.

    Some speak of it only when an episode terminates, so one that says nothing has failed.
    """
    if not any("success" in event or "success_rate" in event for event in events):
        return {}
    evaluations = (event for event in events if event["event"] == "evaluation")
    return {event["step"]: event.get("success_rate", 0.0) for event in evaluations}


class Metrics:
    """Writes in the caller's thread, so that a full disk is an error and not a silent loss."""

    def __init__(self, lines: IO[bytes], board: RecordWriter, size: int) -> None:
        self.size = size  # in bytes
        self._lines = lines
        self._board = board

    @classmethod
    @contextmanager
    def open(cls, path: Path, size: int) -> Iterator["Metrics"]:
        """Go on from the first `size` bytes of the JSON lines, and redraw the curves from them."""
        with path.open("ab") as lines:
            if size and path.read_bytes()[size - 1 : size] != b"\n":
                raise InputError(
                    f"{path} is not as it was at the checkpoint; restore it, or start a new "
                    f"run from this one's model with --init {path.parent}"
                )
            lines.truncate(size)
            with closing(_new_board(path.parent)) as board:
                metrics = cls(lines, board, size)
                with reading(path):
                    for event in read_metrics(path):
                        metrics._plot(event)
                board.flush()
                yield metrics

    def write(self, event: Event) -> None:
        self.size += self._lines.write(f"{json.dumps(event)}\n".encode())
        self._lines.flush()
        if event["event"] != "start":
            self._plot(event)
        if event["event"] != "episode":  # a flush waits for the disk, and episodes can be short
            self._board.flush()

    def sync(self) -> None:
        """Put all that was written on the disk."""
        os.fsync(self._lines.fileno())

    def _plot(self, event: Event) -> None:
        record = event_pb2.Event(wall_time=time.time(), step=event["step"])
        for key, value in event.items():
            if key != "step" and isinstance(value, int | float):
                record.summary.value.add(tag=f"{event['event']}/{key}", simple_value=value)
        self._board.write(record.SerializeToString())


def _new_board(folder: Path) -> RecordWriter:
    """An open TensorBoard never rereads a file, but it does move on to one with a later name."""
    numbers = [path.suffix[1:] for path in folder.glob(f"{_BOARD_FILE}*")]
    last = max((int(number) for number in numbers if number.isdecimal()), default=0)
    name = f"{_BOARD_FILE}.{last + 1:06}" if numbers else _BOARD_FILE
    board = RecordWriter(str((folder / name).resolve()))
    board.write(event_pb2.Event(file_version="brain.Event:2").SerializeToString())
    # A start at step 0 makes TensorBoard drop the earlier files' curves. It ignores its first.
    start = event_pb2.Event(step=0, session_log=event_pb2.SessionLog(status="START"))
    for _ in range(2):
        board.write(start.SerializeToString())
    return board


def size_before_evaluation(path: Path, step: int) -> int:
    """The bytes that come before the evaluation at this step, or all if there is none."""
    data = path.read_bytes() if path.exists() else b""
    position = data.find(json.dumps({"event": "evaluation", "step": step})[:-1].encode() + b",")
    return position if position >= 0 else data.rfind(b"\n") + 1
