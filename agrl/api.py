"""`train`, `resume`, `evaluate` and `load`, and the agent that `load` returns."""

import logging
from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from agrl.agent.agent import Agent
from agrl.agent.exploration import Exploration
from agrl.agent.policy import Policy
from agrl.config.request import Config
from agrl.envs.actions import Macro
from agrl.envs.inspection import MASK_KEY, Env
from agrl.envs.normalisers import set_observation_statistics
from agrl.errors import InputError, check_count, check_fraction
from agrl.runs.assembly import Assembly
from agrl.runs.folder import RunFolder
from agrl.runs.planning import resolve
from agrl.runs.reopening import Given, saved_run
from agrl.runs.runner import Listeners, resume_run, start_run

log = logging.getLogger("agrl")

_Callback = Callable[[dict[str, Any]], object]
_MakeEnv = str | Callable[..., Any]
_MakeTorso = Callable[[Any], Any]


class TrainedPolicy:
    """Call it with each observation, for one action of the environment."""

    def __init__(self, agent: Agent, policy: Policy, epsilon: float) -> None:
        self._agent, self._policy, self._exploration = agent, policy, Exploration(epsilon)

    def reset(self) -> None:
        """Call it as an episode starts, and on Atari at a lost life."""
        self._policy.end_episode()

    def __call__(self, observation: Any, mask: Any = None) -> Any:
        """`mask` is the environment's action mask, if it has one outside the observation."""
        actions, encoder = self._agent.actions, self._agent.encoder
        state = encoder.state(observation)
        if mask is None and encoder.layout.has_mask:
            mask = observation[MASK_KEY]
        allowed = actions.mask(mask)
        if allowed is not None and not allowed.any():
            raise InputError("the action mask allows nothing")
        return actions.for_env(self._policy.next_step(state, allowed, self._exploration).primitive)


class TrainedAgent:
    def __init__(self, agent: Agent, new_policy: Callable[[int], Policy], epsilon: float) -> None:
        self._agent, self._new_policy, self._epsilon = agent, new_policy, epsilon

    @property
    def action_set(self) -> list[Macro]:
        """The primitives and then the macros, as tuples of the environment's action values."""
        return list(self._agent.action_set)

    def act(self, observation: Any) -> int:
        """The index in `action_set` of the best move for one observation."""
        outputs = self._agent.look(self._agent.encoder.state(observation))
        return int(self._agent.learner.preferences(outputs, None).argmax())

    def policy(
        self, seed: int = 0, epsilon: float | None = None, *, env: Env | None = None
    ) -> TrainedPolicy:
        """A policy that plays as evaluation does, with its macros and Abandon Ship.

        Args:
            seed: Decides any random actions, as the `seed` of `evaluate` does.
            epsilon: The chance of a random action. By default the run's `eval_epsilon`, which is
                0 outside Atari.
            env: The environment to be played, if it has a `NormalizeObservation` wrapper. That
                wrapper is given the statistics of training, and frozen.
        """
        epsilon = self._epsilon if epsilon is None else check_fraction("epsilon", epsilon)
        if env is not None:
            set_observation_statistics(env, self._agent.observation_statistics, frozen=True)
        elif self._agent.observation_statistics:
            log.warning(
                "This agent trained under NormalizeObservation. Call policy(env=env), so that "
                "your environment normalises with the same statistics."
            )
        policy = self._new_policy(check_count("seed", seed, least=0))
        return TrainedPolicy(self._agent, policy, epsilon)


def train(config: Config, *, callback: _Callback | None = None) -> dict[str, Any]:
    """Train an agent, write its run folder, and return the content of `result.json`.

    `callback` is given each line of `metrics.jsonl` as a dict. If it raises, the run is saved for
    `resume` and the exception goes on. Ctrl-C and SIGTERM do the same, and raise
    `KeyboardInterrupt` or `SystemExit`. Messages go to the logger `agrl`.
    """
    _check_functions(callback=callback)
    plan = resolve(config)
    env = config.env if callable(config.env) else None
    torso = config.torso if callable(config.torso) else None
    out = None if config.out is None else Path(config.out)
    return start_run(Assembly(plan, plan.device, env, torso), out, Listeners(callback))


def resume(
    folder: str | PathLike[str],
    *,
    env: _MakeEnv | None = None,
    torso: str | _MakeTorso | None = None,
    callback: _Callback | None = None,
) -> dict[str, Any]:
    """Go on with a run that was stopped, and return the content of `result.json`.

    Nothing that the folder names is imported or called. So a run with a function or a module of
    its own needs it again, as `env` or `torso`: the function itself, or its name as for `Config`.
    """
    _check_functions(callback=callback)
    return resume_run(RunFolder(Path(folder)), _given(env, torso, None), Listeners(callback))


def evaluate(
    folder: str | PathLike[str],
    *,
    env: _MakeEnv | None = None,
    torso: str | _MakeTorso | None = None,
    episodes: int | None = None,
    seed: int | None = None,
    epsilon: float | None = None,
) -> dict[str, Any]:
    """Score a run's agent, and return what `agrl evaluate --json` prints.

    By default it plays the episodes of the run's own final evaluation. Another `seed` gives
    others. `env` and `torso` are as for `resume`; `env` may be any task with the same spaces.
    `epsilon` is the chance of a random action, by default the run's `eval_epsilon`.
    """
    epsilon = None if epsilon is None else check_fraction("epsilon", epsilon)
    seed = 0 if seed is None else check_count("seed", seed, least=0)
    assembly, agent = saved_run(RunFolder(Path(folder)), _given(env, torso, "auto"))
    if episodes is None:
        episodes = assembly.plan.settings.evaluation.eval_episodes
    n_episodes = check_count("episodes", episodes, least=1)
    return assembly.evaluate(agent, n_episodes, seed=seed, epsilon=epsilon)


def load(run_folder: str | PathLike[str], torso: _MakeTorso | None = None) -> TrainedAgent:
    """The agent of a run, on the CPU, with `policy()`, `action_set` and `act(observation)`.

    An unfinished run gives the agent of its last checkpoint. No environment is made, and nothing
    that the files name is imported, so a run with a torso function needs it again as `torso`.
    """
    _check_functions(torso=torso)
    run = RunFolder(Path(run_folder))
    assembly = Assembly(run.read_plan(), torso=torso)
    if torso is None and (name := assembly.plan.torso_function):
        raise InputError(f"{run.path} has the torso {name!a}; pass that function again, as torso=")
    agent = assembly.saved_agent(run.read_model(), run.model)
    epsilon = assembly.plan.settings.evaluation.eval_epsilon
    return TrainedAgent(agent, partial(assembly.evaluation_policy, agent), epsilon)


def _given(env: Any, torso: Any, device: str | None) -> Given:
    for name, value in [("env", env), ("torso", torso)]:
        if not (value is None or callable(value) or (isinstance(value, str) and value)):
            raise InputError(f"{name} must be a function or a name, not {value!r}")
    return Given(env, torso, device=device)


def _check_functions(**arguments: Any) -> None:
    for name, value in arguments.items():
        if value is not None and not callable(value):
            raise InputError(f"{name} must be a function, not {value!r}")
