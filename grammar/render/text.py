"""Bodies and expansions as lines of plain text."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from grammar.alphabet import Kind
from grammar.render.openings import Openings, Run
from grammar.render.quoting import clipped, quote
from grammar.view import GrammarView

TIMES = "\N{MULTIPLICATION SIGN}"
PREVIEW_WIDTH = 60
# From these lengths, a run of one token is written once, with its count.
_LONG_RUN = 3
_LONG_RUN_IN_TEXT = 10
_MAX_UTF8_BYTES = 4


class Printer:
    """Prints parts of one grammar. No preview is wider than `width`."""

    def __init__(self, view: GrammarView, width: int = PREVIEW_WIDTH) -> None:
        bodies, spelling = view.bodies, view.spelling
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
        for body in (*range(n_rules, n_bodies), *range(n_rules)):
            yield self.production(body, indent)

    def production(self, body: int, indent: int = 0) -> str:
        line = f"{self.name(body):{indent}} -> {self.body(body)}".rstrip()
        if body < self._bodies.n_rules and self.is_nested(body):
            return f"{line}  = {self.preview(body)}"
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
        return self._fit(self._words(self._bodies.body(body)[: self._enough].tolist()))

    def preview(self, body: int) -> str:
        """The beginning of a body's expansion, found without expanding the rest."""
        return self._fit(self._counted_words(self._openings.of(body)))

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

    def _fit(self, words: Iterable[str]) -> str:
        line = shortened = ""
        for word in words:
            line = f"{line} {word}" if line else word
            if len(line) > self._width:
                return f"{shortened} ..." if shortened else clipped(line, self._width)
            if len(line) <= self._width - len(" ...") and not self._is_text:
                shortened = line
        return line


def is_text(kind: Kind) -> bool:
    return isinstance(kind, str) and kind != "list"


def token_words(tokens: list[Any], kind: Kind) -> Iterable[str]:
    """Neighbouring characters or bytes share their quotes; other tokens stand alone."""
    if not is_text(kind):
        return map(quote, tokens)
    return [quote("".join(tokens) if kind == "str" else bytes(tokens))]
