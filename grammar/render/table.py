"""The rules as columns, with the labelled groups of sequences compared."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from grammar._core.bodies import Bodies, Int32s, each_code
from grammar.measuring.groups import Comparison, compare
from grammar.sequences.view import GrammarView

MAX_LABELS = 1_000
MAX_COUNTS = 100_000_000  # labels times rows


def table(view: GrammarView, labels: Sequence[Hashable] | None) -> dict[str, Any]:
    """The arrays are the caller's own, to change at will."""
    if labels is None:
        return _rule_columns(view, view.patterns())
    compared = comparison(view, labels)
    columns = _rule_columns(view, _rows(view))
    n_tokens, names = view.bodies.n_terminals, list(dict.fromkeys(labels))
    of_tokens = {
        "id": np.full(n_tokens, -1),
        "length": np.ones(n_tokens, np.int64),
        "count": view.token_counts,
        "support": compared.support[:, view.bodies.n_rules :].sum(axis=0),
        "bits_saved": np.zeros(n_tokens),
        "evidence": np.zeros(n_tokens),
    }
    return {
        **columns,
        **{title: np.append(columns[title], more) for title, more in of_tokens.items()},
        **{f"support_{name}": row for name, row in zip(names, compared.support, strict=True)},
        "effect": compared.effect,
        "commonest_in": [names[group] for group in compared.commonest_in.tolist()],
        "p_value": compared.p,
    }


def comparison(view: GrammarView, labels: Sequence[Hashable]) -> Comparison:
    """For each rule, then each token. The groups are the labels in order of first appearance."""
    groups = _groups(labels)
    n_labels = int(groups.max(initial=-1)) + 1
    n_rows = view.bodies.n_rules + view.bodies.n_terminals
    if n_labels > MAX_LABELS or n_labels * n_rows > MAX_COUNTS:
        raise ValueError(
            f"{n_labels:,} different labels are too many to compare: the limit is "
            f"{MAX_LABELS:,}, and {MAX_COUNTS:,} for labels times rules and tokens; "
            "put them in bins, or keep fewer rules"
        )
    return compare(_rows(view), view.sequences(), groups)


def _rows(view: GrammarView) -> Bodies:
    return view.patterns().followed_by(each_code(view.bodies.n_terminals))


def _rule_columns(view: GrammarView, patterns: Bodies) -> dict[str, Any]:
    return {
        "id": np.arange(view.bodies.n_rules),
        "pattern": view.spelling.tuples(patterns),
        "length": view.rule_lengths.copy(),
        "count": view.rule_counts.copy(),
        "support": view.support.copy(),
        "bits_saved": view.bits_saved.copy(),
        "evidence": view.evidence.copy(),
    }


def _groups(labels: Sequence[Hashable]) -> Int32s:
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    owners: dict[str, Hashable] = {}
    for label in numbers:
        if (other := owners.setdefault(f"{label}", label)) is not label:
            raise ValueError(
                f"the labels {other!r} and {label!r} differ but are written alike; "
                "give all labels one type"
            )
    return np.array([numbers[label] for label in labels], np.int32)
