"""What the commands say to programs and spreadsheets: JSON and CSV."""

import json
from typing import Any

import numpy as np

from grammar.cli.study import Study
from grammar.cli.writers import csv_text, json_fallback
from grammar.measuring.scoring import Scores


def grammar_json(study: Study, table: dict[str, Any]) -> str:
    grammar = study.grammar
    keys = ["expansion" if title == "pattern" else title for title in table]
    report = {
        "sequences": len(study.names),
        "names": study.names,
        "tokens": int(study.view.sequence_lengths.sum()),
        "size": grammar.size,
        "bits": grammar.bits,
        "flat_bits": grammar.flat_bits,
        "sequence_bits": grammar.sequence_bits.tolist(),
        "surprise": grammar.score().surprise.tolist(),
        "rules": [dict(zip(keys, row, strict=True)) for row in _rows(table)],
    }
    return json.dumps(report, default=json_fallback)


def scores_json(names: list[str], scores: Scores) -> str:
    return json.dumps(
        {
            "names": names,
            "bits": scores.bits.tolist(),
            "surprise": scores.surprise.tolist(),
            "position": scores.position.tolist(),
        }
    )


def table_csv(table: dict[str, Any]) -> bytes:
    """A pattern is a JSON list. It begins with a bracket, so no spreadsheet runs it."""
    encoder = json.JSONEncoder(ensure_ascii=False, default=json_fallback)
    rows = _rows({**table, "pattern": map(encoder.encode, table["pattern"])})
    # A lone surrogate has no UTF-8, and its escape is valid JSON.
    return csv_text([table, *rows]).encode("utf-8", "backslashreplace")


def _rows(table: dict[str, Any]) -> list[tuple[Any, ...]]:
    columns = (c.tolist() if isinstance(c, np.ndarray) else c for c in table.values())
    return list(zip(*columns, strict=True))
