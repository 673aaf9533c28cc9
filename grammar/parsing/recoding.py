"""New sequences as a grammar's codes, and symbols as sequences again.

A token that the grammar has never seen gets a code after those of its own tokens.
"""

import reprlib
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from grammar._core import coding, derivation
from grammar._core.bodies import Bodies, Flags, Int32s, Int64s, without_rules
from grammar.sequences.alphabet import Alphabet, Spelling, fitting_kind
from grammar.sequences.inputs import check_total


class OtherTokensError(TypeError):
    """New sequences cannot be of the grammar's kind."""


class Coded(NamedTuple):
    sequences: Bodies
    unknown: list[Hashable]  # in the order of their codes


def code_one(sequence: Iterable[Hashable], spelling: Spelling) -> Coded:
    alphabet = Alphabet()
    codes, _ = alphabet.encode(sequence)
    return _renumbered(without_rules(len(alphabet.tokens), [codes]), alphabet, spelling)


def code_each(sequences: Iterable[Iterable[Hashable]], spelling: Spelling, for_one: str) -> Coded:
    """`for_one` tells a user who has passed a single sequence what to do."""
    alphabet = Alphabet()
    encoded, kind = alphabet.encode_each(sequences, for_one=for_one)
    if {str(kind), str(spelling.kind)} == {"str", "bytes"}:
        raise OtherTokensError(
            f"the grammar was induced from {spelling.kind}, and no token of {kind} can match it; "
            "encode or decode them first"
        )
    is_text = isinstance(kind, str) and kind == "str"
    if is_text and alphabet.tokens and not any(char in spelling.codes for char in alphabet.tokens):
        # Words would pass for sequences of characters.
        words = (token for token in spelling.tokens if isinstance(token, str) and len(token) > 1)
        if word := next(words, None):
            raise OtherTokensError(
                f"each string would be a sequence of characters, but the grammar's tokens are "
                f"like {reprlib.repr(word)}; pass lists of tokens, as from grammar.read, "
                f"or for a single one, {for_one}"
            )
    return _renumbered(encoded, alphabet, spelling)


def refuse_batch(coded: Coded, spelling: Spelling) -> None:
    """Tuples and strings can be tokens, so a batch of them would pass for one sequence."""
    has_characters = isinstance(spelling.kind, str) and spelling.kind == "str"

    def is_sequence(token: Hashable) -> bool:
        return (
            isinstance(token, tuple | str)
            and (isinstance(token, tuple) or has_characters)
            and all(part in spelling.codes for part in token)
        )

    if not coded.unknown or not all(map(is_sequence, coded.unknown)):
        return
    known = coded.sequences.symbols[coded.sequences.symbols < len(spelling.tokens)]
    if all(is_sequence(spelling.tokens[code]) for code in np.unique(known).tolist()):
        raise OtherTokensError(
            "each of these tokens is a sequence of the grammar's tokens; "
            "for several sequences, use tokenizer().encode_many"
        )


def decode(
    tokens: Iterable[Hashable],
    rules: Int32s,
    is_rule: Flags,
    spelling: Spelling,
    bodies: Bodies,
    rule_lengths: Int64s,
) -> Any:
    """Expand symbols, of which `is_rule` says whether each is the next rule or the next token."""
    lengths = np.ones(len(is_rule), np.int64)
    lengths[is_rule] = rule_lengths[rules]
    check_total(int(lengths.sum()))
    from_rule = np.repeat(is_rule, lengths)
    n_known = bodies.n_terminals
    loose, unknown = code_one(tokens, spelling)
    codes = np.empty(len(from_rule), np.int32)
    codes[from_rule] = derivation.expand(bodies, rules + n_known, int(from_rule.sum()))
    codes[~from_rule] = loose.symbols
    if not unknown:
        return spelling.spell(codes)
    # Only the tokens in use are listed, since the grammar's own may be millions.
    used, places = np.unique(codes, return_inverse=True)
    listed = [
        spelling.tokens[code] if code < n_known else unknown[code - n_known]
        for code in used.tolist()
    ]
    return Spelling(listed, fitting_kind(unknown, spelling.kind)).spell(places.astype(np.int32))


def _renumbered(sequences: Bodies, alphabet: Alphabet, spelling: Spelling) -> Coded:
    """From the codes of the sequences' own alphabet to the grammar's, in place."""
    codes = np.array([spelling.codes.get(token, -1) for token in alphabet.tokens], np.int32)
    unknown = np.flatnonzero(codes < 0)
    codes[unknown] = len(spelling.tokens) + np.arange(len(unknown))
    coding.renumber(sequences.symbols, codes)
    return Coded(
        sequences._replace(n_terminals=len(spelling.tokens) + len(unknown)),
        [alphabet.tokens[code] for code in unknown.tolist()],
    )
