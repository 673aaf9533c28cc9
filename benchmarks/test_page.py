"""How long the page takes to open in Chromium, at its limit of two million tokens."""

import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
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


@pytest.fixture(scope="module")
def browser() -> Iterator[Any]:
    with launch() as launched:
        yield launched


def seconds_to_open(browser: Any, address: str) -> float:
    """The time on the clock until the input is drawn, in a new window with nothing cached."""
    with browser.new_page(viewport={"width": 1280, "height": 800}) as page:
        settle(page)
        start = time.perf_counter()
        page.goto(address)
        settle(page)
        seconds = time.perf_counter() - start
        assert page.locator(".token").count()
        assert page.locator("#limits").is_hidden()
    return seconds


@pytest.mark.parametrize("name", WORKLOADS)
def test_opening(name: str, browser: Any, tmp_path: Path, report: Report) -> None:
    g = grammar.induce_many(WORKLOADS[name]())
    names = [f"case {index}" for index in range(len(g.starts))]
    path, start = tmp_path / "page.html", time.process_time()
    path.write_text(html.page(view_of(g), names=names), "utf-8")
    report["Page: CPU seconds to write"][name] = time.process_time() - start
    report["Page: megabytes"][name] = path.stat().st_size / 1e6
    for kind, fragment in ADDRESSES.items():
        rounds = [seconds_to_open(browser, path.as_uri() + fragment) for _ in range(ROUNDS)]
        report[f"Page: seconds to open, {kind}"][name] = statistics.median(rounds)
