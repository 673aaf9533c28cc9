"""The one representation of a grammar that every kernel reads and writes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grammar._core.coding import count_codes

Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# Tokens plus sequences in one grammar. Below this, every index in the kernels fits an int32.
MAX_TOKENS = 1_000_000_000


class Bodies(NamedTuple):
    """Rule bodies, then start bodies: body `i` is `symbols[offsets[i]:offsets[i + 1]]`.

    A symbol below `n_terminals` is a token's code, and `n_terminals + r` names rule `r`.
    A rule's body names only earlier rules, unless the function that made it says otherwise.
    """

    n_terminals: int
    n_rules: int
    symbols: Int32s
    offsets: Int32s

    @property
    def n_starts(self) -> int:
        return len(self.offsets) - 1 - self.n_rules

    def body(self, index: int) -> Int32s:
        return self.symbols[self.offsets[index] : self.offsets[index + 1]]

    def uses(self) -> Int64s:
        """How often each terminal and each rule stands in a body."""
        return count_codes(self.symbols, self.n_terminals + self.n_rules)

    def rules_alone(self) -> "Bodies":
        """The same rules, and no sequence."""
        offsets = self.offsets[: self.n_rules + 1]
        return self._replace(symbols=self.symbols[: offsets[-1]], offsets=offsets)

    def chosen(self, indices: Int64s, max_length: int | Int64s = MAX_TOKENS) -> "Bodies":
        """Some sequences of a grammar without rules, each cut to `max_length` tokens."""
        firsts = self.offsets[indices]
        lengths = np.minimum(self.offsets[indices + 1] - firsts, max_length)
        offsets = np.append(0, np.cumsum(lengths)).astype(np.int32)
        places = np.repeat(firsts - offsets[:-1], lengths) + np.arange(offsets[-1])
        return Bodies(self.n_terminals, 0, self.symbols[places], offsets)

    def between(self, first: int, stop: int) -> "Bodies":
        """Sequences `first` up to `stop` of a grammar without rules. No token is copied."""
        offsets = self.offsets[first : stop + 1]
        symbols = self.symbols[offsets[0] : offsets[-1]]
        return Bodies(self.n_terminals, 0, symbols, offsets - offsets[0])

    def followed_by(self, other: "Bodies") -> "Bodies":
        """The sequences of two grammars without rules."""
        symbols = joined([self.symbols, other.symbols])
        offsets = joined([self.offsets, other.offsets[1:] + len(self.symbols)])
        return Bodies(max(self.n_terminals, other.n_terminals), 0, symbols, offsets)


def each_code(n_codes: int) -> Bodies:
    """Each code as a sequence of its own."""
    offsets = np.arange(n_codes + 1, dtype=np.int32)
    return Bodies(n_codes, 0, offsets[:-1], offsets)


def without_rules(n_terminals: int, sequences: list[Int32s]) -> Bodies:
    """The grammar whose start bodies are the sequences themselves."""
    offsets = np.zeros(len(sequences) + 1, np.int32)
    np.cumsum([len(codes) for codes in sequences], out=offsets[1:])
    return Bodies(n_terminals, 0, joined(sequences), offsets)


def joined(pieces: list[Int32s]) -> Int32s:
    return pieces[0] if len(pieces) == 1 else np.concatenate([np.empty(0, np.int32), *pieces])
