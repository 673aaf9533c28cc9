"""`agrl evaluate`."""

import json
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from tyro.conf import arg

from agrl.cli import terminal
from agrl.cli.flags import Arguments, Run, Switch, Torso, env_arguments, shown_as
from agrl.errors import check_count, check_fraction


@dataclass(frozen=True)
class Evaluate:
    """Score a trained agent, and film it."""

    folder: Run
    env: Annotated[str | None, shown_as("ENV")] = None
    """Another task with the same spaces; or the run's module:function or module:Id."""
    torso: Torso = None
    set: Arguments = field(default_factory=list)
    epsilon: Annotated[float | None, shown_as("E")] = None
    """The chance of a random action. By default the run's, which is 0 outside Atari."""
    eval_episodes: Annotated[str | None, shown_as("N", aliases=["--episodes"])] = None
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
        from agrl.api.lifecycle import saved_run
        from agrl.api.reopening import Given
        from agrl.config.overrides import check_overrides
        from agrl.runs.folder import RunFolder

        seed = check_count("seed", self.seed, least=0)
        epsilon = None if self.epsilon is None else check_fraction("epsilon", self.epsilon)
        given = Given(self.env, self.torso, env_arguments(self.set), self.device)
        assembly, agent = saved_run(RunFolder(self.folder), given)
        usual = 1 if self.video else assembly.plan.settings.evaluation.eval_episodes
        [episodes] = check_overrides({"eval_episodes": self.eval_episodes or usual}).values()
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
