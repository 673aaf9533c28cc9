"""The rules as columns, with the labelled groups of sequences compared."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from grammar._core import search
from grammar._core.bodies import Int32s
from grammar.inputs import as_labels
from grammar.measuring import significance
from grammar.view import GrammarView

MAX_LABELS = 1_000
MAX_COUNTS = 100_000_000  # labels times rules


def table(view: GrammarView, labels: Iterable[Hashable] | None) -> dict[str, Any]:
    """The arrays are the caller's own, to change at will."""
    compared = {} if labels is None else comparison(view, labels)
    return {
        "id": np.arange(view.bodies.n_rules),
        "pattern": view.spelling.tuples(view.patterns()),
        "length": view.rule_lengths.copy(),
        "count": view.rule_counts.copy(),
        "support": view.support.copy(),
        "bits_saved": view.bits_saved.copy(),
        "evidence": view.evidence.copy(),
        **compared,
    }


def comparison(view: GrammarView, labels: Iterable[Hashable]) -> dict[str, Any]:
    """A column of support for each label, in order of first appearance, and `p_value`."""
    titles, groups = _grouped(as_labels(labels, view.bodies.n_starts))
    if len(titles) > MAX_LABELS or len(titles) * view.bodies.n_rules > MAX_COUNTS:
        raise ValueError(
            f"{len(titles):,} different labels are too many to compare: the limit is "
            f"{MAX_LABELS:,}, and {MAX_COUNTS:,} for labels times rules; put them in bins, "
            "or keep fewer rules"
        )
    support = search.count_support(view.parser.automaton, view.sequences(), groups, len(titles))
    p = significance.p_values(support.T, np.bincount(groups))
    return {**dict(zip(titles, support, strict=True)), "p_value": significance.holm(p)}


def _grouped(labels: list[Hashable]) -> tuple[list[str], Int32s]:
    """The title of each label's column, and each sequence's index among them."""
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    owners: dict[str, Hashable] = {}
    for label in numbers:
        if (other := owners.setdefault(f"support_{label}", label)) is not label:
            raise ValueError(
                f"the labels {other!r} and {label!r} differ but are written alike; "
                "give all labels one type"
            )
    return list(owners), np.array([numbers[label] for label in labels], np.int32)
