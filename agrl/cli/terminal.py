"""What the commands show: progress and messages on stderr, results on stdout."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table

_STEPS_PER_REDRAW = 50
_MACROS_SHOWN = 20


class _ConsoleHandler(logging.Handler):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console

    def emit(self, record: logging.LogRecord) -> None:
        self._console.out(record.getMessage(), highlight=False)


@contextmanager
def showing_progress() -> Iterator[Callable[[int, int], None]]:
    """Show the log, and under it a bar that follows the calls of the yielded function."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=console, refresh_per_second=2, transient=True)
    task = bar.add_task("Training", total=None)

    def advance(step: int, budget: int) -> None:
        if step == budget:
            bar.update(task, description="Evaluating", completed=step, total=budget)
        elif step % _STEPS_PER_REDRAW == 0:
            bar.update(task, completed=step, total=budget)

    log, handler = logging.getLogger("agrl"), _ConsoleHandler(console)
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        with bar:
            yield advance
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def show_scores(env: str, scores: dict[str, Any]) -> None:
    console = Console(highlight=False, markup=False)
    macros = [move for move in scores["moves"] if len(move["actions"]) > 1]
    macros.sort(key=lambda move: -move["chosen"])
    if macros:
        numbers = (Column(name, justify="right") for name in ("Length", "Chosen", "Abandoned"))
        table = Table("Macro", *numbers, box=box.SIMPLE_HEAD)
        for move in macros[:_MACROS_SHOWN]:
            counts = (len(move["actions"]), move["chosen"], move["abandoned"])
            table.add_row(move["name"], *(f"{count:,}" for count in counts))
        if len(macros) > _MACROS_SHOWN:
            table.add_row(f"and {len(macros) - _MACROS_SHOWN} more, in macros.json")
        console.print(table)
        console.out(
            f"Mean move length: {scores['attempted_move_length']:.1f} attempted, "
            f"{scores['executed_move_length']:.1f} executed"
        )
    count, score = len(scores["scores"]), scores["score"]
    line = f"Score on {env}: {score:,.{1 if abs(score) >= 10 or score % 1 == 0 else 3}f}"
    line += f", the mean of {count} episode{'s' * (count != 1)}"
    if scores["max_frames"] is not None:
        line += f" of at most {scores['max_frames']:,} frames"
    if "success_rate" in scores:
        line += f"; {scores['success_rate']:.0%} succeeded"
    console.out(line)
