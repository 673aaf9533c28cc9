"""Short seeded runs, as the first release played them. Its config.json starts each one again."""

import json
import shutil
from pathlib import Path

import pytest

from agrl.cli import main

PINNED = Path(__file__).with_name("version-1") / "pinned"


def events_in(folder):
    return list(map(json.loads, (folder / "metrics.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("name", sorted(path.name for path in PINNED.iterdir()))
def test_a_run_plays_and_learns_as_it_did(name, tmp_path):
    shutil.copy(PINNED / name / "config.json", tmp_path)
    env = json.loads((tmp_path / "config.json").read_text())["env"]
    assert main(["resume", str(tmp_path), "--env", env]) == 0
    for event, pinned in zip(events_in(tmp_path), events_in(PINNED / name), strict=True):
        for key, value in pinned.items():
            # Another processor rounds sums in its own way.
            expected = pytest.approx(value, rel=1e-3) if isinstance(value, float) else value
            assert event[key] == expected, (key, pinned)
