"""A grammar's pickled state. Unlike the JSON file, it holds any token that pickle can."""

from typing import Any

import numpy as np

from grammar._core.bodies import Bodies
from grammar.sequences.alphabet import Spelling
from grammar.storage.kinds import without_excess_padding
from grammar.storage.soundness import check_version, sound_grammar

VERSION = 1
_STORED = np.dtype("<i4")


def to_state(bodies: Bodies, spelling: Spelling) -> dict[str, Any]:
    kind = spelling.kind
    return {
        "version": VERSION,
        "kind": kind if isinstance(kind, str) else without_excess_padding(kind, spelling.tokens),
        "tokens": spelling.tokens,
        "n_rules": bodies.n_rules,
        "symbols": bodies.symbols.astype(_STORED).tobytes(),
        "offsets": bodies.offsets.astype(_STORED).tobytes(),
    }


def from_state(state: object) -> tuple[Bodies, Spelling]:
    try:
        check_version(state.get("version") if isinstance(state, dict) else None, VERSION)
        match state:
            case {
                "kind": kind,
                "tokens": tuple(tokens),
                "n_rules": int(n_rules),
                "symbols": bytes(symbols),
                "offsets": bytes(offsets),
            }:
                arrays = (
                    np.frombuffer(raw, _STORED).astype(np.int64) for raw in (symbols, offsets)
                )
                return sound_grammar(kind, tokens, int(n_rules), *arrays)
        raise ValueError("a part of its state is missing, or has the wrong type")
    except ValueError as error:
        raise ValueError(f"cannot unpickle this grammar: {error}") from None
