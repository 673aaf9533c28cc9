"""What goes to standard error: messages, and progress if someone is watching."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from grammar.render.quoting import printable


def say(message: str) -> None:
    print(f"grammar: {printable(message)}", file=sys.stderr)


@contextmanager
def working(description: str) -> Iterator[None]:
    """Show a spinner and a clock, which vanish when the work is done."""
    if not sys.stderr.isatty():
        yield
        return
    columns = SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        progress.add_task(description, total=None)
        yield
