"""What the commands say to programs, spreadsheets and browsers: JSON, CSV and HTML."""

import json
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np

from grammar.cli.mined import Mined
from grammar.cli.writers import csv_text, json_fallback
from grammar.measuring.scoring import Scores
from grammar.reading.cells import guard_formula
from grammar.reading.files import STANDARD_INPUT
from grammar.render import html


def grammar_json(mined: Mined, table: dict[str, Any]) -> str:
    grammar = mined.grammar
    keys = ["expansion" if title == "pattern" else title for title in table]
    report = {
        "sequences": len(mined.names),
        "names": mined.names,
        "tokens": int(mined.view.sequence_lengths.sum()),
        "size": grammar.size,
        "bits": grammar.bits,
        "flat_bits": grammar.flat_bits,
        "sequence_bits": grammar.sequence_bits.tolist(),
        "surprise": grammar.score().surprise.tolist(),
        "routines": [
            {key: getattr(routine, key) for key in ("steps", "count", "support", "bits_saved")}
            for routine in grammar.routines()
        ],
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
    # Where cells are separated by semicolons, one would begin a new cell.
    texts: dict[str, Any] = {
        "pattern": [encoder.encode(each).replace(";", r"\u003b") for each in table["pattern"]]
    }
    if "commonest_in" in table:
        texts["commonest_in"] = map(guard_formula, map(str, table["commonest_in"]))
    # A lone surrogate has no UTF-8, and its escape is valid JSON.
    return csv_text([map(guard_formula, table), *_rows(table | texts)]).encode(
        "utf-8", "backslashreplace"
    )


def page_html(
    mined: Mined, paths: Sequence[str], labels: Sequence[Hashable] | None, label_name: str
) -> bytes:
    """A page gets passed around, so it calls files by their names, without their folders."""
    short = _short_names(paths)
    names = [_with_short_file(name, short) for name in mined.names]
    title = "standard input" if paths[0] == STANDARD_INPUT else PurePath(paths[0]).name
    if len(paths) > 1:
        title += f" and {len(paths) - 1:,} more"
    return html.page(
        mined.view, title=title, names=names, labels=labels, label_name=label_name
    ).encode()


def _short_names(paths: Sequence[str]) -> dict[str, str]:
    """Each path's last part, with as many folders as it takes to tell it from the others."""
    parts = {path: PurePath(path).parts for path in paths}
    endings = Counter(each[start:] for each in set(parts.values()) for start in range(len(each)))

    def shortest(each: tuple[str, ...]) -> str:
        unique = (start for start in range(len(each)) if endings[each[start:]] == 1)
        return str(PurePath(*each[max(unique, default=0) :]))

    return {path: shortest(each) for path, each in parts.items()}


def _with_short_file(name: str, short: dict[str, str]) -> str:
    """A sequence is named by its file, by its name within the file, or as `file: name`."""
    end = len(name)
    while end > 0 and name[:end] not in short:
        end = name.rfind(": ", 0, end)
    return short[name[:end]] + name[end:] if end > 0 else name


def _rows(table: dict[str, Any]) -> list[tuple[Any, ...]]:
    columns = (c.tolist() if isinstance(c, np.ndarray) else c for c in table.values())
    return list(zip(*columns, strict=True))
