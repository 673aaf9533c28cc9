from typing import Self

from typing_extensions import disjoint_base

from .bodies import Bodies

@disjoint_base
class Automaton:
    def __new__(cls, patterns: Bodies) -> Self: ...
