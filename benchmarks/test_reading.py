"""Reading an event log, against pandas reading, sorting and coding it."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pytest
from racing import Race, Report
from workloads import MILLION

import grammar

SPELLINGS = {"ISO 8601": "%Y-%m-%d %H:%M:%S", "American": "%m/%d/%Y %I:%M:%S %p"}
# Each prints the CPU time of its work, that of its whole process, and its peak memory.
PROGRAM = """
import re, sys, time
{}
start = time.process_time()
{}
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(time.process_time() - start, time.process_time(), peak)
"""
PANDAS = PROGRAM.format(
    "import pandas as pd",
    "frame = pd.read_csv(sys.argv[1], parse_dates=['time'], date_format=sys.argv[2] or None)\n"
    "pd.factorize(frame.sort_values(['case', 'time'])['step'])",
)
READ = PROGRAM.format(
    "import grammar, pandas",
    "grammar.read(sys.argv[1], column='step', by='case', order_by='time')",
)
COMMAND = PROGRAM.format(
    "from grammar.cli import main",
    "assert not main(['induce', sys.argv[1], *'--column step --by case --order-by time'.split()])",
)


def event_log(path: Path, n_events: int, spelling: str) -> Path:
    """Cases of 20 steps, each mostly the one after the last, in a year of interleaved rows."""
    rng, shape = np.random.default_rng(0), (n_events // 20, 20)
    steps = rng.choice([1, 2, 5], shape, p=[0.8, 0.1, 0.1]).cumsum(axis=1).ravel() % 20
    gaps = rng.integers(1, 7200, shape).cumsum(axis=1)
    seconds = (1_700_000_000 + rng.integers(0, 30_000_000, (shape[0], 1)) + gaps).ravel()
    order = rng.permutation(n_events)
    columns = {
        "case": pa.array([f"case-{i}" for i in range(shape[0])]).take(order // 20),
        "step": pa.array([f"activity {i}" for i in range(20)]).take(steps[order]),
        "time": pc.strftime(pa.array(seconds[order].astype("M8[s]")), spelling),
    }
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))
    return path


def measure(program: str, *arguments: str | Path) -> list[float]:
    printed = subprocess.check_output([sys.executable, "-c", program, *arguments], text=True)
    return list(map(float, printed.splitlines()[-1].split()))


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")
@pytest.mark.parametrize(("millions", "rounds"), [(1, 3), (10, 1)])
@pytest.mark.parametrize("name", SPELLINGS)
def test_csv(report: Report, tmp_path: Path, name: str, millions: int, rounds: int) -> None:
    path = event_log(tmp_path / "log.csv", millions * MILLION, SPELLINGS[name])
    hint = "" if name == "ISO 8601" else SPELLINGS[name]  # pandas is quickest so
    runs = np.array(
        [[measure(p, path, hint) for p in (PANDAS, READ, COMMAND)] for _ in range(rounds)]
    )
    path.unlink()
    _, alone, command = np.median(runs / runs[:, :1], axis=0)
    report[f"CSV of {millions} million events, {name} dates: as a multiple of pandas'"] = {
        "read": alone[0],
        "read's memory": alone[2],
        "command": command[1],
        "command's memory": command[2],
        "pandas, seconds": np.median(runs[:, 0, 0]),
    }


@pytest.mark.parametrize("by", ["", "case"])
def test_json_lines(race: Race, report: Report, tmp_path: Path, by: str) -> None:
    steps = np.random.default_rng(0).integers(0, 20, 500_000).tolist()
    records = ({"case": f"c{i // 20}", "step": f"s{s}", "time": i} for i, s in enumerate(steps))
    (path := tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, records)))
    report["Reading JSON Lines: time as a multiple of parsing"]["with --by" if by else "plain"] = (
        race(
            lambda: [json.loads(line) for line in path.read_text().splitlines()],
            lambda: grammar.read(path, field="step", by=by or None),
            rounds=3,
        )
    )
