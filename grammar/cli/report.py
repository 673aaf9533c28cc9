"""What `induce`, `show` and `score` say to people."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from rich.console import RenderableType

from grammar._core.bodies import Int64s
from grammar.cli.display import Cells, rendered, section
from grammar.cli.mined import Mined
from grammar.cli.writers import listed
from grammar.measuring.calibration import ALARM
from grammar.measuring.evidence import SIGNIFICANCE
from grammar.measuring.scoring import Scores
from grammar.render.quoting import clipped, counted, printable
from grammar.render.table import comparison
from grammar.render.text import Printer, is_text, quoted_tokens
from grammar.sequences.alphabet import Kind
from grammar.sequences.view import GrammarView

_ROUTINES_SHOWN = 5
_EVIDENCE_SHOWN = 3
_RULES_SHOWN = 5
_DIFFERENCES_SHOWN = 10
_SEQUENCES_SHOWN = 5
_SCORES_SHOWN = 20
_LABELS_SHOWN = 4
_CONTEXT_SHOWN = 3  # tokens before the one where a sequence goes wrong
_CONTEXT_SHOWN_IN_TEXT = 20
_PATTERN_WIDTH = 120
_ROUTINE_WIDTH = 300
_NAME_WIDTH = 200
_LABEL_WIDTH = 12
# Routines, evidence and scores spell out the input, and a small file can describe gigabytes.
_MAX_TOKENS_TESTED = 200_000_000
_MAX_RULE_TOKENS_TESTED = 20_000_000

# The tokens of a sequence, from a start up to a stop.
_Excerpt = Callable[[int, int, int], list[Any]]


def summary(mined: Mined, labels: Sequence[Hashable] | None = None) -> str:
    return rendered(_summary_parts(mined, labels))


def scores(mined: Mined, names: list[str], sequences: Sequence[Any], scored: Scores) -> str:
    def excerpt(sequence: int, start: int, stop: int) -> list[Any]:
        return listed(sequences[sequence][start:stop])

    lengths = np.array([len(sequence) for sequence in sequences])
    headline = (
        f"{counted(int(lengths.sum()), 'token')} in {counted(len(names), 'sequence')}: "
        f"{scored.bits.sum():,.0f} bits, {scored.bits.sum() / max(lengths.sum(), 1):,.2f} a token"
    )
    ranking = np.argsort(-scored.surprise, kind="stable")[:_SCORES_SHOWN]
    columns = _faults(ranking, names, lengths, scored, excerpt, mined.view.spelling.kind)
    parts = [headline, *section("Most unusual", columns)]
    if n_left := len(names) - len(ranking):
        parts.append(f"... and {n_left:,} more; --json has them all.")
    return rendered(parts)


def _summary_parts(mined: Mined, labels: Sequence[Hashable] | None) -> Iterator[RenderableType]:
    view = mined.view
    n_tokens = int(view.sequence_lengths.sum())
    yield (
        f"{counted(n_tokens, 'token')} ({view.bodies.n_terminals:,} distinct) "
        f"in {counted(len(mined.names), 'sequence')}"
    )
    yield (
        f"{counted(view.bodies.n_rules, 'rule')}, size {mined.grammar.size:,}: "
        f"{view.bits:,.0f} bits, against {view.flat_bits:,.0f} with no rules"
    )
    if view.bits > view.flat_bits:
        yield "The rules cost more than they save; induce --mdl keeps only those that pay."
    is_tested = _is_searched(view)
    if is_tested:
        yield from _routines(view)
        yield from _beyond_pairs(view)
    else:
        yield "This is too large to search here; the library has routines, evidence and score."
    best = view.by_bits_saved[:_RULES_SHOWN]
    saved = _numbers("Bits saved", view.bits_saved[best], ",.1f")
    yield from section("Top rules", _rules(view, best, [*_frequencies(view, best), saved]))
    if labels:
        yield from _differences(view, labels)
    if is_tested and len(mined.names) > 1:
        yield from _most_unusual(mined)


def _is_searched(view: GrammarView) -> bool:
    return bool(
        view.sequence_lengths.sum() <= _MAX_TOKENS_TESTED
        and view.rule_lengths.sum() <= _MAX_RULE_TOKENS_TESTED
    )


def _routines(view: GrammarView) -> Iterator[RenderableType]:
    shown, spelling = view.routines()[:_ROUTINES_SHOWN], view.spelling
    if not shown:
        yield "No routine of three steps or more recurs beyond chance."
    columns = {"Count": [len(routine.spans) for routine in shown]}
    if view.bodies.n_starts > 1:
        columns["Sequences"] = [routine.support for routine in shown]
    steps = [quoted_tokens(listed(spelling.spell(each.steps)), spelling.kind) for each in shown]
    yield from section(
        "Routines, with slips allowed",
        [
            Cells("Routine", [f"#{rank}" for rank in range(1, len(shown) + 1)]),
            *(_numbers(title, column) for title, column in columns.items()),
            _numbers("Bits saved", [routine.bits_saved for routine in shown], ",.0f"),
            Cells("Usual steps", [clipped(text, _ROUTINE_WIDTH) for text in steps]),
        ],
    )


def _beyond_pairs(view: GrammarView) -> Iterator[RenderableType]:
    standing_out = view.without_twins(view.by_evidence)
    ids = standing_out[:_EVIDENCE_SHOWN]
    evidence = _numbers("Evidence", view.evidence[ids], ",.1f")
    title = (
        f"More frequent than their pairs of tokens predict: {counted(len(standing_out), 'rule')}"
    )
    yield from section(title, _rules(view, ids, [*_frequencies(view, ids), evidence]))


def _differences(view: GrammarView, labels: Sequence[Hashable]) -> Iterator[RenderableType]:
    compared, sizes, n_rules = comparison(view, labels), Counter(labels), view.bodies.n_rules
    names = [clipped(printable(str(label)), _LABEL_WIDTH) for label in sizes]
    low = np.flatnonzero(compared.p < SIGNIFICANCE)
    differing = np.append(view.without_twins(low[low < n_rules]), low[low >= n_rules])
    order = np.lexsort((-compared.effect[differing], compared.p[differing]))
    rows = differing[order[:_DIFFERENCES_SHOWN]]
    shares = [
        Cells(name, [f"{n:,}/{size:,}" for n in having[rows]])
        for name, size, having in zip(names, sizes.values(), compared.support, strict=True)
    ]
    if len(shares) > _LABELS_SHOWN:  # more would not fit, and --table has them
        shares = [Cells("Commonest in", [names[group] for group in compared.commonest_in[rows]])]
    title = f"Differing between the labels: {counted(len(differing), 'pattern')}"
    p = _numbers("Adjusted p", compared.p[rows], ".2g")
    yield from section(title, _rules(view, rows, [*shares, p]))
    if not len(rows):
        yield "\nNo pattern differs between the labels by more than chance and length explain."
    yield _lengths_by_label(view, labels)


def _lengths_by_label(view: GrammarView, labels: Sequence[Hashable]) -> str:
    """With many labels, it gives those of the shortest sequences and of the longest."""
    lengths = defaultdict(list)
    for label, length in zip(labels, view.sequence_lengths.tolist(), strict=True):
        lengths[label].append(length)
    texts = [
        f"{mean:,.1f} for {clipped(printable(str(label)), _LABEL_WIDTH)}"
        for mean, label in sorted((fmean(each), str(label)) for label, each in lengths.items())
    ]
    if len(texts) > _LABELS_SHOWN:
        return f"Mean length in tokens: from {texts[0]} to {texts[-1]}."
    return f"Mean length in tokens: {', '.join(texts)}."


def _most_unusual(mined: Mined) -> Iterator[RenderableType]:
    view, scored = mined.view, mined.grammar.score()

    def excerpt(sequence: int, start: int, stop: int) -> list[Any]:
        codes = view.excerpt(view.bodies.n_rules + sequence, start, stop)
        return listed(view.spelling.spell(codes))

    ranking = np.argsort(-scored.surprise, kind="stable")[:_SEQUENCES_SHOWN]
    ranking = ranking[scored.surprise[ranking] >= ALARM]
    lengths, kind = view.sequence_lengths, view.spelling.kind
    return section("Most unusual", _faults(ranking, mined.names, lengths, scored, excerpt, kind))


def _rules(view: GrammarView, rows: Int64s, numbers: list[Cells]) -> list[Cells]:
    """A row is a rule's id or, after those, a single token."""
    n_rules, spelling = view.bodies.n_rules, view.spelling
    previews = Printer(view, _PATTERN_WIDTH).previews(rows[rows < n_rules].tolist())
    for row in rows[rows >= n_rules].tolist():
        token = quoted_tokens([spelling.tokens[row - n_rules]], spelling.kind)
        previews[row] = clipped(token, _PATTERN_WIDTH)
    return [
        Cells("Rule", [f"R{row}" if row < n_rules else "token" for row in rows]),
        *numbers,
        Cells("Pattern", [previews[row] for row in rows.tolist()]),
    ]


def _frequencies(view: GrammarView, ids: Int64s) -> list[Cells]:
    columns = {"Length": view.rule_lengths, "Uses": view.rule_counts}
    if view.bodies.n_starts > 1 and _is_searched(view):
        columns["Sequences"] = view.support
    return [_numbers(title, column[ids]) for title, column in columns.items()]


def _faults(
    ranking: Int64s,
    names: list[str],
    lengths: Int64s,
    scored: Scores,
    excerpt: _Excerpt,
    kind: Kind,
) -> list[Cells]:
    n_before = _CONTEXT_SHOWN_IN_TEXT if is_text(kind) else _CONTEXT_SHOWN

    def fault(sequence: int) -> str:
        at = int(scored.position[sequence])
        token, before = (
            clipped(quoted_tokens(excerpt(sequence, *span), kind), _PATTERN_WIDTH)
            for span in ((at, at + 1), (max(at - n_before, 0), at))
        )
        return f"{token or 'the end'} {f'after {before}' if before else 'at the start'}"

    return [
        Cells("Sequence", [clipped(printable(names[i]), _NAME_WIDTH) for i in ranking]),
        _numbers("Tokens", lengths[ranking]),
        _numbers("Bits", scored.bits[ranking], ",.0f"),
        _numbers("Surprise", scored.surprise[ranking], ",.1f"),
        _numbers("Position", scored.position[ranking]),
        Cells("Where it goes wrong", [fault(i) for i in ranking.tolist()]),
    ]


def _numbers(title: str, values: Iterable[float], spec: str = ",") -> Cells:
    return Cells(title, [format(value, spec) for value in values])
