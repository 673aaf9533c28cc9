"""What the commands show: progress and messages on stderr, results on stdout."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table

from agrl.errors import printable

_STEPS_PER_REDRAW = 50
_MACROS_SHOWN = 20


class _ConsoleHandler(logging.Handler):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console

    def emit(self, record: logging.LogRecord) -> None:
        self._console.out(record.getMessage(), highlight=False)


@contextmanager
def showing_progress() -> Iterator[Callable[[str, int, int], None]]:
    """Show the log, and under it a bar that follows the calls of the yielded function."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=console, refresh_per_second=2, transient=True)
    task = bar.add_task("Starting", total=None)

    def advance(activity: str, done: int, total: int) -> None:
        if activity != "Training" or done % _STEPS_PER_REDRAW == 0:
            bar.update(task, description=activity, completed=done, total=total)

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
    from agrl.runs.metrics import describe_score

    console = Console(highlight=False, markup=False)
    macros = [move for move in scores["moves"] if len(move["actions"]) > 1]
    macros.sort(key=lambda move: -move["chosen"])
    if macros and not any(move["chosen"] for move in macros):
        console.out(
            f"The agent played none of its {len(macros)} macros, which are in macros.json. "
            "Where choose_macros is false, they serve only to explore."
        )
    elif macros:
        numbers = (Column(name, justify="right") for name in ("Length", "Chosen", "Abandoned"))
        table = Table("Macro", *numbers, box=box.SIMPLE_HEAD)
        for move in macros[:_MACROS_SHOWN]:
            counts = (len(move["actions"]), move["chosen"], move["abandoned"])
            table.add_row(printable(move["name"]), *(f"{count:,}" for count in counts))
        if len(macros) > _MACROS_SHOWN:
            table.add_row(f"and {len(macros) - _MACROS_SHOWN} more, in macros.json")
        console.print(table)
        console.out(
            f"Mean move length: {scores['attempted_move_length']:.1f} attempted, "
            f"{scores['executed_move_length']:.1f} executed"
        )
    line = f"Score on {env}: {describe_score(scores)}"
    if "success_rate" in scores:
        line += f"; {scores['success_rate']:.0%} succeeded"
    console.out(printable(line))
    if terms := _protocol(scores):
        console.out(f"Protocol: {'; '.join(terms)}")


def _protocol(scores: dict[str, Any]) -> list[str]:
    protocol, terms = scores.get("protocol", {}), []
    if "epsilon" in protocol:
        terms.append(f"epsilon {protocol['epsilon']:g}" if protocol["epsilon"] else "greedy")
    if "sticky_actions" in protocol:
        sticky, no_ops = protocol["sticky_actions"], protocol["noop_max"]
        terms.append(f"sticky actions {sticky:g}" if sticky else "no sticky actions")
        terms.append(f"up to {no_ops} no-ops" if no_ops else "no no-ops")
    if scores["max_frames"] is not None:
        terms.append(f"at most {scores['max_frames']:,} frames")
    if cut := scores.get("capped_episodes"):
        terms.append(f"{cut} of {len(scores['scores'])} episodes cut off")
    return terms
