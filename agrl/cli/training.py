"""`agrl train`, `resume` and `evaluate`."""

import json
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from tyro.conf import Positional, arg

from agrl.cli import terminal
from agrl.cli.flags import (
    Arguments,
    Assignments,
    Number,
    PresetSwitch,
    Run,
    Switch,
    Torso,
    assignments,
    env_arguments,
    shown_as,
)
from agrl.config.request import Config
from agrl.errors import check_count, check_fraction


@dataclass(frozen=True)
class Train:
    """Train an agent and write a run folder."""

    env: Annotated[Positional[str], shown_as("ENV")]
    """An Atari game, hanoi, a gymnasium id, module:Id or module:function."""
    agent: Annotated[str, arg(metavar="sac|ddqn")] = Config.agent
    """The learner."""
    preset: Annotated[str | None, shown_as("fast|sparse|paper")] = None
    """The settings to start from. By default sparse on MiniGrid and BabyAI, and otherwise fast."""
    macros: Annotated[str, arg(metavar="grammar|none|repeat|random|FILE")] = "grammar"
    """Where macros come from: the grammar, nowhere, held buttons, random actions, or a file."""
    steps: Number = None
    """The budget, in primitive steps."""
    seed: Annotated[int, arg(metavar="N")] = Config.seed
    """On one CPU, with the same threads, the same seed gives the same run."""
    eval_episodes: Number = None
    """Episodes in the final evaluation."""
    device: Annotated[str, arg(metavar="D")] = Config.device
    """A torch device. auto is CUDA if this torch can use a card, and otherwise the CPU."""
    out: Annotated[Path | None, shown_as("FOLDER")] = None
    """The run folder, which must be new or empty. By default a new one in runs/."""
    rounds: Number = None
    """How many times to look for macros."""
    hindsight: PresetSwitch = None
    """Learn about every macro that play matches, and not only the one that was chosen."""
    balanced_replay: PresetSwitch = None
    """Give each move an equal share of a batch."""
    abandon_z: Annotated[str, shown_as("Z|None")] = "preset"
    """How bad a macro's next step must look before it is left (Abandon Ship). None never is."""
    transfer: PresetSwitch = None
    """Keep the networks when macros arrive."""
    torso: Annotated[str | None, shown_as("FOLDER|module:function")] = None
    """The network's first layers: frozen from an earlier run, or made by your function."""
    init: Annotated[str | None, shown_as("FOLDER")] = None
    """Start from the weights and macros of an earlier run."""
    demos: Annotated[str | None, shown_as("PATH")] = None
    """Recorded actions to take macros from: a file, a run folder or a Minari dataset's folder."""
    set: Assignments = field(default_factory=list)
    """Any setting in docs/settings.md, or env.NAME for an argument of the environment."""

    def run(self) -> None:
        from agrl.runs.planning import resolve

        flags = {key: value for key, value in vars(self).items() if key != "set"}
        plan = resolve(Config(**flags, overrides=dict(assignments(self.set))))

        from agrl.runs.assembly import Assembly
        from agrl.runs.runner import Listeners, start_run

        with terminal.showing_progress() as progress:
            result = start_run(Assembly(plan, plan.device), self.out, Listeners(progress=progress))
        terminal.show_scores(plan.env, result)


@dataclass(frozen=True)
class Resume:
    """Go on with a run that was stopped."""

    folder: Run
    env: Annotated[str | None, shown_as("ENV")] = None
    """The run's module:function or module:Id, if it has one."""
    torso: Torso = None
    set: Arguments = field(default_factory=list)
    device: Annotated[str | None, shown_as("D")] = None
    """A torch device, or auto for CUDA where there is one. By default, the run's."""

    def run(self) -> None:
        from agrl.runs.folder import RunFolder
        from agrl.runs.reopening import Given
        from agrl.runs.runner import Listeners, resume_run

        given = Given(self.env, self.torso, env_arguments(self.set), self.device)
        with terminal.showing_progress() as progress:
            result = resume_run(RunFolder(self.folder), given, Listeners(progress=progress))
        terminal.show_scores(result["env"], result)


@dataclass(frozen=True)
class Evaluate:
    """Score a trained agent, and film it."""

    folder: Run
    env: Annotated[str | None, shown_as("ENV")] = None
    """Another task with the same spaces, as ALE/Pong-v5 for Pong; or the run's own code again."""
    torso: Torso = None
    set: Arguments = field(default_factory=list)
    epsilon: Annotated[float | None, shown_as("E")] = None
    """The chance of a random action. By default the run's, which is 0 outside Atari."""
    eval_episodes: Number = None
    """By default the run's own number, or 1 for a video."""
    seed: Annotated[int, shown_as("N")] = 0
    """0, the default, gives the episodes of the run's own evaluation."""
    video: Annotated[Path | None, shown_as("FILE")] = None
    """Film the episodes, as .mp4, .webm or .avi."""
    device: Annotated[str, arg(metavar="D")] = "auto"
    """A torch device, or auto for CUDA where there is one."""
    json: Switch = False
    """Print the result as JSON."""

    def run(self) -> None:
        from agrl.config.settings import check_setting
        from agrl.runs.folder import RunFolder
        from agrl.runs.reopening import Given, saved_run

        seed = check_count("seed", self.seed, least=0)
        epsilon = None if self.epsilon is None else check_fraction("epsilon", self.epsilon)
        given = Given(self.env, self.torso, env_arguments(self.set), self.device)
        assembly, agent = saved_run(RunFolder(self.folder), given)
        usual = 1 if self.video else assembly.plan.settings.evaluation.eval_episodes
        episodes = check_setting("eval_episodes", self.eval_episodes or usual)
        with ExitStack() as stack:
            progress, film = stack.enter_context(terminal.showing_progress()), None
            if self.video is not None:
                from agrl.cli.video import filming

                film = stack.enter_context(filming(self.video, agent))
            scores = assembly.evaluate(
                agent, episodes, film, progress, seed=seed, epsilon=epsilon, render=bool(film)
            )
        if self.json:
            print(json.dumps(scores))
        else:
            terminal.show_scores(assembly.env_name, scores)
