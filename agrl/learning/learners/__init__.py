"""Learning rules. They see batches of transitions, and know nothing of grammars."""

from collections.abc import Callable

from agrl.config.settings import Settings
from agrl.learning.learners.ddqn import DoubleDQN
from agrl.learning.learners.protocol import Learner
from agrl.learning.learners.sac import SoftActorCritic

LEARNERS: dict[str, Callable[[Settings], Learner]] = {
    "ddqn": lambda settings: DoubleDQN(settings.learning.loss, settings.network.dueling),
    "sac": lambda settings: SoftActorCritic(
        settings.sac, settings.learning.loss, settings.network.dueling
    ),
}
