"""A self-contained page. The grammar goes in as JSON, which the scripts show only as text."""

import base64
import hashlib
import html
import json
from collections.abc import Hashable, Sequence
from importlib.resources import files
from string import Template

from grammar.render.content import content
from grammar.render.quoting import printable
from grammar.sequences.view import GrammarView

MAX_TOKENS = 2_000_000
# A notebook stores every output in its own file.
MAX_TOKENS_IN_NOTEBOOK = 10_000
_ASSETS = files(__package__) / "assets"


def page(
    view: GrammarView,
    *,
    title: str = "Grammar",
    names: Sequence[str] = (),
    labels: Sequence[Hashable] | None = None,
    label_name: str = "Label",
    max_tokens: int = MAX_TOKENS,
) -> str:
    """`names` and `labels`, if given, have an entry for each sequence."""
    data = json.dumps(content(view, names, labels, label_name, max_tokens), separators=(",", ":"))
    script = _script()
    return Template(_read("page.html")).substitute(
        title=html.escape(printable(title)),
        style=_read("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        content=data.replace("<", "\\u003c"),  # nothing may end the script element
    )


def notebook_view(view: GrammarView) -> str:
    """The page in a frame, so that neither its styles nor its script touch the notebook."""
    source = html.escape(page(view, max_tokens=MAX_TOKENS_IN_NOTEBOOK))
    return (
        '<iframe title="Grammar" sandbox="allow-scripts" '
        f'style="width: 100%; height: 640px; border: 0" srcdoc="{source}"></iframe>'
    )


def _script() -> str:
    """All scripts as one module. Each only declares things, so their order does not matter."""
    names = sorted(asset.name for asset in _ASSETS.iterdir() if asset.name.endswith(".js"))
    return "\n".join([*map(_read, names), "new Page().start();\n"])


def _read(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")
