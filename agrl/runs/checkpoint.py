"""The state from which a run resumes."""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agrl.agent.trainer import Trainer
from agrl.errors import InputError
from agrl.formats import reading
from agrl.runs.arrays import read_arrays, write_arrays
from agrl.runs.records import CHECKPOINT, SEGMENT, CheckpointState, Interface, Segment

log = logging.getLogger("agrl")

_SEGMENT_SLOTS = 2_000  # bounds the memory that saving takes

_Segments = tuple[tuple[int, int, int | None], ...]
Restored = tuple[CheckpointState, Trainer]


class Checkpoint:
    """The last two states, and the replay's steps in segments that are written once.

    Writing the state file is what commits a checkpoint. Until then, nothing that the one before
    it names is changed or removed.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._latest, self._previous = path / "state.safetensors", path / "previous.safetensors"
        self._segments: _Segments = ()

    def exists(self) -> bool:
        return self._latest.exists() or self._previous.exists()

    def save(
        self, trainer: Trainer, interface: Interface, metrics_size: int, cpu_seconds: float
    ) -> None:
        self._path.mkdir(exist_ok=True)
        state = CheckpointState(
            interface=interface,
            trainer=trainer.state_dict(),
            segments=self._write_segments(trainer),
            metrics_size=metrics_size,
            cpu_seconds=cpu_seconds,
        )
        if self._latest.exists():
            self._latest.replace(self._previous)
        write_arrays(self._latest, CHECKPOINT.dump(state))
        needed = {self._segment(start, stop) for start, stop, _ in self._segments + state.segments}
        for path in set(self._path.glob("steps-*")) - needed:
            path.unlink()
        self._segments = state.segments

    def restore(self, new_trainer: Callable[[CheckpointState], Trainer]) -> Restored:
        """From the newest state whose files are all whole."""
        damage = []
        for path in filter(Path.exists, (self._latest, self._previous)):
            if isinstance(restored := self._with_steps(path, new_trainer), str):
                damage.append(restored)
                continue
            if damage:
                log.warning("%s. Going on from the checkpoint before.", damage[0].partition(";")[0])
                self._latest.replace(self._path / "damaged.safetensors")
            state, trainer = restored
            with reading(path):
                trainer.load_state_dict(state.trainer)
            self._segments = state.segments
            return restored
        raise InputError(
            f"{damage[0]}. No earlier checkpoint is whole; --init {self._path.parent} starts "
            "a new run from this one's model"
        )

    def delete(self) -> None:
        # The states go first, so that a kill leaves none that names a missing segment.
        self._previous.unlink(missing_ok=True)
        self._latest.unlink(missing_ok=True)
        if self._path.exists():
            shutil.rmtree(self._path)

    def _write_segments(self, trainer: Trainer) -> _Segments:
        ring = trainer.replay.steps
        first_kept = max(0, ring.written - ring.capacity)
        segments = [segment for segment in self._segments if segment[1] > first_kept]
        first_new = segments[-1][1] if segments else first_kept
        for start in range(first_new, ring.written, _SEGMENT_SLOTS):
            stop = min(start + _SEGMENT_SLOTS, ring.written)
            document = SEGMENT.dump(Segment(columns=ring.export(start, stop)))
            segments.append((start, stop, write_arrays(self._segment(start, stop), document)))
        return tuple(segments)

    def _with_steps(
        self, path: Path, new_trainer: Callable[[CheckpointState], Trainer]
    ) -> Restored | str:
        """Or else what is damaged. A failure to build the trainer is no fault of these files."""
        try:
            state = CHECKPOINT.load(read_arrays(path), path)
        except InputError as error:
            return str(error)
        trainer = new_trainer(state)
        try:
            with reading(path):
                for segment in state.segments:
                    trainer.replay.steps.insert(segment[0], self._read_segment(*segment))
        except InputError as error:
            return str(error)
        return state, trainer

    def _read_segment(self, start: int, stop: int, checksum: int | None) -> dict[str, Any]:
        path = self._segment(start, stop)
        if not path.exists():
            raise InputError(f"{path} is missing; restore it from a copy")
        return SEGMENT.load(read_arrays(path, checksum), path).columns

    def _segment(self, start: int, stop: int) -> Path:
        return self._path / f"steps-{start}-{stop}.safetensors"
