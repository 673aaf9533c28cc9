"""What a sweep asks of its machine, or of a Ray cluster."""

from pathlib import Path

import pytest

import agrl
from agrl import machine
from agrl.errors import RunError
from agrl.runs.planning import resolve
from agrl.study.sweep.grid import expand
from agrl.study.sweep.schedule import workers_that_fit


@pytest.fixture
def container(tmp_path, monkeypatch):
    """Writes the files of a control group, on a host with 64 cores."""
    monkeypatch.setattr(machine, "_CGROUP", tmp_path)
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)

    def limit(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return limit


@pytest.mark.parametrize("name", ["memory.max", "memory/memory.limit_in_bytes"])
def test_workers_are_as_many_as_fit_in_a_containers_memory(name, container, caplog):
    jobs = expand({"env": ["Qbert"], "seed": list(range(8))}, [{}], {}, Path("out"))
    in_use = machine.psutil.Process().memory_info().rss
    container({name: in_use + 2_700_000_000})  # a run takes about 1.1 GB
    assert workers_that_fit(jobs, wanted=1) == 1
    assert not caplog.text
    assert workers_that_fit(jobs, wanted=None) == workers_that_fit(jobs, wanted=4) == 2
    assert "Running 2 at a time, as 4 would not fit" in caplog.text
    container({name: in_use + 500_000_000})
    with pytest.raises(RunError, match="replay_size"):
        workers_that_fit(jobs, wanted=1)


@pytest.mark.parametrize(
    ("device", "nodes", "gpus"),
    [
        ("cpu", [{"CPU": 2, "GPU": 1}], 0),
        ("auto", [{"CPU": 2}], 0),
        ("auto", [{"CPU": 2}, {"CPU": 2, "GPU": 1}], 1),
        ("cuda:1", [{"CPU": 2, "GPU": 4}], 1),
        ("cuda", [{"CPU": 2}], None),
        ("cpu", [{"CPU": 1}, {"CPU": 1}], None),
    ],
)
def test_ray_is_asked_for_what_a_run_needs_and_a_node_has(device, nodes, gpus):
    cluster = pytest.importorskip("agrl.study.sweep.cluster", exc_type=ImportError)
    plan = resolve(agrl.Config("hanoi", device=device, overrides={"threads": 2}))
    if gpus is None:
        with pytest.raises(RunError, match="no node"):
            cluster.resources_for(plan, nodes)
    else:
        assert cluster.resources_for(plan, nodes) == {"num_cpus": 2, "num_gpus": gpus}
        assert cluster.device_on_node(device) == device.partition(":")[0]
