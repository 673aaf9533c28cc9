"""When grammar rounds happen, and when the no-exploration episodes that feed them start."""

import logging
from typing import Any

from agrl.config.settings import RoundSettings

log = logging.getLogger("agrl")


class RoundSchedule:
    """In steps. `useful_rounds` is how many rounds the source of macros has a use for."""

    def __init__(
        self, settings: RoundSettings, useful_rounds: float, budget: int, warmup_steps: int
    ) -> None:
        self.held = 0
        self._settings = settings
        self._useful, self._budget, self._warmup_steps = useful_rounds, budget, warmup_steps
        self._wanted = settings.rounds
        if not settings.greedy_in_controls:
            self._wanted = int(min(self._wanted, useful_rounds))
        room = (budget - settings.first_round) // max(self._wanted, 1)
        self._interval = max(1, min(settings.round_every, room))
        self._next_round = settings.first_round if self._wanted else None
        self._last_round = 0
        if self._wanted and useful_rounds and settings.first_round >= budget:
            log.warning("The run ends before first_round, so it will find no macros.")

    @property
    def seeks_macros(self) -> bool:
        """False for a control's idle round, held only so that it explores as the grammar does."""
        return self.held < self._useful

    @property
    def mines_successes(self) -> bool:
        return self._settings.mine == "successes"

    @property
    def _awaits_episodes(self) -> bool:
        is_coming = self._next_round is not None and self._next_round < self._budget
        return is_coming and not self.mines_successes

    def is_due(self, step: int) -> bool:
        return step == self._next_round

    def is_last_call(self, step: int) -> bool:
        """Whether a no-exploration episode must start now, so that the next round has one."""
        if self._next_round is None or not self._awaits_episodes:
            return False
        # An episode that starts within the warm-up would show an untrained network.
        warm = self._warmup_steps if self._warmup_steps < self._next_round else 0
        half_the_wait = (self._next_round - max(self._last_round, warm) + 1) // 2
        return step == self._next_round - min(self._settings.greedy_max_steps, half_the_wait)

    def wants_episode(self, steps_since_last: int) -> bool:
        """Whether it is time for another no-exploration episode."""
        return self._awaits_episodes and steps_since_last >= self._settings.greedy_every

    def finish_round(self, step: int, needs_macros: bool) -> None:
        """Plan the next round. While a run that should have macros has none, there is another."""
        self.held += 1
        self._last_round = step
        self._next_round = step + self._interval
        if self.held >= self._wanted and not needs_macros:
            self._next_round = None
        elif self._next_round >= self._budget:
            # Halfway to the end leaves time to learn the macros, if an episode fits before then.
            wait = (self._budget - step) // 2
            self._next_round = step + wait if wait >= self._settings.greedy_max_steps else None

    def state_dict(self) -> dict[str, Any]:
        return {"held": self.held, "next_round": self._next_round, "last_round": self._last_round}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.held = state["held"]
        self._next_round, self._last_round = state["next_round"], state["last_round"]
