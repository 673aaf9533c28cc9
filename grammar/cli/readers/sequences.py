"""What a reader gives: sequences, each with its name."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from grammar.cli.readers.labels import meaning


@dataclass(slots=True)
class Named:
    name: str  # within the file, and empty if the sequence is the whole file
    tokens: Any
    label: Hashable = None
    # For --order-by: each token's value, and where in the file that stands.
    times: list[tuple[Any, str]] | None = None

    def add_time(self, value: Any, place: str) -> None:
        if self.times is None:
            self.times = []
        self.times.append((value, place))

    def add_label(self, label: Hashable, place: str) -> None:
        """It is enough for one of the sequence's rows to have its label."""
        if label is None or label == "":
            return
        if self.label is None:
            self.label = label
        elif self.label != label and meaning(self.label) != meaning(label):
            raise ValueError(
                f"{place} gives {self.name!r} the label {label!r}, and an earlier one "
                f"{self.label!r}; --label needs one value for each sequence"
            )
