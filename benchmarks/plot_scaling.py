"""Draws time against input size: python benchmarks/plot_scaling.py docs/images/scaling.png"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import sksequitur
from matplotlib.figure import Figure

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from workloads import Symbols, held_buttons

import grammar
from grammar._core import threads

# Each inducer, and the power of ten at which it stops.
INDUCERS: dict[str, tuple[Callable[[Symbols], object], int]] = {
    "scikit-sequitur": (lambda array: sksequitur.parse(array.tolist()), 6),
    "induce, mdl=True": (partial(grammar.induce, mdl=True), 7),
    'induce, method="repair"': (partial(grammar.induce, method="repair"), 8),
    "induce": (grammar.induce, 8),
}


def least_seconds(call: Callable[[], object]) -> float:
    """The least CPU time of as many calls as fit in two seconds, and at least one."""
    times: list[float] = []
    while sum(times) < 2:
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def main(path: str) -> None:
    figure = Figure(figsize=(7, 4.2), dpi=130, layout="constrained")
    axes = figure.subplots()
    for name, (induce, highest) in INDUCERS.items():
        sizes = [10**power for power in range(2, highest + 1)]
        seconds = [least_seconds(partial(induce, held_buttons(size))) for size in sizes]
        axes.loglog(sizes, seconds, marker="o", markersize=4, label=name)
        per_symbol = [f"{1e9 * t / size:,.0f}" for t, size in zip(seconds, sizes, strict=True)]
        print(f"{name}: ns a symbol at 10**2 and up:", *per_symbol, flush=True)
    axes.set(xlabel="Symbols (held buttons)", ylabel="CPU seconds for the whole call")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


if __name__ == "__main__":
    with threads.limited_to(1):
        main(sys.argv[1])
