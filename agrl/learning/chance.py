"""Whether a task leaves outcomes to chance, as far as play has shown."""

from dataclasses import dataclass

# Two places can look alike, so even a deterministic task has some repeats that differ.
_MOST_DIFFERING = 0.3
_DOUBT = 10  # repeats


@dataclass
class Chance:
    """Counts the times that an action was repeated in one state of one episode."""

    repeats: int = 0
    differing: int = 0  # those that led to another state than the time before

    @property
    def is_shown(self) -> bool:
        return self.differing > _MOST_DIFFERING * (self.repeats + _DOUBT)

    def note(self, differs: bool) -> None:
        self.repeats += 1
        self.differing += differs
