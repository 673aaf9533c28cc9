"""`agrl resume`."""

from dataclasses import dataclass, field
from typing import Annotated

from agrl.cli import terminal
from agrl.cli.flags import Arguments, Run, Torso, env_arguments, shown_as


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
        from agrl.api.lifecycle import go_on
        from agrl.api.reopening import Given
        from agrl.runs.folder import RunFolder
        from agrl.runs.runner import Listeners

        given = Given(self.env, self.torso, env_arguments(self.set), self.device)
        with terminal.showing_progress() as progress:
            result = go_on(RunFolder(self.folder), given, Listeners(progress=progress))
        terminal.show_scores(result["env"], result)
