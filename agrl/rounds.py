"""When grammar rounds happen, and the no-exploration episodes that feed them."""

import logging
import math
from typing import Any

from agrl.macros.sources import Episode
from agrl.plan import Plan

log = logging.getLogger("agrl")

_USEFUL_ROUNDS = {"none": 0, "fixed": 0, "repeat": 1}  # other sources can always find more


class Rounds:
    """The schedule of rounds, in steps.

    While a round is still to come, an episode now and then starts without exploration, and is
    recorded until it ends or reaches its cap. The last one starts at a fixed step before the round.
    """

    def __init__(self, plan: Plan) -> None:
        settings = self._settings = plan.settings
        self.held = 0
        self._useful = _USEFUL_ROUNDS.get(plan.macros, math.inf)
        self._wanted = settings.rounds
        if not settings.greedy_in_controls:
            self._wanted = int(min(self._wanted, self._useful))
        room = (settings.steps - settings.first_round) // max(self._wanted, 1)
        self._interval = max(1, min(settings.round_every, room))
        self._next_round = settings.first_round if self._wanted else None
        self._last_round = 0
        self._last_greedy = settings.warmup_steps  # the step at which the last one ended
        self._episodes: list[Episode] = []
        self._recording: Episode | None = None
        if self._wanted and self._useful and settings.first_round >= settings.steps:
            log.warning("The run ends before first_round, so it will find no macros.")

    @property
    def greedy(self) -> bool:
        """Whether exploration is off."""
        return self._recording is not None

    @property
    def seeks_macros(self) -> bool:
        """False for a round that only keeps a control's episodes like those of the grammar."""
        return self.held < self._useful

    def is_due(self, step: int) -> bool:
        return step == self._next_round

    def needs_new_episode(self, step: int) -> bool:
        """Whether the running episode must give way to the last one before a round."""
        return step == self._last_call() and not self.greedy

    def start_episode(self, step: int, may_be_greedy: bool) -> None:
        self._stop_recording(step)
        if self._next_round is None or self._next_round >= self._settings.steps:
            return
        is_time = may_be_greedy and step >= self._last_greedy + self._settings.greedy_every
        if is_time or step == self._last_call():
            self._recording = Episode([], 0.0)

    def record(self, step: int, action: int, score: float) -> None:
        """Note the action that led to `step`, and the episode's score so far."""
        if self._recording is not None:
            self._recording.actions.append(action)
            self._recording = self._recording._replace(score=score)
            if len(self._recording.actions) >= self._settings.greedy_max_steps:
                self._stop_recording(step)

    def take_episodes(self, step: int) -> list[Episode]:
        """The no-exploration episodes since the last round, newest first so that they win ties."""
        if len(self._episodes) >= self._settings.best_episodes:
            self._recording = None  # where every step costs, a stub would have the best score
        self._stop_recording(step)
        episodes, self._episodes = self._episodes, []
        return episodes[::-1]

    def finish_round(self, step: int, has_macros: bool) -> None:
        """Plan the next round. Until there are macros, there is always another."""
        self.held += 1
        self._last_round = step
        self._next_round = step + self._interval
        if self.held >= self._wanted and has_macros:
            self._next_round = None
        elif self._next_round >= self._settings.steps:
            # One last try, while its macros can still be learned, if an episode fits before it.
            wait = (self._settings.steps - step) // 2
            self._next_round = step + wait if wait >= self._settings.greedy_max_steps else None

    def skip_round(self, step: int) -> None:
        self.take_episodes(step)
        self.finish_round(step, has_macros=True)

    def snapshot(self) -> dict[str, Any]:
        return {
            "held": self.held,
            "steps": [self._next_round, self._last_round, self._last_greedy],
            "episodes": self._episodes,
            "recording": self._recording,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.held = snapshot["held"]
        self._next_round, self._last_round, self._last_greedy = snapshot["steps"]
        self._episodes = [Episode(*episode) for episode in snapshot["episodes"]]
        self._recording = snapshot["recording"] and Episode(*snapshot["recording"])

    def _last_call(self) -> int | None:
        if self._next_round is None or self._next_round >= self._settings.steps:
            return None
        # Before the warm-up ends, the network has learned nothing to show.
        warm = self._settings.warmup_steps if self._settings.warmup_steps < self._next_round else 0
        half_the_wait = (self._next_round - max(self._last_round, warm) + 1) // 2
        return self._next_round - min(self._settings.greedy_max_steps, half_the_wait)

    def _stop_recording(self, step: int) -> None:
        if self._recording is not None:
            self._episodes.append(self._recording)
            self._recording, self._last_greedy = None, step
