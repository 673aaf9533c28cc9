"""Events, whatever held them, and the one way in which they become sequences."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grammar._core.bodies import Int64s
from grammar.reading.files import Source
from grammar.reading.labels import meaning

NAME_SEPARATOR = ", "  # between the values of several --by


class Named(NamedTuple):
    name: str  # within the file, and empty if the sequence is the whole file
    tokens: Any
    label: Hashable = None
    rows: Int64s | None = None


@dataclass
class Events:
    """A reader may append to the lists, or give arrays in their place."""

    source: Source
    names: list[str] = field(default_factory=list)  # of the sequences, which may have no event
    labels: dict[int, Hashable] = field(default_factory=dict)  # by sequence
    closed: set[int] = field(default_factory=set)  # sequences that no other file may go on with
    # An entry for each event:
    sequences: Any = field(default_factory=list)
    tokens: Any = field(default_factory=list)
    times: list[Any] = field(default_factory=list)  # a column for each --order-by
    place: Callable[[int], str] = str
    rows: Int64s | None = None
    n_rows: int = 0  # of the table, those left out included

    def begin(self, name: str) -> int:
        self.names.append(name)
        return len(self.names) - 1

    def add_label(self, sequence: int, label: Hashable, place: str) -> None:
        """It is enough for one of the sequence's rows to have its label."""
        if label is None or label == "":
            return
        earlier = self.labels.setdefault(sequence, label)
        if earlier != label and meaning(earlier) != meaning(label):
            raise ValueError(
                f"{place} gives {self.names[sequence]!r} the label {label!r}, and an earlier one "
                f"{earlier!r}; --label needs one value for each sequence"
            )

    def split(self, order: Int64s | None) -> list[Named]:
        """`order` lists the events as they happened. With None, that is as the file has them."""
        sequences, positions = np.asarray(self.sequences, np.int64), np.arange(len(self.tokens))
        order = positions if order is None else order
        # A stable sort by sequence, in a tenth of the time that `argsort` takes.
        order = order[np.sort(sequences[order] << 32 | positions) & 0xFFFF_FFFF]
        ends = np.bincount(sequences, minlength=len(self.names)).cumsum()
        spans = [slice(*span) for span in pairwise([0, *ends.tolist()])]
        tokens = objects(self.tokens)[order]
        rows = None if self.rows is None else self.rows[order]
        return [
            Named(
                name,
                tokens[span].tolist(),
                self.labels.get(i),
                rows if rows is None else rows[span],
            )
            for i, (name, span) in enumerate(zip(self.names, spans, strict=True))
        ]


def joined(parts: Sequence[Events]) -> Events:
    """Several files as one, in which sequences of one name are one."""
    whole = Events(Source(f"{parts[0].source.name} and {len(parts) - 1:,} more"))
    whole.source.has_decimal_points = all(part.source.has_decimal_points for part in parts)
    numbers: dict[str, int] = {}
    rows = []
    for part in parts:
        file, renumbered = part.source.name, []
        for own, name in enumerate(part.names):
            if own in part.closed:
                renumbered.append(whole.begin(f"{file}: {name}" if name else file))
            else:
                if name in numbers:
                    whole.source.tally("joined {} to an earlier file's", "sequence", repr(name))
                else:
                    numbers[name] = whole.begin(name)
                renumbered.append(numbers[name])
            whole.add_label(renumbered[-1], part.labels.get(own), file)
        whole.sequences.append(np.array(renumbered, np.int64)[part.sequences])
    whole.sequences = np.concatenate(whole.sequences)
    whole.tokens = np.concatenate([objects(part.tokens) for part in parts])
    if parts[0].times:
        from grammar.reading.ordering import end_to_end

        whole.times = list(map(end_to_end, zip(*(part.times for part in parts), strict=True)))
    for part in parts:
        if part.rows is not None:
            rows.append(part.rows + whole.n_rows)
            whole.n_rows += part.n_rows
    whole.rows = np.concatenate(rows) if len(rows) == len(parts) else None
    starts = list(accumulate((len(part.tokens) for part in parts), initial=0))

    def place(event: int) -> str:
        index = bisect_right(starts, event) - 1
        return f"{parts[index].source.name}, {parts[index].place(event - starts[index])}"

    whole.place = place
    return whole


def objects(values: Any) -> NDArray[np.object_]:
    return values if isinstance(values, np.ndarray) else np.fromiter(values, object, len(values))
