"""`macros="chain"`, a control: random play follows a Markov chain where it would the grammar.

Importing this module adds it. So a sweep names its environments as `controls:ID`.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agrl.macros.sources import SOURCES, Predict, Source, with_even_share


class MarkovChain(Source):
    """Orders from 0 to `context_length`, mixed by Witten-Bell. It has the grammar's rounds."""

    def predictor(self, episodes: Sequence[Sequence[int]], values: range) -> Predict | None:
        order, even = self.settings.context_length, np.full(len(values), 1 / len(values))
        followers: dict[tuple[int, ...], NDArray[np.float64]]
        followers = defaultdict(lambda: np.zeros(len(values)))
        for episode in episodes:
            primitives = [values.index(value) for value in episode]
            for end, primitive in enumerate(primitives):
                for start in range(max(0, end - order), end + 1):
                    followers[tuple(primitives[start:end])][primitive] += 1

        def predict(latest: Sequence[int]) -> NDArray[np.float64]:
            chances, played = even, tuple(latest)
            for length in range(min(order, len(played)) + 1):
                if (counts := followers.get(played[len(played) - length :])) is not None:
                    kinds = np.count_nonzero(counts)
                    chances = (counts + kinds * chances) / (counts.sum() + kinds)
            return with_even_share(chances)

        return predict


SOURCES["chain"] = MarkovChain
