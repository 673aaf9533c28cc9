"""`agrl evaluate`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from tyro.conf import arg

from agrl.cli import terminal
from agrl.cli.flags import Run, Switch, shown_as


@dataclass(frozen=True)
class Evaluate:
    """Score a trained agent, and film it."""

    folder: Run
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
        from agrl.config.overrides import check_overrides
        from agrl.runs.folder import RunFolder

        assembly, agent = saved_run(RunFolder(self.folder), self.device)
        usual = 1 if self.video else assembly.plan.settings.evaluation.eval_episodes
        [episodes] = check_overrides({"eval_episodes": self.eval_episodes or usual}).values()
        if self.video is None:
            scores = assembly.evaluate(agent, episodes, lambda episode, turn: None, self.seed)
        else:
            from agrl.cli.video import filming

            with filming(self.video, agent) as add_frame:
                scores = assembly.evaluate(agent, episodes, add_frame, self.seed, render=True)
        if self.json:
            print(json.dumps(scores))
        else:
            terminal.show_scores(assembly.plan.env, scores)
