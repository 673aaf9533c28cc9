"""Finished runs, from run folders and results tables."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from agrl.errors import InputError
from agrl.formats import reading
from agrl.runs.folder import RunFolder
from agrl.runs.metrics import read_metrics
from agrl.study.identity import RunId
from agrl.study.table import read_table

Curve = list[tuple[int, float]]  # values by step

_OPTIONAL_NUMBERS = (
    "success_rate",
    "mean_success_rate",
    "attempted_move_length",
    "executed_move_length",
    "max_frames",
)


class Move(NamedTuple):
    name: str
    length: int
    chosen: int
    abandoned: int


@dataclass(frozen=True)
class Run:
    id: RunId
    source: Path
    numbers: dict[str, float]  # the score, and those of the optional numbers that it has
    # Only a run folder has these.
    moves: list[Move] = field(default_factory=list)
    evaluations: Curve = field(default_factory=list)
    successes: Curve = field(default_factory=list)
    episodes: Curve = field(default_factory=list)

    @property
    def score(self) -> float:
        return self.numbers["score"]


def load_runs(paths: Sequence[Path]) -> tuple[list[Run], list[Path]]:
    """Each finished run once, from its folder if it has one; and the unfinished folders."""
    folders = {folder.path.resolve(): folder for path in paths for folder in _folders(path)}
    found = [_from_folder(folder) for folder in folders.values() if folder.result.exists()]
    found += [_run(row, path) for path in paths if not path.is_dir() for row in read_table(path)]
    if not found:
        raise InputError(
            f"there is no finished run in {', '.join(map(str, paths))}; "
            "name run folders, a folder that holds some, or a results table"
        )
    unfinished = [folder.path for folder in folders.values() if not folder.result.exists()]
    return _each_once(found), unfinished


def _each_once(found: list[Run]) -> list[Run]:
    runs: dict[RunId, Run] = {}
    spellings: dict[str, str] = {}
    for run in found:
        # A spreadsheet may have changed the case of a name, and rounded the table's scores.
        key = run.id._replace(env=spellings.setdefault(run.id.env.casefold(), run.id.env))
        first = runs.setdefault(key, replace(run, id=key))
        if not math.isclose(first.score, run.score, rel_tol=1e-3, abs_tol=0.005):
            raise InputError(
                f"the run {key} scored {first.score:g} in {first.source} and {run.score:g} in "
                f"{run.source}; report them apart, or leave one out"
            )
    return [runs[key] for key in sorted(runs)]


def _folders(path: Path) -> Iterator[RunFolder]:
    if not path.exists():
        raise InputError(f"there is no {path}; name run folders or a results table")
    for config in sorted(path.rglob("config.json")):
        folder = RunFolder(config.parent)
        if folder.metrics.exists() or folder.result.exists():
            yield folder


def _from_folder(folder: RunFolder) -> Run:
    result = folder.read_result()
    with reading(folder.result):
        run = replace(_run(result, folder.path), moves=list(map(_move, result["moves"])))
    with reading(folder.metrics):
        events = read_metrics(folder.metrics) if folder.metrics.exists() else []
        evaluations = [event for event in events if event["event"] == "evaluation"]
        rated = [event for event in evaluations if event.get("success_rate") is not None]
        episodes = [event for event in events if event["event"] == "episode"]
        return replace(
            run,
            evaluations=_curve(evaluations, "score"),
            successes=_curve(rated, "success_rate"),
            episodes=_curve(episodes, "score"),
        )


def _run(fields: Mapping[str, Any], source: Path) -> Run:
    *names, seed, steps = RunId.of(fields)
    env, agent, preset, macros, variant = map(str, names)
    known = [key for key in _OPTIONAL_NUMBERS if fields.get(key) not in (None, "")]
    return Run(
        id=RunId(env, agent, preset, macros, variant, int(seed), int(steps)),
        source=source,
        numbers={key: _number(fields, key) for key in ("score", *known)},
    )


def _move(move: Mapping[str, Any]) -> Move:
    return Move(
        str(move["name"]), len(move["actions"]), int(move["chosen"]), int(move["abandoned"])
    )


def _curve(events: list[dict[str, Any]], key: str) -> Curve:
    return [(int(event["step"]), _number(event, key)) for event in events]


def _number(fields: Mapping[str, Any], key: str) -> float:
    value = fields[key]
    if not math.isfinite(value):
        raise ValueError(f"{key} is {value}, which is not a finite number")
    if key.endswith("success_rate") and not 0 <= value <= 1:
        raise ValueError(f"{key} is {value}, which is not between 0 and 1")
    return float(value)
