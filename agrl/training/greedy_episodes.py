"""The paper's F: the episodes played without exploration since the last round."""

from typing import Any, NamedTuple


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
