"""When grammar rounds happen, and the episodes without exploration that feed them."""

import logging
from typing import Any, NamedTuple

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

    def needs_episode_now(self, step: int) -> bool:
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


class ScoredEpisode(NamedTuple):
    actions: list[int]
    score: float


class GreedyEpisodes:
    """Records each for at most `max_steps`. A round would like to have `wanted` of them."""

    def __init__(self, max_steps: int, wanted: int, warmup_steps: int) -> None:
        self.last_ended = warmup_steps  # a step; the wait for the first counts from the warm-up
        self._max_steps, self._wanted = max_steps, wanted
        self._finished: list[ScoredEpisode] = []
        self._running: ScoredEpisode | None = None

    @property
    def is_recording(self) -> bool:
        return self._running is not None

    def start(self) -> None:
        self._running = ScoredEpisode([], 0.0)

    def record(self, step: int, action: int, score: float) -> None:
        """Note the action that led to `step`, and the episode's score so far."""
        if self._running is not None:
            self._running.actions.append(action)
            self._running = self._running._replace(score=score)
            if len(self._running.actions) >= self._max_steps:
                self.stop(step)

    def stop(self, step: int) -> None:
        if self._running is not None:
            self._finished.append(self._running)
            self._running, self.last_ended = None, step

    def take(self, step: int) -> list[ScoredEpisode]:
        """All of them, newest first so that the newest wins a tie."""
        if len(self._finished) >= self._wanted:
            self._running = None  # with negative rewards, an unfinished episode would rank first
        self.stop(step)
        episodes, self._finished = self._finished, []
        return episodes[::-1]

    def state_dict(self) -> dict[str, Any]:
        return {"last_ended": self.last_ended, "finished": self._finished, "running": self._running}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.last_ended = state["last_ended"]
        self._finished = [ScoredEpisode(*episode) for episode in state["finished"]]
        self._running = state["running"] and ScoredEpisode(*state["running"])
