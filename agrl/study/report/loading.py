"""Finished runs, from run folders and results tables."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from agrl.errors import InputError
from agrl.runs.folder import RunFolder
from agrl.runs.metrics import read_metrics
from agrl.storage import reading
from agrl.study.identity import RunId
from agrl.study.table import read_table

Curve = list[tuple[int, float]]  # scores by step


class Move(NamedTuple):
    name: str
    length: int
    chosen: int
    abandoned: int


@dataclass(frozen=True)
class Run:
    id: RunId
    source: Path
    score: float
    move_lengths: tuple[float, float] | None  # attempted and executed
    max_frames: int | None
    # Only a run folder has these.
    moves: list[Move] = field(default_factory=list)
    evaluations: Curve = field(default_factory=list)
    episodes: Curve = field(default_factory=list)


def load_runs(paths: Sequence[Path]) -> tuple[list[Run], list[Path]]:
    """Each finished run once, from its folder if it has one; and the unfinished folders."""
    folders = {folder.path.resolve(): folder for path in paths for folder in _folders(path)}
    found = [_from_folder(folder) for folder in folders.values() if folder.result.exists()]
    found += [_run(row, path) for path in paths if not path.is_dir() for row in read_table(path)]
    runs: dict[RunId, Run] = {}
    for run in found:
        first = runs.setdefault(run.id, run)
        # A spreadsheet may have rounded the table's copy.
        if not math.isclose(first.score, run.score, rel_tol=1e-3, abs_tol=0.005):
            raise InputError(
                f"the run {run.id} scored {first.score:g} in {first.source} and {run.score:g} in "
                f"{run.source}; report them apart, or leave one out"
            )
    if not runs:
        raise InputError(
            f"there is no finished run in {', '.join(map(str, paths))}; "
            "name run folders, a folder that holds some, or a results table"
        )
    unfinished = [folder.path for folder in folders.values() if not folder.result.exists()]
    return [runs[key] for key in sorted(runs)], unfinished


def _folders(path: Path) -> Iterator[RunFolder]:
    if not path.exists():
        raise InputError(f"there is no {path}; name run folders or a results table")
    for config in sorted(path.rglob("config.json")):
        folder = RunFolder(config.parent)
        if folder.metrics.exists() or folder.result.exists():
            yield folder


def _from_folder(folder: RunFolder) -> Run:
    curves: dict[str, Curve] = {"evaluation": [], "episode": []}
    with reading(folder.metrics):
        for event in read_metrics(folder.metrics) if folder.metrics.exists() else ():
            if event["event"] in curves:
                curves[event["event"]].append((int(event["step"]), _finite(event["score"])))
    result = folder.read_result()
    with reading(folder.result):
        moves = [
            Move(
                str(move["name"]), len(move["actions"]), int(move["chosen"]), int(move["abandoned"])
            )
            for move in result["moves"]
        ]
        return replace(
            _run(result, folder.path),
            moves=moves,
            evaluations=curves["evaluation"],
            episodes=curves["episode"],
        )


def _run(fields: dict[str, Any], source: Path) -> Run:
    *names, seed, steps = RunId.of(fields)
    env, agent, preset, macros, variant = map(str, names)
    attempted, executed = fields.get("attempted_move_length"), fields.get("executed_move_length")
    return Run(
        id=RunId(env, agent, preset, macros, variant, int(seed), int(steps)),
        source=source,
        score=_finite(fields["score"]),
        move_lengths=(_finite(attempted), _finite(executed)) if attempted and executed else None,
        max_frames=int(frames) if (frames := fields.get("max_frames")) else None,
    )


def _finite(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(f"{value} is not a finite number")
    return float(value)
