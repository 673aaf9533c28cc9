"""The subcommand `sweep`."""

import logging
import os
import sys
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from contextlib import ExitStack
from pathlib import Path

import psutil

from agrl.checks import check_count
from agrl.errors import InputError, RunError
from agrl.study.sweep.commit import current_commit
from agrl.study.sweep.file import KEYS, SETTING, Axes, read_sweep_file
from agrl.study.sweep.grid import Job, expand
from agrl.study.sweep.preflight import check_devices, check_jobs
from agrl.study.sweep.schedule import Sweep, Train, still_to_run
from agrl.study.sweep.worker import train_here

log = logging.getLogger("agrl")


def sweep(parser: ArgumentParser, arguments: list[str]) -> None:
    flags = _parse(parser, arguments)
    shared, grids = read_sweep_file(flags.file) if flags.file else ({}, [{}])
    jobs = expand(shared, grids, _axes(flags), flags.out)
    check_jobs(jobs)
    if flags.ray is None:
        check_devices(jobs)
    table = flags.table or flags.out / "results.csv"
    pending = still_to_run(jobs, table)
    print(f"{len(pending)} of {len(jobs)} runs to do for {table}", file=sys.stderr)
    if flags.dry_run:
        print(*(f"{job.id}\n" for job in pending), sep="", end="")
    elif pending:
        _check_writable(table)
        logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
        log.setLevel(logging.INFO)
        if failed := _run(pending, table, flags.workers, flags.ray):
            raise RunError(
                f"{failed} of {len(pending)} runs failed, as said above. "
                "The same command tries them again"
            )


def _run(jobs: list[Job], table: Path, workers: int | None, address: str | None) -> int:
    with ExitStack() as stack:
        train: Train = train_here
        if address is None:
            _warn_of_a_blank_commit()
            cores = _usable_cores()
        else:
            if address.startswith(("127.0.0.1:", "localhost:", "[::1]:")):
                # Read when Ray is imported. Without it, Ray swaps loopback for an outward address.
                os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
            from agrl.study.sweep.cluster import connected, train_on_cluster

            train, cores = train_on_cluster, stack.enter_context(connected(address))
        return Sweep(jobs, table, train, workers or cores).run()


def _parse(parser: ArgumentParser, arguments: list[str]) -> Namespace:
    parser.add_argument("file", metavar="FILE", type=Path, nargs="?", help="a sweep file (TOML)")
    grid = parser.add_argument_group(
        "the grid",
        "As for agrl train, with several values each. A flag replaces the file's values.",
        argument_default=SUPPRESS,
    )
    for name in ("env", "agent", "preset", "macros", "steps"):
        grid.add_argument(f"--{name}", nargs="+", action="extend")
    grid.add_argument("--seed", nargs="+", action="extend", type=int)
    grid.add_argument("--device", nargs=1)
    grid.add_argument(
        "--set",
        metavar="KEY=VALUE",
        type=_assignment,
        nargs="+",
        action="extend",
        default=[],
        help="any other setting; repeat a key to try several values",
    )
    add = parser.add_argument
    add("--out", metavar="FOLDER", type=Path, default="runs/sweep", help="(default: %(default)s)")
    add("--table", metavar="FILE", type=Path, help="(default: results.csv in that folder)")
    add("--workers", metavar="N", type=int, help="runs at a time (default: one for each core)")
    add("--ray", metavar="ADDRESS", help="run on this Ray cluster")
    add("--dry-run", action="store_true", help="check the grid and list the runs still to do")
    flags = parser.parse_args(arguments)
    if flags.workers is not None:
        check_count("--workers", flags.workers, least=1)
    return flags


def _assignment(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"expected KEY=VALUE, not {text!r}; for an axis, repeat the key")
    return key, value


def _axes(flags: Namespace) -> Axes:
    axes = {key: values for key, values in vars(flags).items() if key in KEYS}
    for key, value in flags.set:
        axes.setdefault(SETTING + key, []).append(value)
    return axes


def _check_writable(table: Path) -> None:
    table.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(table.resolve().parent, os.W_OK):
        raise InputError(f"cannot write to the folder of {table}; choose another --table")


def _warn_of_a_blank_commit() -> None:
    if not current_commit():
        log.warning(
            "The commit column will be blank: this code is neither a clean checkout "
            "nor installed from a git URL."
        )


def _usable_cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1
