"""Labels that differ only in how they were typed are one label."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence

from grammar.reading.cells import folded

# Other numbers stay as written, since 1.1 and 1.10 may be two versions.
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0{1,2}")


def meaning(label: Hashable) -> str:
    text = folded(str(label))
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text


def respellings(labels: Sequence[Hashable]) -> dict[Hashable, Hashable]:
    """For each label that is more often spelt another way, that spelling."""
    usual: dict[str, Hashable] = {}
    spellings = {
        label: usual.setdefault(meaning(label), label) for label, _ in Counter(labels).most_common()
    }
    return {label: spelling for label, spelling in spellings.items() if spelling is not label}
