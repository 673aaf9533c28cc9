"""Find hierarchical structure in sequences. Only the names in `__all__` are public."""

from importlib import import_module as _import_module

__all__ = [
    "Grammar",
    "Rule",
    "Sequitur",
    "Tokenizer",
    "hindsight",
    "induce",
    "induce_many",
    "load",
    "read",
]

TYPE_CHECKING = False  # type checkers take it for true, and `typing` is slow to import
if TYPE_CHECKING:
    from grammar.data import read
    from grammar.induction import Sequitur, induce, induce_many
    from grammar.matching import hindsight
    from grammar.model import Grammar, Rule, load
    from grammar.tokenizer import Tokenizer
else:
    # Each name loads on first use, so that the command can catch Ctrl-C while NumPy is imported.
    _HOMES = {
        "Grammar": "grammar.model",
        "Rule": "grammar.model",
        "Sequitur": "grammar.induction",
        "Tokenizer": "grammar.tokenizer",
        "hindsight": "grammar.matching",
        "induce": "grammar.induction",
        "induce_many": "grammar.induction",
        "load": "grammar.model",
        "read": "grammar.data",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'grammar' has no attribute {name!r}")
        value = globals()[name] = getattr(_import_module(_HOMES[name]), name)
        return value

    def __dir__() -> list[str]:
        return list(__all__)


del TYPE_CHECKING
