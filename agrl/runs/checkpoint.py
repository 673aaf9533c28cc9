"""The state from which a run resumes."""

import shutil
from pathlib import Path
from typing import Any

from agrl.errors import InputError
from agrl.storage import read_arrays, reading, write_arrays
from agrl.training import Trainer

_SEGMENT_SLOTS = 5_000  # bounds the memory that saving takes


class Checkpoint:
    """One state file, and the replay's steps in segments that are written once.

    Replacing the state file is what commits a checkpoint. Until then, nothing that the previous
    one names is changed or removed.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._state = path / "state.safetensors"
        self._segments: list[tuple[int, int]] = []

    def exists(self) -> bool:
        return self._state.exists()

    def save(self, trainer: Trainer, notes: dict[str, Any]) -> None:
        self._path.mkdir(exist_ok=True)
        ring = trainer.replay.steps
        first_kept = max(0, ring.written - ring.capacity)
        segments = [(start, stop) for start, stop in self._segments if stop > first_kept]
        for start in range(
            segments[-1][1] if segments else first_kept, ring.written, _SEGMENT_SLOTS
        ):
            stop = min(start + _SEGMENT_SLOTS, ring.written)
            write_arrays(self._segment(start, stop), {"columns": ring.export(start, stop)})
            segments.append((start, stop))
        write_arrays(
            self._state, {"trainer": trainer.snapshot(), "segments": segments, "notes": notes}
        )
        self._segments = segments
        self._remove_unneeded()

    def load(self, trainer: Trainer) -> dict[str, Any]:
        """Restore the trainer, and return the notes that were saved with it."""
        state = read_arrays(self._state)
        with reading(self._state):
            self._segments = [(int(start), int(stop)) for start, stop in state["segments"]]
            for start, stop in self._segments:
                path = self._segment(start, stop)
                if not path.exists():
                    raise InputError(
                        f"{path} is missing; restore it, or delete {self._path} to start over"
                    )
                trainer.replay.steps.insert(start, read_arrays(path)["columns"])
            trainer.restore(state["trainer"])
            return dict(state["notes"])

    def delete(self) -> None:
        if self._path.exists():
            shutil.rmtree(self._path)

    def _segment(self, start: int, stop: int) -> Path:
        return self._path / f"steps-{start}-{stop}.safetensors"

    def _remove_unneeded(self) -> None:
        needed = {self._segment(*segment) for segment in self._segments}
        for path in set(self._path.glob("steps-*")) - needed:
            path.unlink()
