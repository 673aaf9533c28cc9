"""`agrl train`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from tyro.conf import Positional, arg

from agrl.cli import terminal
from agrl.cli.flags import Assignments, Number, PresetSwitch, assignments, shown_as
from agrl.config import Config


@dataclass(frozen=True)
class Train:
    """Train an agent and write a run folder."""

    env: Annotated[Positional[str], shown_as("ENV")]
    """An Atari game, hanoi, a gymnasium id, module:Id or module:function."""
    agent: Annotated[str, arg(metavar="sac|ddqn")] = Config.agent
    """The learner."""
    preset: Annotated[str | None, shown_as("fast|sparse|paper")] = None
    """The settings to start from."""
    macros: Annotated[str, arg(metavar="grammar|none|repeat|random|FILE")] = "grammar"
    """Where macros come from."""
    steps: Number = None
    """The budget, in primitive steps."""
    seed: Annotated[int, arg(metavar="N")] = Config.seed
    """Decides everything random in the run."""
    eval_episodes: Number = None
    """Episodes in the final evaluation."""
    device: Annotated[str, arg(metavar="D")] = Config.device
    """A torch device, or auto for CUDA where there is one."""
    out: Annotated[Path | None, shown_as("FOLDER")] = None
    """The run folder. By default, a new one in runs/."""
    rounds: Number = None
    """How many times to look for macros."""
    hindsight: PresetSwitch = None
    """Hindsight Action Replay."""
    balanced_replay: PresetSwitch = None
    """Give each move an equal share of a batch."""
    abandon_z: Annotated[str, shown_as("Z|None")] = "preset"
    """The threshold of Abandon Ship. None turns it off."""
    transfer: PresetSwitch = None
    """Keep the networks when macros arrive."""
    torso: Annotated[str | None, shown_as("FOLDER|module:function")] = None
    """An earlier run whose torso is loaded and frozen, or a function that makes one."""
    init: Annotated[str | None, shown_as("FOLDER")] = None
    """Start from the weights and macros of an earlier run."""
    demos: Annotated[str | None, shown_as("PATH")] = None
    """Recorded actions to take macros from: a file, a run folder or a Minari dataset's folder."""
    set: Assignments = field(default_factory=list)
    """Any setting in docs/settings.md, or env.NAME for an argument of the environment."""

    def run(self) -> None:
        from agrl.planning import resolve

        flags = {key: value for key, value in vars(self).items() if key != "set"}
        plan = resolve(Config(**flags, overrides=dict(assignments(self.set))))

        from agrl.api.assembly import Assembly
        from agrl.api.lifecycle import start
        from agrl.runs.runner import Listeners

        with terminal.showing_progress() as progress:
            result = start(Assembly(plan, plan.device), self.out, Listeners(progress=progress))
        terminal.show_scores(plan.env, result)
