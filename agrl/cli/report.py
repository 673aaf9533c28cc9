"""`agrl report`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from tyro.conf import Positional, arg

from agrl.cli.flags import shown_as
from agrl.errors import InputError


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
