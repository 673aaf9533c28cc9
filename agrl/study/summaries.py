"""Summaries: what a report draws of a run besides its row, kept beside the results table."""

import json
import math
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Annotated, NamedTuple

import filelock
from pydantic import Field

from agrl.config.settings import Record
from agrl.formats import parse_json, reading, write_atomically
from agrl.runs.folder import RunFolder
from agrl.runs.metrics import Event, read_metrics, success_rates
from agrl.runs.records import Format, Tally, Text
from agrl.study.identity import RunId
from agrl.study.table import MAX_MEASURE

_TRAINING_BINS = 20

# Bounded, so that a report can draw them.
_Score = Annotated[float, Field(gt=-MAX_MEASURE, lt=MAX_MEASURE)]
_Rate = Annotated[float, Field(ge=0, le=1)]
Curve = list[tuple[Tally, _Score]]  # values by step


class Move(NamedTuple):
    name: Text
    length: Tally
    chosen: Annotated[Tally, Field(gt=0)]
    abandoned: Tally


class Summary(Record):
    run: RunId
    score: float
    evaluations: Curve = Field(default_factory=list)
    successes: list[tuple[Tally, _Rate]] = Field(default_factory=list)
    training: Curve = Field(default_factory=list)
    moves: list[Move] = Field(default_factory=list)  # those that the final evaluation chose


SUMMARY = Format(Summary, (lambda old: old | {"run": [*old["run"], ""]},))  # 2 records the settings


def summary_of(folder: RunFolder) -> Summary:
    result = folder.read_result()
    with reading(folder.result):
        moves = [
            (move["name"], len(move["actions"]), move["chosen"], move["abandoned"])
            for move in result["moves"]
            if move["chosen"]
        ]
        summary = Summary.model_validate(
            {"run": RunId.finished_in(folder), "score": result["score"], "moves": moves}
        )
    with reading(folder.metrics):
        events = read_metrics(folder.metrics) if folder.metrics.exists() else []
        curves = {
            "evaluations": _scores(events, "evaluation"),
            "successes": list(success_rates(events).items()),
            "training": _binned(_scores(events, "episode"), summary.run.steps),
        }
        return Summary.model_validate(dict(summary) | curves)


def add_summary(table: Path, summary: Summary) -> None:
    path = _beside(table)
    with filelock.FileLock(path.with_name(f".{path.name}.lock")):
        line = json.dumps(SUMMARY.dump(summary), separators=(",", ":"))
        lines = [*_lines(path).values(), line.encode()]
        write_atomically(path, b"\n".join(lines) + b"\n")


def read_summaries(table: Path) -> list[Summary]:
    """Oldest first. A run that was done again has several."""
    path, summaries = _beside(table), []
    for number, line in _lines(path).items():
        place = f"{path}, line {number},"
        summaries.append(SUMMARY.load(parse_json(line, place), place))
    return summaries


def _beside(table: Path) -> Path:
    return table.resolve().with_suffix(".digests.jsonl")


def _lines(path: Path) -> dict[int, bytes]:
    lines = path.read_bytes().splitlines() if path.exists() else []
    return {number: line for number, line in enumerate(lines, 1) if line.strip()}


def _scores(events: list[Event], kind: str) -> Curve:
    chosen = (event for event in events if event["event"] == kind)
    return [(event["step"], event["score"]) for event in chosen if event.get("score") is not None]


def _binned(episodes: Curve, steps: int) -> Curve:
    """Seeds end their episodes at different steps, so each gives one mean for each stretch."""
    width = max(1, math.ceil(steps / _TRAINING_BINS))
    bins = defaultdict(list)
    for step, score in episodes:
        bins[min(math.ceil(step / width) * width, steps)].append(score)
    return [(step, fmean(scores)) for step, scores in bins.items()]
