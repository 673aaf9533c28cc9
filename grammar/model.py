"""Grammar and Rule: immutable views over flat arrays."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Any, Literal

import numpy as np

from grammar._core.bodies import Bodies, Floats, Int64s
from grammar.measuring.scoring import MAX_CONTEXT, Scores
from grammar.parsing import recoding
from grammar.parsing.parser import UNKNOWN
from grammar.render import dot, html
from grammar.render.quoting import printable
from grammar.render.table import table
from grammar.render.text import Printer
from grammar.routines.routine import Routine
from grammar.sequences.alphabet import Spelling
from grammar.sequences.inputs import (
    LOST_INDEX,
    NotAToken,
    as_labels,
    as_sequence,
    last_tokens,
    whole_number,
)
from grammar.sequences.lazy import LazySequence, position
from grammar.sequences.view import GrammarView
from grammar.storage import document, pickling
from grammar.storage.atomic import write_atomically
from grammar.tokenizer import Tokenizer, renumbered


class Grammar:
    """Rules, and a start body for each input sequence. `induce` and `load` make these."""

    _view: GrammarView
    _index: Any = LOST_INDEX  # of the pandas Series that held the sequences, to align labels with

    def __init__(self) -> None:
        raise TypeError("a Grammar comes from grammar.induce, induce_many, Sequitur or load")

    @property
    def rules(self) -> Sequence[Rule]:
        """The rules by id. A rule's body names only earlier rules."""
        return LazySequence(self._view.bodies.n_rules, lambda id: Rule._of(self, id), "rule")

    @property
    def starts(self) -> Sequence[tuple[Any, ...]]:
        """For each input sequence, the tokens and rules that it is written with."""
        first = self._view.bodies.n_rules
        return LazySequence(self._view.bodies.n_starts, lambda i: self._body(first + i), "sequence")

    @property
    def size(self) -> int:
        """The symbols in all bodies, start bodies included."""
        return len(self._view.bodies.symbols)

    @property
    def bits(self) -> float:
        """The description length: the entropy of all bodies, each with an end marker."""
        return self._view.bits

    @property
    def flat_bits(self) -> float:
        """The description length of the input with no rules."""
        return self._view.flat_bits

    @property
    def sequence_bits(self) -> Floats:
        """What each start body and its end marker cost in this grammar."""
        return self._view.sequence_bits

    def expand(self, index: int | None = None) -> Any:
        """The input again, or with several sequences, the one at `index`."""
        n_starts = self._view.bodies.n_starts
        if index is None and n_starts != 1:
            raise ValueError(f"this grammar has {n_starts:,} sequences; name one with expand(i)")
        start = 0 if index is None else position(index, n_starts, "sequence")
        return self._expand(self._view.bodies.n_rules + start)

    def top(
        self,
        n: int = 10,
        *,
        max_length: int | None = None,
        min_support: int = 1,
        by: Literal["bits_saved", "evidence"] = "bits_saved",
    ) -> list[Rule]:
        """The `n` best rules: by `bits_saved`, then `count * length`, then id.

        With `by="evidence"`, only those that stand out from chance, the strongest first.
        """
        n = whole_number(n, "n", minimum=0)
        if by not in ("bits_saved", "evidence"):
            raise ValueError(f"by must be 'bits_saved' or 'evidence', not {by!r}")
        view = self._view
        ids = view.by_evidence if by == "evidence" else view.by_bits_saved
        if max_length is not None:
            ids = ids[view.lengths[ids] <= whole_number(max_length, "max_length", minimum=0)]
        if whole_number(min_support, "min_support", minimum=0) > 1:
            ids = ids[view.support[ids] >= min_support]
        return [Rule._of(self, id) for id in ids[:n].tolist()]

    def routines(self, n: int = 10) -> list[Routine]:
        """The `n` best patterns that recur with slips, by `bits_saved`. There may be fewer.

        They depend on the input alone, and not on how the rules were found.
        """
        found = self._view.routines(whole_number(n, "n", minimum=0))
        return [Routine(each, self._view.spelling) for each in found]

    def table(self, labels: Iterable[Hashable] | None = None) -> dict[str, Any]:
        """The rules as a dict of columns, which `pandas.DataFrame` takes.

        `labels` has a value for each input sequence. It adds a row for each single token, and the
        columns `support_<label>`, `effect`, `commonest_in` and `p_value`. That is for a difference
        which the sequences' lengths do not explain, adjusted for the number of rows.
        """
        if labels is not None:
            labels = as_labels(labels, self._view.bodies.n_starts, self._index)
        return table(self._view, labels)

    def score(self, sequences: Iterable[Iterable[Hashable]] | None = None) -> Scores:
        """How far sequences depart from the input: `bits`, `surprise`, `position`, `token_bits`.

        One normal sequence in a hundred has a `surprise` of 2 or more.
        With no argument, it scores the input's own sequences, each by what the others teach.
        """
        view = self._view
        if sequences is None:
            return view.scorer.score_held_out()
        coded = recoding.code_each(sequences, view.spelling, for_one="call score([sequence])")
        view.check_spellable(with_input=True)
        return view.scorer.score(coded.sequences)

    def predict(self, prefix: Iterable[Hashable]) -> dict[Any, float]:
        """Each token's chance of coming next in a sequence that begins so, likeliest first.

        It is the model behind `score`. What the chances lack of 1 is that of the sequence's end,
        and of tokens never seen.
        """
        view, tail = self._view, last_tokens(prefix, MAX_CONTEXT)
        coded = recoding.code_each([tail], view.spelling, for_one="call predict([token])")
        view.check_spellable(with_input=True)
        chances, tokens = view.scorer.predict(coded.sequences).tolist(), view.spelling.tokens
        return dict(sorted(zip(tokens, chances, strict=True), key=itemgetter(1), reverse=True))

    def encode(self, sequence: Iterable[Hashable]) -> list[Any]:
        """Write a new sequence as the fewest tokens and rules. Unknown tokens stay as they are."""
        view = self._view
        coded = recoding.code_one(sequence, view.spelling)
        recoding.refuse_batch(coded, view.spelling)
        view.check_spellable(with_input=False)
        codes, n_known = coded.sequences.symbols, view.bodies.n_terminals
        strangers = (coded.unknown[code - n_known] for code in codes[codes >= n_known].tolist())
        symbols, _ = view.parser.fewest_symbols(coded.sequences)
        return [next(strangers) if s == UNKNOWN else self._symbol(s) for s in symbols.tolist()]

    def decode(self, symbols: Iterable[Any]) -> Any:
        """Expand tokens and rules of this grammar: the inverse of `encode`."""
        items = as_sequence(symbols)
        listed = items.tolist() if isinstance(items, np.ndarray) else list(items)
        is_rule = np.array([isinstance(symbol, Rule) for symbol in listed], np.bool_)
        rules = [symbol for symbol in listed if isinstance(symbol, Rule)]
        if any(owner != self for owner in {id(r._grammar): r._grammar for r in rules}.values()):
            raise ValueError("a rule belongs to another grammar; decode it with that one")
        ids = np.array([rule.id for rule in rules], np.int32)
        tokens = [symbol for symbol in listed if not isinstance(symbol, Rule)]
        return recoding.decode(
            tokens, ids, is_rule, self._view.spelling, self._view.bodies, self._view.lengths
        )

    def tokenizer(self, alphabet: Iterable[Hashable] | None = None) -> Tokenizer:
        """Integer ids for the tokens and rules, with `encode`, `encode_many` and `decode`.

        `alphabet` lists the tokens in the order of their ids, and may add some never seen.
        """
        return Tokenizer(self._view if alphabet is None else renumbered(self._view, alphabet))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON for `grammar.load`. If that fails, a file already there stays as it was."""
        write_atomically(
            path, document.serialise(document.Document(self._view.bodies, self._view.spelling))
        )

    def to_dot(self) -> str:
        """The rules as a graph in Graphviz's DOT language."""
        return dot.graph(self._view)

    def to_html(
        self, names: Iterable[object] | None = None, labels: Iterable[Hashable] | None = None
    ) -> str:
        """A self-contained page: the rules ranked, and the input with the rules drawn over it.

        `names` and `labels` have a value for each input sequence, as those from `read` do.
        """
        n_sequences = self._view.bodies.n_starts
        if labels is not None:
            labels = as_labels(labels, n_sequences, self._index)
        titles = [] if names is None else as_labels(names, n_sequences, self._index, "name")
        return html.page(self._view, names=list(map(str, titles)), labels=labels)

    def _repr_html_(self) -> str:
        return html.notebook_view(self._view)

    def __getstate__(self) -> dict[str, Any]:
        return pickling.to_state(self._view.bodies, self._view.spelling)

    def __setstate__(self, state: object) -> None:
        self._view = GrammarView(*pickling.from_state(state))

    def __deepcopy__(self, memo: object) -> Grammar:
        return self  # it is immutable, and copies of its tokens might not equal them

    def __eq__(self, other: object) -> bool:
        """Grammars are equal when their tokens and bodies are, whatever held the input."""
        if not isinstance(other, Grammar):
            return NotImplemented
        return self is other or (
            self._view.bodies.n_rules == other._view.bodies.n_rules
            and self._view.spelling.tokens == other._view.spelling.tokens
            and np.array_equal(self._view.bodies.offsets, other._view.bodies.offsets)
            and np.array_equal(self._view.bodies.symbols, other._view.bodies.symbols)
        )

    def __hash__(self) -> int:
        return hash((self._view.bodies.n_terminals, self._view.bodies.n_rules, self.size))

    def __repr__(self) -> str:
        bodies = self._view.bodies
        return f"<Grammar: sequences={bodies.n_starts}, rules={bodies.n_rules}, size={self.size}>"

    def __str__(self) -> str:
        """Every body in full, and how each nested rule's expansion begins."""
        return "\n".join(self._printer.listing())

    @cached_property
    def _printer(self) -> Printer:
        return Printer(self._view)

    def _expand(self, body: int) -> Any:
        return self._view.spelling.spell(self._view.expansion(body))

    def _body(self, body: int) -> tuple[Any, ...]:
        return tuple(map(self._symbol, self._view.bodies.body(body).tolist()))

    def _symbol(self, symbol: int) -> Any:
        tokens = self._view.spelling.tokens
        return tokens[symbol] if symbol < len(tokens) else Rule._of(self, symbol - len(tokens))


class Rule(NotAToken):
    """A pattern that the input repeats."""

    __slots__ = ("_grammar", "_id")
    _grammar: Grammar
    _id: int

    def __init__(self) -> None:
        raise TypeError("a Rule comes from a Grammar, as in grammar.induce(sequence).rules[0]")

    @classmethod
    def _of(cls, grammar: Grammar, id: int) -> Rule:
        self = cls.__new__(cls)
        self._grammar, self._id = grammar, id
        return self

    @property
    def id(self) -> int:
        """The rule's index in `Grammar.rules`."""
        return self._id

    @property
    def body(self) -> tuple[Any, ...]:
        """The tokens and earlier rules that the rule is written with."""
        return self._grammar._body(self._id)

    @property
    def length(self) -> int:
        """The tokens in the rule's expansion."""
        return int(self._grammar._view.lengths[self._id])

    @property
    def count(self) -> int:
        """The times that the derivation of the input uses the rule."""
        return int(self._grammar._view.rule_counts[self._id])

    @property
    def support(self) -> int:
        """The input sequences that contain the expansion anywhere, however they were parsed."""
        return int(self._grammar._view.support[self._id])

    @property
    def bits_saved(self) -> float:
        """What `Grammar.bits` would rise by if this rule alone were inlined."""
        return float(self._grammar._view.bits_saved[self._id])

    @property
    def evidence(self) -> float:
        """Above 0 if the pattern is too frequent for a first-order Markov chain of the input."""
        return float(self._grammar._view.evidence[self._id])

    def expand(self) -> Any:
        """The rule's tokens, as the same kind of sequence as the input."""
        return self._grammar._expand(self._id)

    def occurrences(self, *, anywhere: bool = False) -> Int64s:
        """Sorted rows of (sequence, start, stop): the rule's uses, or `anywhere` every match."""
        return self._grammar._view.occurrences(self._id, anywhere=anywhere)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rule):
            return NotImplemented
        return self._id == other._id and self._grammar == other._grammar

    def __hash__(self) -> int:
        return hash((Rule, self._id))

    def __repr__(self) -> str:
        return f"<R{self._id}: {self._grammar._printer.preview(self._id)}>"

    def __str__(self) -> str:
        return self._grammar._printer.production(self._id)

    def __getstate__(self) -> tuple[Grammar, int]:
        return self._grammar, self._id

    def __setstate__(self, state: object) -> None:
        match state:
            case (Grammar() as grammar, int(id)) if 0 <= id < len(grammar.rules):
                self._grammar, self._id = grammar, id
            case _:
                raise ValueError("cannot unpickle this rule: it is not one of its grammar's")


def load(path: str | os.PathLike[str]) -> Grammar:
    """Read a file made by `Grammar.save` or `grammar induce --output`, and check all of it."""
    saved = document.parse(Path(path).read_bytes(), printable(os.fspath(path)))
    return grammar_of(saved.bodies, saved.spelling, LOST_INDEX)


def grammar_of(bodies: Bodies, spelling: Spelling, index: Any = None) -> Grammar:
    """Wrap arrays that are known to be sound, numbered as `derivation.rewrite` does."""
    grammar = Grammar.__new__(Grammar)
    grammar._view, grammar._index = GrammarView(bodies, spelling), index
    return grammar


def view_of(grammar: Grammar) -> GrammarView:
    """The arrays behind a grammar, for the rest of the package."""
    return grammar._view
