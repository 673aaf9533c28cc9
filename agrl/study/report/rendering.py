"""The templates give Markdown, and the page is made from that, so both say the same."""

import base64
import re
from collections.abc import Mapping
from itertools import count
from typing import Any

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup

from agrl.study.text import in_a_line, number, with_interval

_LOADER = jinja2.PackageLoader("agrl.study.report")
_SYNTAX = re.compile(
    r"""
    [\\`*|<>\[\]&~$\#]
    | (?<![^\W_])_ | _(?![^\W_])    # an underscore, unless it is within a word
    | ^[-+=](?!\d)                  # a bullet, or the line under a heading
    """,
    re.VERBOSE,
)
_SUBSECTION = re.compile(r"<h3>(.*?)</h3>(.*?)(?=<h[23]|\Z)", re.DOTALL)
_ROWS_SHOWN, _ROWS_IN_A_PICTURE = 24, 8
_LIST_NUMBER = re.compile(r"^(\d+)([.)] )")


def to_markdown(context: Mapping[str, Any]) -> tuple[str, dict[str, bytes]]:
    """The report, and the pictures that it shows by their file names."""
    environment = jinja2.Environment(
        loader=_LOADER,
        autoescape=True,  # marks what macros give, so that it is not escaped again
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.do"],
    )
    environment.filters |= {"number": number, "with_interval": with_interval}
    pictures: dict[str, bytes] = {}
    template = environment.get_template("report.jinja")
    text = template.render(context, pictures=pictures, explained=set())
    links = "".join(f"- [{title}](#{anchor})\n" for anchor, title in _sections(text).items())
    text = text.replace("\n<contents>\n", f"\nContents:\n\n{links}")
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n", pictures


def to_html(markdown: str, pictures: Mapping[str, bytes]) -> str:
    """One page that needs no other file."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens = parser.parse(markdown)
    anchors = iter(_sections(markdown))
    for token in tokens:
        if (token.type, token.tag) == ("heading_open", "h2"):
            token.attrs["id"] = next(anchors)
        for image in (child for child in token.children or () if child.type == "image"):
            data = base64.b64encode(pictures[str(image.attrs["src"])]).decode()
            image.attrs["src"] = f"data:image/png;base64,{data}"
    body = _SUBSECTION.sub(_folded, parser.renderer.render(tokens, parser.options, {}))
    return jinja2.Environment(loader=_LOADER).get_template("page.html").render(body=body)


def _sections(markdown: str) -> dict[str, str]:
    """The title of each, by the anchor that GitHub gives it."""
    sections: dict[str, str] = {}
    for title in re.findall(r"^## (.*)", markdown, re.MULTILINE):
        stem = re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
        anchors = (f"{stem}-{index}" if index else stem for index in count())
        sections[next(anchor for anchor in anchors if anchor not in sections)] = title
    return sections


def _folded(subsection: re.Match[str]) -> str:
    """A long one starts closed, so that the page can be read through."""
    title, content = subsection.groups()
    is_short = content.count("<tr>") + _ROWS_IN_A_PICTURE * content.count("<img") <= _ROWS_SHOWN
    return f"<details{' open' * is_short}><summary><h3>{title}</h3></summary>{content}</details>\n"


def _as_text(value: object) -> Markup:
    """Whatever a template prints, written so that Markdown shows it as it is."""
    if isinstance(value, Markup):
        return value
    text = _SYNTAX.sub(r"\\\g<0>", in_a_line(re.sub(r"\s+", " ", str(value))))
    return Markup(_LIST_NUMBER.sub(r"\1\\\2", text))
