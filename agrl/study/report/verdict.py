"""Who leads, and how far the runs support saying so."""

from collections.abc import Mapping
from dataclasses import dataclass

from agrl.study.report.arms import Arm
from agrl.study.report.statistics import Estimate


@dataclass(frozen=True)
class Ranking:
    estimates: dict[Arm, Estimate]

    @property
    def order(self) -> list[Arm]:
        return sorted(self.estimates, key=lambda arm: -self.estimates[arm].value)

    @property
    def leaders(self) -> list[Arm]:
        """The first arm, and any that tie with it."""
        return [arm for arm in self.order if self.gap(arm).value == 0]

    @property
    def close(self) -> list[Arm]:
        """The arms that no interval separates from the first."""
        return [arm for arm in self.order[1:] if self.gap(arm).sign <= 0]

    @property
    def untested(self) -> list[Arm]:
        """Those of them for which there is no interval at all."""
        return [arm for arm in self.close if self.gap(arm).interval is None]

    def gap(self, arm: Arm) -> Estimate:
        return self.estimates[self.order[0]] - self.estimates[arm]


@dataclass(frozen=True)
class Verdict:
    ranking: Ranking
    # Both hold the ranking without a game, by that game.
    overturned: dict[str, Ranking]  # the leader is no longer first
    weakened: dict[str, Ranking]  # it is, but the intervals no longer support that


def judge(ranking: Ranking, without: Mapping[str, Ranking]) -> Verdict:
    overturned, weakened = {}, {}
    for game, rest in without.items():
        if rest.leaders != ranking.leaders:
            overturned[game] = rest
        elif rest.close and not ranking.close:
            weakened[game] = rest
    return Verdict(ranking, overturned, weakened)
