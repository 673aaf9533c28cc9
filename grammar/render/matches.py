"""How often each rule's tokens occur, however they were parsed."""

import numpy as np

from grammar._core import search
from grammar._core.bodies import Int64s
from grammar.sequences.view import GrammarView


def count_matches(view: GrammarView) -> Int64s:
    """For each rule, the rows of `occurrences(anywhere=True)`, in one pass over the input."""
    automaton = view.parser.automaton
    longest = automaton.longest_matches(view.sequences())
    counts = np.bincount(longest[longest >= 0], minlength=view.bodies.n_rules)
    # Wherever a pattern ends, its suffixes end too.
    suffixes = _longest_suffixes(view)
    for rule in np.argsort(-view.rule_lengths).tolist():
        if suffixes[rule] >= 0:
            counts[suffixes[rule]] += counts[rule]
    return counts[search.first_equals(automaton)]


def _longest_suffixes(view: GrammarView) -> list[int]:
    """For each rule, the longest shorter one that it ends with, or -1."""
    patterns = view.patterns()
    tails = patterns._replace(
        symbols=np.delete(patterns.symbols, patterns.offsets[:-1]),
        offsets=(patterns.offsets - np.arange(len(patterns.offsets))).astype(np.int32),
    )
    suffixes: list[int] = view.parser.automaton.longest_matches(tails)[
        tails.offsets[1:] - 1
    ].tolist()
    return suffixes
