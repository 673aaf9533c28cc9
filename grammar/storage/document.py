"""The saved file: versioned JSON, as docs/file-format.md describes it."""

import json
from collections.abc import Iterable, Mapping
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from grammar._core.bodies import Bodies, Int64s
from grammar._core.coding import interruptible_int
from grammar.sequences.alphabet import Spelling
from grammar.storage import kinds
from grammar.storage import tokens as token_format
from grammar.storage.soundness import NewerVersionError, check_version, sound_grammar

GRAMMAR = "action-grammar"
TOKENIZER = "action-grammar-tokenizer"  # the same, without starts
_MAKERS = {GRAMMAR: "Grammar.save or `grammar induce --output`", TOKENIZER: "Tokenizer.save"}
VERSION = 1
_CHUNK = 1 << 16  # symbols converted between two looks for Ctrl-C


class Document(NamedTuple):
    bodies: Bodies
    spelling: Spelling
    # How the command line read its input. The library passes it on unread.
    source: Mapping[str, Any] | None = None


def serialise(document: Document, format: str = GRAMMAR) -> bytes:
    """JSON with a line for each token and body, so that two files can be compared."""
    bodies, spelling, source = document
    symbols = bodies.symbols.tolist()
    lines = [str(symbols[start:stop]) for start, stop in pairwise(bodies.offsets.tolist())]
    members = {
        "format": json.dumps(format),
        "version": json.dumps(VERSION),
        "kind": json.dumps(kinds.to_json(spelling.kind, spelling.tokens)),
        "tokens": _array(json.dumps(token_format.to_json(token)) for token in spelling.tokens),
        "rules": _array(lines[: bodies.n_rules]),
    }
    if format == GRAMMAR:
        members["starts"] = _array(lines[bodies.n_rules :])
    if source is not None:
        members["source"] = json.dumps(source)
    text = ",\n".join(f'  "{name}": {value}' for name, value in members.items())
    return f"{{\n{text}\n}}\n".encode("ascii")


def parse(data: bytes, name: str, format: str = GRAMMAR) -> Document:
    """Check a file's content. `name` stands for the file in errors."""
    try:
        return _parse(data, format)
    except NewerVersionError as error:
        raise ValueError(f"cannot load {name}: {error}") from None
    except ValueError as error:
        raise ValueError(
            f"cannot load {name}: {error}; use a file made by {_MAKERS[format]}, unchanged"
        ) from None


def _parse(data: bytes, format: str) -> Document:
    try:
        members = json.loads(data, object_pairs_hook=_without_repeats, parse_int=interruptible_int)
    except (json.JSONDecodeError, UnicodeError) as error:
        raise ValueError(f"it is cut off, or is not JSON ({error})") from None
    except RecursionError:
        raise ValueError("its JSON is nested too deeply") from None
    if not isinstance(members, dict) or members.get("format") != format:
        noun = "grammar" if format == GRAMMAR else "tokenizer"
        raise ValueError(f'it is not a saved {noun}, which has "format": "{format}"')
    check_version(members.get("version"), VERSION)
    tokens = [token_format.from_json(token) for token in _list(members, "tokens")]
    rules = _list(members, "rules")
    if format == TOKENIZER:  # a sequence of every id keeps them all, and in their order
        members["starts"] = [list(range(len(tokens) + len(rules)))]
    bodies = rules + _list(members, "starts")
    symbols = _symbols(bodies)
    offsets = np.cumsum([0, *map(len, bodies)], dtype=np.int64)
    source = members.get("source")
    if not isinstance(source, dict | None):
        raise ValueError('"source" must be an object')
    kind = kinds.from_json(members.get("kind"))
    return Document(*sound_grammar(kind, tokens, len(rules), symbols, offsets), source)


def _symbols(bodies: list[Any]) -> Int64s:
    problem = "each rule and start must be a list of whole numbers"
    if set(map(type, bodies)) - {list}:
        raise ValueError(problem)
    remaining, parts = chain.from_iterable(bodies), [np.empty(0, np.int64)]
    while chunk := tuple(islice(remaining, _CHUNK)):
        if set(map(type, chunk)) - {int}:
            raise ValueError(problem)
        try:
            parts.append(np.fromiter(chunk, np.int64, len(chunk)))
        except OverflowError:
            raise ValueError("a symbol is dangling: it is too large to name anything") from None
    return np.concatenate(parts)


def _array(items: Iterable[str]) -> str:
    lines = ",\n    ".join(items)
    return f"[\n    {lines}\n  ]" if lines else "[]"


def _list(members: dict[str, Any], name: str) -> list[Any]:
    if not isinstance(value := members.get(name), list):
        raise ValueError(f'"{name}" must be a list')
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a JSON object in it has the same key twice")
    return members
