"""Lays out lines and tables for a terminal or a pipe. No text is ever read as markup."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rich import box
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

_WIDTH_IN_A_PIPE = 100


class Cells(NamedTuple):
    """A column of a table."""

    title: str
    texts: list[str]


def rendered(parts: Iterable[RenderableType]) -> str:
    is_terminal = sys.stdout.isatty()
    width = shutil.get_terminal_size().columns if is_terminal else _WIDTH_IN_A_PIPE
    console = Console(
        width=width, force_terminal=is_terminal, markup=False, emoji=False, highlight=False
    )
    with console.capture() as captured:
        for part in parts:
            console.print(part)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def section(title: str, columns: list[Cells]) -> Iterator[RenderableType]:
    """A table of names, then numbers, then a last column of text. With no rows it is left out."""
    name, *numbers, text = columns
    if not name.texts:
        return
    table = Table(
        Column(name.title, style="cyan", overflow="fold"),
        *(Column(number.title, justify="right", no_wrap=True) for number in numbers),
        Column(text.title, overflow="fold"),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, 1, 0, 0),
        header_style="",
    )
    for row in zip(*(column.texts for column in columns), strict=True):
        table.add_row(*row)
    yield Text(f"\n{title}", style="bold")
    yield table
