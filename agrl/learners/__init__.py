"""Learning rules. They see batches of transitions, and know nothing of grammars."""

from collections.abc import Callable

from agrl.learners.ddqn import DoubleDQN
from agrl.learners.protocol import Learner
from agrl.learners.sac import SoftActorCritic
from agrl.settings import Settings

LEARNERS: dict[str, Callable[[Settings], Learner]] = {"ddqn": DoubleDQN, "sac": SoftActorCritic}
