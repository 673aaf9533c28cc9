"""`agrl resume`."""

from dataclasses import dataclass
from typing import Annotated

from agrl.cli import terminal
from agrl.cli.flags import Run, shown_as


@dataclass(frozen=True)
class Resume:
    """Go on with a run that was stopped."""

    folder: Run
    device: Annotated[str | None, shown_as("D")] = None
    """A torch device, or auto for CUDA where there is one. By default, the run's."""

    def run(self) -> None:
        from agrl.api.assembly import Assembly
        from agrl.api.lifecycle import go_on
        from agrl.runs.folder import RunFolder
        from agrl.runs.runner import Listeners

        folder = RunFolder(self.folder)
        plan = folder.read_plan()
        assembly = Assembly(plan, self.device or plan.device)
        with terminal.showing_progress() as progress:
            result = go_on(assembly, folder, Listeners(progress=progress))
        terminal.show_scores(result["env"], result)
