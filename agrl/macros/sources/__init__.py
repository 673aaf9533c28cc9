"""Where a round's macros come from: the grammar, or one of its controls."""

from collections.abc import Callable

from agrl.config.settings import MiningSettings
from agrl.macros.sources.held import HeldButtons
from agrl.macros.sources.mined import MinedMacros
from agrl.macros.sources.scrambled import ScrambledMacros
from agrl.macros.sources.source import Source

SOURCES: dict[str, Callable[[MiningSettings], Source]] = {
    "grammar": MinedMacros,
    "none": Source,
    "repeat": HeldButtons,
    "random": ScrambledMacros,
}
