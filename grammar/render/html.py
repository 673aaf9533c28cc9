"""A self-contained page. The grammar goes in as JSON, which page.js shows only as text."""

import html
import json
from collections.abc import Iterator, Sequence
from importlib.resources import files
from string import Template
from typing import Any

from grammar._core.bodies import Bodies
from grammar.alphabet import Spelling
from grammar.render.quoting import clipped, counted, printable, quote
from grammar.render.text import Printer, is_text
from grammar.view import GrammarView

MAX_TOKENS = 100_000
# A notebook stores every output in its own file.
MAX_TOKENS_IN_NOTEBOOK = 10_000
_BEST_RULES = 1_000
_PREVIEW_WIDTH = 120
_LABEL_WIDTH = 32


def page(view: GrammarView, names: Sequence[str] = (), max_tokens: int = MAX_TOKENS) -> str:
    assets = files(__package__)
    content = json.dumps(_content(view, names, max_tokens), separators=(",", ":"))
    return Template((assets / "page.html").read_text("utf-8")).substitute(
        style=(assets / "page.css").read_text("utf-8"),
        script="\n".join(
            (assets / name).read_text("utf-8") for name in ("input.js", "rules.js", "page.js")
        ),
        content=content.replace("<", "\\u003c"),  # nothing may end the script element
    )


def notebook_view(view: GrammarView) -> str:
    """The page in a frame, so that neither its styles nor its script touch the notebook."""
    source = html.escape(page(view, max_tokens=MAX_TOKENS_IN_NOTEBOOK))
    return (
        '<iframe title="Grammar" sandbox="allow-scripts" '
        f'style="width: 100%; height: 640px; border: 0" srcdoc="{source}"></iframe>'
    )


def _content(view: GrammarView, names: Sequence[str], max_tokens: int) -> dict[str, Any]:
    bodies = view.bodies
    walks = list(_walks(bodies, max_tokens))
    drawn = {symbol for walk in walks for symbol in walk}
    terminals = sorted(symbol for symbol in drawn if symbol < bodies.n_terminals)
    rules = {symbol - bodies.n_terminals for symbol in drawn if symbol >= bodies.n_terminals}
    rules |= set(view.by_bits_saved[:_BEST_RULES].tolist())
    # Tokens count up from 0 and rules down from -1.
    renamed = {code: index for index, code in enumerate(terminals)}
    renamed |= {bodies.n_terminals + rule: ~rule for rule in rules}
    lengths = view.sequence_lengths
    n_tokens = int(lengths.sum())
    n_drawn = sum(symbol < bodies.n_terminals for walk in walks for symbol in walk)
    shares = [
        (n_drawn, n_tokens, "the first {:,} of {:,} tokens"),
        (len(walks), bodies.n_starts, "the first {:,} of {:,} sequences"),
        (len(rules), bodies.n_rules, "{:,} of {:,} rules (those drawn, and the best of all)"),
    ]
    return {
        "summary": [
            counted(bodies.n_starts, "sequence"),
            counted(n_tokens, "token"),
            counted(bodies.n_rules, "rule"),
            f"{view.bits:,.0f} bits, against {view.flat_bits:,.0f} with no rules",
        ],
        "limits": [text.format(part, whole) for part, whole, text in shares if part < whole],
        "hasManySequences": bodies.n_starts > 1,
        "isText": is_text(view.spelling.kind),
        "tokens": _labels(view.spelling, terminals),
        "rules": list(_rules(view, sorted(rules))),
        "sequences": [
            {
                "name": printable(names[index]) if names else f"Sequence {index}",
                "length": int(lengths[index]),
                "bits": round(float(view.sequence_bits[index]), 1),
                "walk": [renamed[symbol] for symbol in walk],
            }
            for index, walk in enumerate(walks)
        ],
    }


def _walks(bodies: Bodies, max_tokens: int) -> Iterator[list[int]]:
    """Each sequence's derivation, a rule coming before its parts, until the tokens run out."""
    n_left = max_tokens
    for start in range(bodies.n_rules, bodies.n_rules + min(bodies.n_starts, max_tokens)):
        walk = []
        unfinished = [iter(bodies.body(start).data)]
        while unfinished and n_left:
            symbol = next(unfinished[-1], None)
            if symbol is None:
                unfinished.pop()
                continue
            walk.append(symbol)
            if symbol < bodies.n_terminals:
                n_left -= 1
            else:
                unfinished.append(iter(bodies.body(symbol - bodies.n_terminals).data))
        if walk or not len(bodies.body(start)):
            yield walk
        else:
            return


def _rules(view: GrammarView, ids: list[int]) -> Iterator[dict[str, Any]]:
    printer = Printer(view, _PREVIEW_WIDTH)
    for rule, preview in printer.previews(ids).items():
        yield {
            "id": rule,
            "body": printer.short_body(rule),
            "pattern": preview,
            "length": int(view.lengths[rule]),
            "count": int(view.rule_counts[rule]),
            "support": int(view.support[rule]),
            "saved": round(float(view.bits_saved[rule]), 3),
        }


def _labels(spelling: Spelling, codes: list[int]) -> list[str]:
    """Tokens have a row to themselves, so they need quotes only to tell their types apart."""
    tokens: list[Any] = [spelling.tokens[code] for code in codes]
    if is_text(spelling.kind) and spelling.kind == "bytes":
        labels = (printable(chr(byte)) if byte < 128 else f"\\x{byte:x}" for byte in tokens)
    elif all(isinstance(token, str) for token in tokens):
        labels = (printable(token) or "''" for token in tokens)
    else:
        labels = (quote(token) for token in tokens)
    return [clipped(label, _LABEL_WIDTH) for label in labels]
