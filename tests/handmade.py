"""Saved grammars written directly, for shapes that would take too much input to induce."""

import json

import grammar


def document(tokens, rules, starts, /, kind="list", **changes):
    members = {"format": "action-grammar", "version": 1, "kind": kind}
    return {**members, "tokens": tokens, "rules": rules, "starts": starts, **changes}


def load(folder, members):
    path = folder / "handmade.json"
    path.write_text(json.dumps(members))
    return grammar.load(path)


def ladder(depth):
    """Each rule is the one before it and one more token."""
    rules = [[0, 1], *([2 + rule, rule % 2] for rule in range(depth - 1))]
    return document(["a", "b"], rules, [[1 + depth, 1 + depth]], "str")


def doubling(depth):
    """`ab`, 2 ** depth times."""
    rules = [[0, 1], *([2 + rule] * 2 for rule in range(depth - 1))]
    return document(["a", "b"], rules, [[1 + depth, 1 + depth]], "str")
