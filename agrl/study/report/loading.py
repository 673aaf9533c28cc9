"""Finished runs, from run folders and results tables."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agrl.errors import InputError
from agrl.formats import reading
from agrl.runs.folder import RunFolder
from agrl.study.identity import RunId
from agrl.study.summaries import Summary, read_summaries, summary_of
from agrl.study.table import is_same_number, read_table

_OPTIONAL_NUMBERS = (
    "success_rate",
    "mean_success_rate",
    "attempted_move_length",
    "executed_move_length",
    "mixed_macro_share",
    "max_frames",
    "n_macros",
    "cpu_seconds",
)


@dataclass(frozen=True)
class Run:
    id: RunId
    source: Path
    numbers: dict[str, float]  # the score, and those of the optional numbers that it has
    summary: Summary  # empty for a row that came without one

    @property
    def score(self) -> float:
        return self.numbers["score"]


def load_runs(paths: Sequence[Path]) -> tuple[list[Run], list[Path]]:
    """Each finished run once, from its folder if it has one; and the unfinished folders."""
    folders = {folder.path.resolve(): folder for path in paths for folder in _folders(path)}
    finished = [_from_folder(folder) for folder in folders.values() if folder.result.exists()]
    rows = [run for path in paths if not path.is_dir() for run in _from_table(path)]
    found = [*_as_in_their_rows(finished, rows), *rows]
    if not found:
        raise InputError(
            f"there is no finished run in {', '.join(map(str, paths))}; "
            "name run folders, a folder that holds some, or a results table"
        )
    unfinished = [folder.path for folder in folders.values() if not folder.result.exists()]
    return _each_once(found), unfinished


def _as_in_their_rows(folders: list[Run], rows: list[Run]) -> Iterator[Run]:
    """A row may lack its folder's settings. The score and the time show that they are one run."""
    by_request = defaultdict(list)
    for row in rows:
        by_request[_caseless(row.id.request)].append(row)
    for run in folders:
        marks = run.numbers.keys() & {"score", "cpu_seconds"}
        checksums = [
            row.id.preset_checksum
            for row in by_request[_caseless(run.id.request)]
            if all(
                is_same_number(row.numbers[k], run.numbers[k]) for k in marks & row.numbers.keys()
            )
        ]
        is_settled = not checksums or run.id.preset_checksum in checksums
        yield run if is_settled else replace(run, id=run.id._replace(preset_checksum=checksums[0]))


def _each_once(found: list[Run]) -> list[Run]:
    runs: dict[RunId, Run] = {}
    spellings: dict[str, str] = {}
    for run in found:
        # A spreadsheet may have changed the case of a name.
        key = run.id._replace(env=spellings.setdefault(run.id.env.casefold(), run.id.env))
        first = runs.setdefault(key, replace(run, id=key))
        if not is_same_number(first.score, run.score):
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
    summary = summary_of(folder)
    with reading(folder.result):
        run = _run(folder.read_result(), folder.path)
    return replace(run, id=summary.run, summary=summary)


def _from_table(path: Path) -> Iterator[Run]:
    rows = read_table(path)
    summaries = {_caseless(summary.run): summary for summary in read_summaries(path)}
    for row in rows:
        run = _run(row, path)
        summary = summaries.get(_caseless(run.id), run.summary)
        yield replace(run, summary=summary) if is_same_number(summary.score, run.score) else run


def _caseless(run: RunId) -> RunId:
    return run._replace(env=run.env.casefold())


def _run(fields: Mapping[str, Any], source: Path) -> Run:
    run = RunId.of(fields)
    known = [key for key in _OPTIONAL_NUMBERS if fields.get(key) not in (None, "")]
    numbers = {key: _number(fields, key) for key in ("score", *known)}
    return Run(run, source, numbers, Summary(run=run, score=numbers["score"]))


def _number(fields: Mapping[str, Any], key: str) -> float:
    value = fields[key]
    if not math.isfinite(value):
        raise ValueError(f"{key} is {value}, which is not a finite number")
    if key.endswith(("_rate", "_share")) and not 0 <= value <= 1:
        raise ValueError(f"{key} is {value}, which is not between 0 and 1")
    return float(value)
