"""Bodies and expansions as lines of plain text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from grammar.render.likeness import parting_places
from grammar.render.openings import Openings, Run
from grammar.render.quoting import clipped, quote
from grammar.sequences.alphabet import Kind, fitting_kind
from grammar.sequences.view import GrammarView

TIMES = "\N{MULTIPLICATION SIGN}"
PREVIEW_WIDTH = 60
# From these lengths, a run of one token is written once, with its count.
_LONG_RUN = 3
_LONG_RUN_IN_TEXT = 10
_MAX_UTF8_BYTES = 4
# A preview that reads like another gains up to so many marks, each about this wide.
_MAX_MARKS = 3
_MARK_WIDTH = 24
# Tokens spelt out to find those marks. Past this, rules are told apart by their lengths alone.
_MAX_COMPARED = 10_000_000


class Printer:
    """Prints parts of one grammar. No single preview is wider than `width`."""

    def __init__(self, view: GrammarView, width: int = PREVIEW_WIDTH) -> None:
        bodies, spelling = view.bodies, view.spelling
        self._view = view
        self._bodies = bodies
        self._spelling = spelling
        self._width = width
        self._is_text = is_text(spelling.kind)
        # Enough to overflow the width, so that whatever is cut ends in an ellipsis.
        self._enough = width // 2 + 2
        if self._is_text:
            self._enough = width * (_MAX_UTF8_BYTES if spelling.kind == "bytes" else 1)
        self._openings = Openings(bodies, self._enough)

    def listing(self) -> Iterator[str]:
        """A line for each start body, then for each rule."""
        n_rules, n_bodies = self._bodies.n_rules, len(self._bodies.offsets) - 1
        indent = max(len(self.name(n_bodies - 1)), len(self.name(n_rules - 1)))
        for body in range(n_rules, n_bodies):
            yield self.production(body, indent)
        for rule, preview in self.previews(range(n_rules)).items():
            yield self.production(rule, indent, preview)

    def production(self, body: int, indent: int = 0, preview: str = "") -> str:
        line = f"{self.name(body):{indent}} -> {self.body(body)}".rstrip()
        if body < self._bodies.n_rules and self.is_nested(body):
            return f"{line}  = {preview or self.preview(body)}"
        return line

    def is_nested(self, body: int) -> bool:
        return bool((self._bodies.body(body) >= self._bodies.n_terminals).any())

    def name(self, body: int) -> str:
        start = body - self._bodies.n_rules
        if start < 0:
            return f"R{body}"
        return "S" if self._bodies.n_starts == 1 else f"S{start}"

    def body(self, body: int) -> str:
        return " ".join(self._words(self._bodies.body(body).tolist()))

    def short_body(self, body: int) -> str:
        return self._fit(self._words(self._bodies.body(body)[: self._enough].tolist()), self._width)

    def preview(self, body: int) -> str:
        """The beginning of a body's expansion, found without expanding the rest."""
        return self._fit(self._counted_words(self._openings.of(body)), self._width)

    def previews(self, rules: Iterable[int]) -> dict[int, str]:
        """Previews to show together. Those that are cut short alike say where they differ."""
        previews = {rule: self.preview(rule) for rule in rules}
        marks: dict[int, set[int]] = defaultdict(set)
        n_left = _MAX_COMPARED
        for _ in range(_MAX_MARKS):
            alike = defaultdict(list)
            for rule, preview in previews.items():
                if rule in marks or preview.endswith("..."):
                    alike[preview].append(rule)
            for preview, group in alike.items():
                if len(group) == 1:
                    continue
                lengths = self._view.lengths[group]
                if lengths.sum() <= n_left:
                    n_left -= lengths.sum()
                    for rule, place in parting_places(self._view, group).items():
                        marks[rule].add(place)
                        previews[rule] = self._marked(rule, sorted(marks[rule]))
                elif group[0] not in marks:
                    for rule, length in zip(group, lengths, strict=True):
                        previews[rule] = f"{preview} ({length:,} tokens)"
        return previews

    def _marked(self, rule: int, places: list[int]) -> str:
        """The preview, what stands at each place, and the length."""
        length = int(self._view.lengths[rule])
        parts = [self.preview(rule)]
        parts += [f"[{place:,}] {self._glimpse(rule, place)}" for place in places if place < length]
        return f"{' '.join(parts)} ({length:,} tokens)"

    def _glimpse(self, rule: int, start: int) -> str:
        codes = self._view.excerpt(rule, start, start + _MARK_WIDTH).tolist()
        words = list(self._words(codes))
        # The first token is the point of a glimpse, so a long one gets the room that it needs.
        needed = 0 if self._is_text else len(f"{words[0]} ...")
        return self._fit(words, min(max(needed, _MARK_WIDTH), self._width))

    def _words(self, symbols: list[int]) -> Iterator[str]:
        first_rule, tokens = self._bodies.n_terminals, self._spelling.tokens
        for is_rule, stretch in groupby(symbols, first_rule.__le__):
            if is_rule:
                yield from (f"R{symbol - first_rule}" for symbol in stretch)
            else:
                yield from token_words([tokens[code] for code in stretch], self._spelling.kind)

    def _counted_words(self, runs: list[Run]) -> Iterator[str]:
        long_run = _LONG_RUN_IN_TEXT if self._is_text else _LONG_RUN
        for is_long, stretch in groupby(runs, lambda run: run[1] >= long_run):
            if is_long:
                for code, count in stretch:
                    yield f"{next(self._words([code]))}{TIMES}{count}"
            else:
                yield from self._words([code for code, count in stretch for _ in range(count)])

    def _fit(self, words: Iterable[str], width: int) -> str:
        line = shortened = ""
        for word in words:
            line = f"{line} {word}" if line else word
            if len(line) > width:
                return f"{shortened} ..." if shortened else clipped(line, width)
            if len(line) <= width - len(" ...") and not self._is_text:
                shortened = line
        return line


def is_text(kind: Kind) -> bool:
    return isinstance(kind, str) and kind != "list"


def token_words(tokens: list[Any], kind: Kind) -> Iterable[str]:
    """Neighbouring characters or bytes share their quotes; other tokens stand alone."""
    if not is_text(kind):
        return map(quote, tokens)
    return [quote("".join(tokens) if kind == "str" else bytes(tokens))]


def quoted_tokens(tokens: list[Any], kind: Kind) -> str:
    """Tokens from new input, which need not fit the kind of the grammar's own."""
    fitting = fitting_kind(tokens, kind) if is_text(kind) else "list"
    return " ".join(token_words(tokens, fitting)) if tokens else ""
