"""Results written by hand, and the smallest sweeps that train."""

import json
import time
from contextlib import suppress
from pathlib import Path

import psutil

from agrl.study.identity import RunId

STORED = Path(__file__).with_name("stored-37552a1")  # as that release wrote them

# On a two-disk Hanoi these reach a grammar round, and take a fraction of a second.
TINY = {"eval_episodes": 1, "eval_max_steps": 20, "hidden_units": 8, "env.disks": 2}


def result(**changes):
    return {
        "version": 1,
        "env": "Qbert",
        "agent": "sac",
        "preset": "fast",
        "macros": "grammar",
        "variant": "",
        "seed": 1,
        "steps": 100_000,
        "cpu_seconds": 612.25,
        "score": 1234.5,
        "scores": [1234.5],
        "max_frames": 108_000,
        "capped_episodes": 0,
        "n_macros": 2,
        "attempted_move_length": 4.0,
        "executed_move_length": 3.0,
        "moves": [
            {"actions": [0], "name": "NOOP", "chosen": 50, "abandoned": 0},
            {"actions": [1, 1], "name": "UP UP", "chosen": 10, "abandoned": 1},
            {"actions": [1, 2, 2], "name": "UP <b>|", "chosen": 40, "abandoned": 10},
        ],
    } | changes


def write_run(root, **changes):
    document = result(**changes)
    folder = root / RunId.of(document).folder
    folder.mkdir(parents=True)
    events = [
        {"event": "start", "step": 0, "version": 1},
        {"event": "episode", "step": 900, "score": 10.0},
        {"event": "evaluation", "step": document["steps"]}
        | {key: document[key] for key in ("score", "success_rate") if key in document},
    ]
    (folder / "config.json").write_text("{}")
    (folder / "metrics.jsonl").write_text("".join(f"{json.dumps(event)}\n" for event in events))
    (folder / "result.json").write_text(json.dumps(document))
    return folder


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def workers_under(pid):
    """The training processes among a process's descendants."""
    found = []
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            if "agrl.study.sweep.worker" in child.cmdline():
                found.append(child)
    return found


def wait_for(condition, process=None):
    """The condition's first true value. The limit only keeps a broken test from hanging."""
    for _ in range(10_000):
        if value := condition():
            return value
        assert process is None or process.poll() is None, "the process ended first"
        time.sleep(0.03)
    raise TimeoutError
