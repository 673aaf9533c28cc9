"""`agrl discover`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from tyro.conf import Positional, arg

from agrl.cli.flags import shown_as
from agrl.envs.actions import spell
from agrl.errors import InputError, check_count
from agrl.formats import write_atomically
from agrl.macros.discovery import ActionGrammar
from agrl.macros.file import MacroFile
from agrl.macros.recordings import Recording, joined, read_recording


@dataclass(frozen=True)
class Discover:
    """Find macros in recorded episodes, and print them, best first."""

    paths: Annotated[Positional[tuple[Path, ...]], shown_as("PATH ...")]
    """A file of episodes (JSON, a table or .npy), a run folder, or a Minari dataset's folder."""
    output: Annotated[Path | None, shown_as("FILE")] = None
    """Save them as a macro file, which training takes."""
    html: Annotated[Path | None, shown_as("FILE")] = None
    """Write a page that draws the grammar over the episodes."""
    max_macros: Annotated[int, arg(metavar="N")] = 32
    """The most macros to give."""
    max_length: Annotated[int | None, shown_as("N")] = None
    """The most actions in a macro."""

    def run(self) -> None:
        self._check()
        recording = joined([read_recording(path) for path in self.paths])
        if not any(map(len, recording.episodes)):
            raise InputError("there is no action in any of these episodes")
        mined = ActionGrammar(recording.episodes, method="sequitur", k=2, mdl=True)
        macros = mined.macros(self.max_length)[: self.max_macros]
        if self.output:
            MacroFile(macros, None, recording.frame_skip, recording.buttons).write(self.output)
        if self.html:
            write_atomically(self.html, mined.page(recording.name).encode())
        print("\n".join(_spell(macro, recording) for macro in macros) or _NOTHING)

    def _check(self) -> None:
        if not self.paths:
            raise InputError("name a file of episodes, a run folder or a Minari dataset")
        check_count("--max-macros", self.max_macros, least=1)
        if self.max_length is not None:
            check_count("--max-length", self.max_length, least=2)
        taken = [path.resolve() for path in self.paths]
        for output in filter(None, (self.output, self.html)):
            if output.exists() and any(map(output.resolve().is_relative_to, taken)):
                raise InputError(f"{output} belongs to an input, and would be overwritten")
            if output.resolve() in taken:
                raise InputError(f"{output} is named twice, and would be overwritten")
            taken.append(output.resolve())


_NOTHING = "No macro: no repeat in these episodes is common enough to shorten them."


def _spell(macro: tuple[object, ...], recording: Recording) -> str:
    text = spell(macro, recording.name)
    return text if text.isprintable() else ascii(text)
