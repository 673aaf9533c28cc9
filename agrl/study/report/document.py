"""A report's parts, and how they are written as HTML and as Markdown."""

import base64
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from importlib import resources

TITLE = "Action grammar results"


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # the rest hold numbers, and are aligned to the right


@dataclass(frozen=True)
class Picture:
    file_name: str
    description: str
    png: bytes


Block = Heading | Table | Picture | str


def to_html(blocks: Iterable[Block]) -> str:
    style = resources.files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    lines = (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{TITLE}</title>\n<style>\n{style}</style>\n<h1>{TITLE}</h1>",
        *map(_html, blocks),
        "</html>\n",
    )
    return "\n".join(lines)


def to_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join((f"# {TITLE}", *map(_markdown, blocks))) + "\n"


def _html(block: Block) -> str:
    match block:
        case Heading(text):
            return f"<h2>{escape(text)}</h2>"
        case Picture(_, description, png):
            data = base64.b64encode(png).decode()
            # Figures are drawn at twice the size at which they are shown.
            width = int.from_bytes(png[16:20]) // 2
            return (
                f'<img alt="{escape(description)}" width="{width}" '
                f'src="data:image/png;base64,{data}">'
            )
        case Table(header, rows, text_columns):
            lines = [_html_row("th", header, text_columns)]
            lines += [_html_row("td", row, text_columns) for row in rows]
            return '<div class="scroll"><table>\n{}\n</table></div>'.format("\n".join(lines))
        case _:
            return f"<p>{escape(block)}</p>"


def _html_row(tag: str, cells: Sequence[str], text_columns: int) -> str:
    openings = [tag] * text_columns + [f'{tag} class="number"'] * (len(cells) - text_columns)
    pairs = zip(openings, cells, strict=True)
    return f"<tr>{''.join(f'<{start}>{escape(cell)}</{tag}>' for start, cell in pairs)}</tr>"


def _markdown(block: Block) -> str:
    match block:
        case Heading(text):
            return f"## {_plain(text)}"
        case Picture(file_name, description, _):
            return f"![{_plain(description)}]({file_name})"
        case Table(header, rows, text_columns):
            rule = ["---"] * text_columns + ["---:"] * (len(header) - text_columns)
            lines = (header, rule, *rows)
            return "\n".join(f"| {' | '.join(map(_plain, line))} |" for line in lines)
        case _:
            return _plain(block)


def _plain(text: str) -> str:
    """Text that Markdown shows as it is. An underscore within a word needs no escape."""
    return re.sub(r"[\\`*|<\[&]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
