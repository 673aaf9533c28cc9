"""Times our call and a peer's in turn, so that a noisy machine slows both alike."""

import os
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from pytest_benchmark.fixture import BenchmarkFixture
from racing import Race, Report, cpu_time
from workloads import TYPICAL

from grammar._core import threads

_RATIOS = pytest.StashKey[Report]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--sequitur-simple", type=Path, help="a binary of craignm/sequitur's")
    parser.addoption("--mr-repair", type=Path, help="the mrrep binary of tkida/MR-Repair")
    parser.addoption("--english", type=Path, help="an ASCII text of about 4 MB, to tokenize")


def pytest_configure(config: pytest.Config) -> None:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    os.environ["RAYON_NUM_THREADS"] = "1"
    config.stash[_RATIOS] = defaultdict(dict)


@pytest.fixture(autouse=True)
def one_thread() -> Iterator[None]:
    """As for the peers. `test_threads.py` measures what a second one adds."""
    with threads.limited_to(1):
        yield


@pytest.fixture
def report(request: pytest.FixtureRequest) -> Report:
    """The figures printed at the end, by measure and then by input."""
    return request.config.stash[_RATIOS]


@pytest.fixture
def race(benchmark: BenchmarkFixture) -> Race:
    def run(
        ours: Callable[[], object],
        peer: Callable[[], object],
        rounds: int = 7,
        clock: Callable[[], float] = cpu_time,
    ) -> float:
        times: dict[Callable[[], object], list[float]] = {ours: [], peer: []}

        def timed(call: Callable[[], object]) -> None:
            start = clock()
            call()
            times[call].append(clock() - start)

        ours()  # imports and first-use costs are not the measure
        benchmark.pedantic(timed, setup=lambda: timed(peer) or ((ours,), {}), rounds=rounds)
        return statistics.median(p / o for p, o in zip(times[peer], times[ours], strict=True))

    return run


def pytest_terminal_summary(
    terminalreporter: pytest.TerminalReporter, config: pytest.Config
) -> None:
    if config.stash[_RATIOS]:
        terminalreporter.section("ratios")
    for measure, figures in config.stash[_RATIOS].items():
        terminalreporter.line(measure)
        for name, figure in figures.items():
            terminalreporter.line(f"    {name:<18}{figure:10.2f}")
        if figures.keys() == TYPICAL.keys():
            mean = statistics.geometric_mean(figures.values())
            terminalreporter.line(f"    {'geometric mean':<18}{mean:10.2f}")
