"""The subcommand `report`."""

from argparse import ArgumentParser
from pathlib import Path

from agrl.study.report.writing import write_report


def report(parser: ArgumentParser, arguments: list[str]) -> None:
    add = parser.add_argument
    add("paths", metavar="PATH", type=Path, nargs="+", help="a results table, or a folder of runs")
    add("--out", metavar="FOLDER", type=Path, default="runs/report", help="(default: %(default)s)")
    flags = parser.parse_args(arguments)
    print(*write_report(flags.paths, flags.out), sep="\n")
