"""How much of the play is random at each step."""

from agrl.config.settings import ExplorationSettings
from agrl.training.policy import Exploration

NO_EXPLORATION = Exploration()


class ExplorationSchedule:
    """All moves are random in the warm-up and just after macros arrive. Else epsilon decays."""

    def __init__(self, settings: ExplorationSettings, warmup_steps: int) -> None:
        self._settings = settings
        self._random_until = warmup_steps

    def at(self, step: int) -> Exploration:
        settings = self._settings
        if self.is_all_random(step):
            return Exploration(1.0, settings.exploration_bonus)
        left = max(0.0, 1 - step / max(settings.epsilon_decay_steps, 1))
        epsilon = settings.epsilon_final + (1 - settings.epsilon_final) * left
        return Exploration(epsilon, settings.exploration_bonus, sample_policy=True)

    def is_all_random(self, step: int) -> bool:
        return step < self._random_until

    def try_new_macros(self, step: int) -> None:
        self._random_until = max(self._random_until, step + self._settings.random_steps_after_round)

    def state_dict(self) -> dict[str, int]:
        return {"random_until": self._random_until}

    def load_state_dict(self, state: dict[str, int]) -> None:
        self._random_until = state["random_until"]
