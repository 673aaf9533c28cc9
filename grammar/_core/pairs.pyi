from typing import final

from typing_extensions import disjoint_base

from .bodies import Bodies

MAX_TOKENS: int

@disjoint_base
class Priority: ...

@final
class Text: ...

def replace_pairs(
    bodies: Bodies, priority: Priority, max_rules: int = ..., max_length: int = ...
) -> Bodies: ...
