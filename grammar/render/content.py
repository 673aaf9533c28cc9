"""What the page knows: the bodies, which its scripts expand, and columns of figures."""

import base64
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grammar._core import search
from grammar._core.bodies import Bodies
from grammar.render.matches import count_matches
from grammar.render.portion import Portion, portion
from grammar.render.quoting import counted, printable, quote
from grammar.render.table import comparison
from grammar.render.text import is_text
from grammar.routines.routine import Found
from grammar.sequences.alphabet import Spelling
from grammar.sequences.view import GrammarView

# Routines, matches, evidence and surprise spell out the input, and a small file can describe
# gigabytes. These bound that work, as multiples of the tokens that the page may draw.
_MAX_INPUT_SEARCHED = 100
_MAX_RULES_SEARCHED = 10
_N_VARIANTS = 5


def content(
    view: GrammarView,
    names: Sequence[str],
    labels: Sequence[Hashable] | None,
    label_name: str,
    max_tokens: int,
) -> dict[str, Any]:
    is_searched = bool(
        view.sequence_lengths.sum() <= _MAX_INPUT_SEARCHED * max_tokens
        and view.rule_lengths.sum() <= _MAX_RULES_SEARCHED * max_tokens
    )
    routines = [(r, *r.variants(_N_VARIANTS)) for r in view.routines()] if is_searched else []
    needed = (codes for routine, ways, _ in routines for codes in (routine.steps, ways.symbols))
    part = portion(view, max_tokens, needed)
    n_shown = part.bodies.n_starts
    compared = None
    if labels and is_searched:
        compared = {"title": printable(label_name), **_labels(view, labels, part, max_tokens)}
    notes = _omissions(view, part)
    if not is_searched:
        notes.append(
            "The input is too large to search here for routines, matches, evidence or surprise."
        )
    if compared and not compared["support"]:
        notes.append("There are too many labels to give each one's count; --table has them.")
    return {
        "summary": _summary(view),
        "notes": notes,
        "tokens": _tokens(view.spelling, part.codes.tolist()),
        "symbols": _packed(part.bodies.symbols),
        "offsets": _packed(part.bodies.offsets),
        "nDrawn": part.n_tokens,
        "nSequences": view.bodies.n_starts,
        "routines": [_routine(view, part, *each) for each in routines],
        "rules": {
            title: _packed(column[part.ids])
            for title, column in _rule_columns(view, is_searched).items()
        },
        "sequences": {
            title: _packed(column[:n_shown])
            for title, column in _sequence_columns(view, is_searched).items()
        },
        "names": _lines(map(printable, names[:n_shown])),
        "labels": compared,
    }


def _summary(view: GrammarView) -> list[str]:
    return [
        counted(view.bodies.n_starts, "sequence"),
        counted(int(view.sequence_lengths.sum()), "token"),
        counted(view.bodies.n_rules, "rule"),
        f"{view.bits:,.0f} bits, against {view.flat_bits:,.0f} with no rules",
    ]


def _omissions(view: GrammarView, part: Portion) -> list[str]:
    shares = [
        (part.n_tokens, view.sequence_lengths.sum(), "the first {:,} of {:,} tokens"),
        (part.bodies.n_starts, view.bodies.n_starts, "the first {:,} of {:,} sequences"),
        (
            part.bodies.n_rules,
            view.bodies.n_rules,
            "{:,} of {:,} rules (those drawn, and the best)",
        ),
    ]
    held = [text.format(some, whole) for some, whole, text in shares if some < whole]
    if not held:
        return []
    return [f"This page holds only {' and '.join(held)}. Its figures count all of the input."]


def _routine(
    view: GrammarView, part: Portion, routine: Found, variants: Bodies, counts: list[int]
) -> dict[str, Any]:
    """Its figures count the whole input, and its places are those that are drawn."""
    firsts = np.cumsum(view.sequence_lengths) - view.sequence_lengths
    sequences, _, stops = routine.spans.T
    is_drawn = (sequences < part.bodies.n_starts) & (firsts[sequences] + stops <= part.n_tokens)
    slips, variant_slips = routine.slips(routine.ways), routine.slips(variants)

    def columns(rows: NDArray[Any], *titles: str) -> dict[str, Any]:
        return {title: _packed(column) for title, column in zip(titles, rows.T, strict=True)}

    return {
        "steps": np.searchsorted(part.codes, routine.steps).tolist(),
        "count": len(routine.spans),
        "nExact": len(routine.spans) - len(np.unique(slips[:, 0])),
        "support": routine.support,
        "saved": routine.bits_saved,
        "spans": columns(routine.spans[is_drawn], "sequence", "start", "stop"),
        "slips": columns(slips[is_drawn[slips[:, 0]]], "row", "kind", "step", "index"),
        "variants": [
            {
                "count": count,
                "codes": np.searchsorted(part.codes, variants.body(way)).tolist(),
                "slips": variant_slips[variant_slips[:, 0] == way, 1:].tolist(),
            }
            for way, count in enumerate(counts)
        ],
    }


def _rule_columns(view: GrammarView, is_searched: bool) -> dict[str, NDArray[Any]]:
    columns: dict[str, NDArray[Any]] = {
        "id": np.arange(view.bodies.n_rules),
        "rank": np.argsort(view.by_bits_saved),
        "length": view.rule_lengths,
        "uses": view.rule_counts,
        "saved": view.bits_saved,
    }
    if is_searched:
        columns["matches"] = count_matches(view)
        columns["evidence"] = view.evidence
        columns["twin"] = search.first_equals(view.parser.automaton)
    if is_searched and view.bodies.n_starts > 1:
        columns["support"] = view.support
    return columns


def _sequence_columns(view: GrammarView, is_searched: bool) -> dict[str, NDArray[Any]]:
    columns: dict[str, NDArray[Any]] = {"length": view.sequence_lengths}
    if is_searched and view.bodies.n_starts > 1:  # a sequence is judged by the others
        scores = view.scorer.score_held_out()
        columns["bits"] = scores.bits.astype(np.float32)
        columns["surprise"] = scores.surprise.astype(np.float32)
        columns["position"] = scores.position
    return columns


def _labels(
    view: GrammarView, labels: Sequence[Hashable], part: Portion, max_counts: int
) -> dict[str, Any]:
    compared = comparison(view, labels)
    supports, p = list(compared.support), compared.p
    if len(supports) * len(part.ids) > max_counts:
        supports = []
    sizes = Counter(labels)
    numbers = {label: number for number, label in enumerate(sizes)}
    return {
        "names": [printable(str(label)) for label in sizes],
        "sizes": list(sizes.values()),
        "ofSequence": _packed(np.array([numbers[each] for each in labels[: part.bodies.n_starts]])),
        "support": [_packed(support[part.ids]) for support in supports],
        "p": _packed(p[part.ids]),
    }


def _tokens(spelling: Spelling, codes: list[int]) -> dict[str, Any]:
    """Each token is drawn apart from the next, so quotes serve only to tell types apart."""
    tokens: list[Any] = [spelling.tokens[code] for code in codes]
    if not is_text(spelling.kind):
        are_strings = all(isinstance(token, str) for token in tokens)
        texts = [(printable(token) or "''") if are_strings else quote(token) for token in tokens]
        return {"kind": "list", "texts": _lines(texts)}
    if spelling.kind == "bytes":
        texts = [printable(chr(byte)) if byte < 128 else f"\\x{byte:x}" for byte in tokens]
        return {"kind": "bytes", "texts": _lines(texts), "characters": list(map(chr, tokens))}
    return {"kind": "str", "texts": _lines(map(printable, tokens)), "characters": tokens}


def _lines(texts: Iterable[str]) -> str:
    """Printable texts as one string, which a browser splits faster than it parses a list."""
    return "".join(f"{text}\n" for text in texts)


def _packed(array: NDArray[Any]) -> dict[str, str]:
    """An array as a browser reads it quickest. Integers, never negative, take the fewest bytes."""
    dtype = array.dtype if array.dtype.kind == "f" else np.min_scalar_type(array.max(initial=0))
    data = array.astype(dtype.newbyteorder("<")).tobytes()
    return {"dtype": dtype.name, "base64": base64.b64encode(data).decode()}
