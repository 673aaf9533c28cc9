"""How long the page takes to open in Chromium, at its limit of two million tokens."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pytest
from chromium import launch, settle
from racing import Report
from workloads import held_buttons, random_symbols

import grammar
from grammar.model import view_of
from grammar.render import html

N_TOKENS = html.MAX_TOKENS
ROUNDS = 3
WORKLOADS: dict[str, Callable[[], Any]] = {
    "one, random-18": lambda: [random_symbols(18, N_TOKENS)],
    "one, held": lambda: [held_buttons(N_TOKENS)],
    "one, all distinct": lambda: [np.arange(N_TOKENS)],
    "200,000 of 10": lambda: random_symbols(18, N_TOKENS).reshape(-1, 10),
    "2,000,000 of 1": lambda: random_symbols(18, N_TOKENS).reshape(-1, 1),
}
ADDRESSES = {"plain": "", "with a rule, filter and order": "#rule=R0&filter=1&order=-surprise"}


def browser_cpu_time() -> float:
    """Seconds used by every process that this one has started and that still runs."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def open_once(address: str) -> tuple[float, float]:
    """The wall and CPU seconds until the input is drawn, in a fresh browser."""
    with launch() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        time.sleep(1)  # the browser goes on starting up after it has answered
        wall, cpu = time.perf_counter(), browser_cpu_time()
        page.goto(address)
        settle(page)
        seconds = time.perf_counter() - wall, browser_cpu_time() - cpu
        assert page.locator(".token").count()
        assert page.locator("#limits").is_hidden()
    return seconds


@pytest.mark.parametrize("name", WORKLOADS)
def test_opening(name: str, tmp_path: Path, report: Report) -> None:
    g = grammar.induce_many(WORKLOADS[name]())
    names = [f"case {index}" for index in range(len(g.starts))]
    path, start = tmp_path / "page.html", time.process_time()
    path.write_text(html.page(view_of(g), names=names), "utf-8")
    report["Page: CPU seconds to write"][name] = time.process_time() - start
    report["Page: megabytes"][name] = path.stat().st_size / 1e6
    for kind, fragment in ADDRESSES.items():
        rounds = [open_once(path.as_uri() + fragment) for _ in range(ROUNDS)]
        for clock, seconds in zip(("wall", "CPU"), zip(*rounds, strict=True), strict=True):
            report[f"Page: {clock} seconds to open, {kind}"][name] = statistics.median(seconds)
