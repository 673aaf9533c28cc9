"""`train`, `resume`, `evaluate` and `load`. Only this package builds parts."""

from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from agrl.api.assembly import Assembly
from agrl.api.lifecycle import go_on, saved_run, start
from agrl.api.reopening import Given
from agrl.config import Config
from agrl.errors import InputError, check_count, check_fraction
from agrl.planning import resolve
from agrl.runs.folder import RunFolder
from agrl.runs.runner import Listeners
from agrl.training.trained import TrainedAgent

_Callback = Callable[[dict[str, Any]], object]
_MakeEnv = str | Callable[..., Any]
_MakeTorso = Callable[[Any], Any]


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
    return start(Assembly(plan, plan.device, env, torso), out, Listeners(callback))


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
    return go_on(RunFolder(Path(folder)), _given(env, torso, None), Listeners(callback))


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
