"""How macros were used, by the best seed of each game and arm as in the paper."""

from dataclasses import dataclass

from agrl.study.digests import Move
from agrl.study.report.arms import Arm, games_of
from agrl.study.report.loading import Run
from agrl.study.report.published import PUBLISHED

_MACROS_SHOWN = 3


@dataclass(frozen=True)
class BestSeed:
    label: str
    run: Run

    @property
    def lengths(self) -> tuple[float, float] | None:
        """The mean steps of a move, attempted and executed."""
        return _lengths(self.run.numbers)

    @property
    def paper_lengths(self) -> tuple[float, float] | None:
        if (self.run.id.agent, self.run.id.macros) != ("sac", "grammar"):
            return None
        return _lengths(PUBLISHED.get(self.run.id.env, {}))

    @property
    def most_used(self) -> list[Move]:
        used = [move for move in self.run.digest.moves if move.length > 1]
        return sorted(used, key=lambda move: -move.chosen)[:_MACROS_SHOWN]


def best_seeds(arms: list[Arm]) -> list[BestSeed]:
    return [
        BestSeed(arm.label, max(arm.runs[game], key=lambda run: run.score))
        for game in games_of(arms)
        for arm in arms
        if arm.recipe.macros != "none" and game in arm.runs
    ]


def _lengths(numbers: dict[str, float]) -> tuple[float, float] | None:
    attempted, executed = numbers.get("attempted_move_length"), numbers.get("executed_move_length")
    return (attempted, executed) if attempted and executed else None
