"""Short seeded runs of the presets, so that the studies in docs/results.md stay true of the code.

A change that is meant to alter training pins them again: python tests/rl/test_pinned_runs.py
"""

import json
import tempfile
from pathlib import Path
from unittest import mock

import pytest

import agrl

PINS = Path(__file__).with_name("pins.jsonl")
# Rounds, updates and target copies all come within the short budget.
BRIEF = {"eval_episodes": 1, "eval_max_steps": 60, "log_every": 100, "warmup_steps": 50}
TURNS = [[1, 2, 2, 1, 2, 2], [2, 2, 1, 2, 2]] * 2
RUNS = {
    "atari-fast-sac": {"env": "Qbert", "steps": 400},
    "atari-fast-ddqn": {"env": "Qbert", "steps": 400, "agent": "ddqn", "macros": "repeat"},
    "minigrid-sparse-sac": {"env": "MiniGrid-Empty-5x5-v0", "steps": 600, "demos": TURNS},
    "vector-fast-sac": {"env": "CartPole-v1", "steps": 500},
    "vector-fast-ddqn": {"env": "Acrobot-v1", "steps": 500, "agent": "ddqn"},
    "vector-paper-sac": {"env": "CartPole-v1", "steps": 300, "preset": "paper"},
}


@mock.patch("agrl.agent.linear._HAS_BFLOAT16", False)  # the pins must hold on any processor
def events_of(name, out):
    events = []
    config = agrl.Config(**RUNS[name], seed=1, device="cpu", out=out, overrides=BRIEF)
    agrl.train(config, callback=events.append)
    return events


@pytest.mark.parametrize("name", RUNS)
def test_a_run_plays_and_learns_as_it_did(name, tmp_path):
    pins = [event for run, event in map(json.loads, PINS.read_text().splitlines()) if run == name]
    assert {"round", "learning", "evaluation"} <= {event["event"] for event in pins}
    for event, pinned in zip(events_of(name, tmp_path), pins, strict=True):
        for key, value in pinned.items():
            # Another processor rounds sums in its own way.
            expected = pytest.approx(value, rel=1e-3) if isinstance(value, float) else value
            assert event[key] == expected, (key, pinned)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rows = [[name, event] for name in RUNS for event in events_of(name, Path(scratch, name))]
    PINS.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
