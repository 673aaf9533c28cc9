"""`agrl sweep` and `report`."""

import logging
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from tyro.conf import Positional, UseAppendAction, arg

from agrl.cli.flags import Assignments, Switch, assignments, shown_as
from agrl.errors import InputError, RunError, check_count

_Texts = Annotated[UseAppendAction[list[list[str]]], shown_as("VALUE ...", help="An axis.")]
_Numbers = Annotated[UseAppendAction[list[list[int]]], shown_as("N ...", help="An axis.")]


@dataclass(frozen=True)
class Sweep:
    """Train a grid of runs, and keep a table of them.

    An axis is a flag of agrl train with several values. It replaces the file's values.
    """

    file: Annotated[Positional[Path | None], shown_as("[FILE]")] = None
    """A sweep file (TOML)."""
    env: _Texts = field(default_factory=list)
    agent: _Texts = field(default_factory=list)
    preset: _Texts = field(default_factory=list)
    macros: _Texts = field(default_factory=list)
    demos: _Texts = field(default_factory=list)
    steps: _Texts = field(default_factory=list)
    seed: _Numbers = field(default_factory=list)
    device: Annotated[str | None, shown_as("D")] = None
    """One device for all runs."""
    set: Assignments = field(default_factory=list)
    """Any other setting. Repeat a key to try several values."""
    out: Annotated[Path, arg(metavar="FOLDER")] = Path("runs/sweep")
    """Where the run folders go."""
    table: Annotated[Path | None, shown_as("FILE")] = None
    """By default, results.csv in that folder."""
    workers: Annotated[int | None, shown_as("N")] = None
    """Runs at a time. By default one for each core, or as many as fit in memory."""
    ray: Annotated[str | None, shown_as("ADDRESS")] = None
    """Run on the Ray cluster at this HOST:PORT."""
    dry_run: Switch = False
    """Check the grid, and list the runs still to do."""

    def run(self) -> None:
        from agrl.study.sweep.grid import expand, read_sweep_file
        from agrl.study.sweep.preflight import check_devices, check_jobs
        from agrl.study.sweep.schedule import count_outdated, run_jobs, still_to_run

        if self.workers is not None:
            check_count("--workers", self.workers, least=1)
        shared, grids = read_sweep_file(self.file) if self.file else ({}, [{}])
        jobs = expand(shared, grids, self._axes(), self.out)
        check_jobs(jobs)
        if self.ray is None:
            check_devices(jobs)
        table = self.table or self.out / "results.csv"
        pending = still_to_run(jobs, table)
        print(f"{len(pending)} of {len(jobs)} runs to do for {table}", file=sys.stderr)
        if outdated := count_outdated(pending, table):
            print(
                f"{outdated} of them have a row of other settings, or of unrecorded ones. "
                "Those rows and their folders stay, and a report keeps them apart.",
                file=sys.stderr,
            )
        if self.dry_run:
            print(*(f"{job.id}\n" for job in pending), sep="", end="")
        elif pending:
            logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
            logging.getLogger("agrl").setLevel(logging.INFO)
            if failed := run_jobs(pending, table, self.workers, self.ray):
                raise RunError(
                    f"{failed} of {len(pending)} runs failed, as said above. "
                    "The same command tries them again"
                )

    def _axes(self) -> dict[str, list[Any]]:
        axes: dict[str, list[Any]] = {"device": [self.device]} if self.device else {}
        for key in ("env", "agent", "preset", "macros", "demos", "steps", "seed"):
            if values := [value for group in getattr(self, key) for value in group]:
                axes[key] = values
        for key, value in assignments(self.set):
            axes.setdefault(f"set.{key}", []).append(value)
        return axes


@dataclass(frozen=True)
class Report:
    """Turn runs into tables, figures and a page."""

    paths: Annotated[Positional[tuple[Path, ...]], shown_as("PATH ...")]
    """A results table, or a folder of runs."""
    out: Annotated[Path, arg(metavar="FOLDER")] = Path("runs/report")
    """Where the page and its figures go."""

    def run(self) -> None:
        from agrl.study.report.writing import write_report

        if not self.paths:
            raise InputError("name a results table, or a folder of runs")
        print(*write_report(self.paths, self.out), sep="\n")
