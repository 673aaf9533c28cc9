"""Find hierarchical structure in sequences. Only the names in `__all__` are public."""

from grammar.induction import Sequitur, induce, induce_many
from grammar.matching import hindsight
from grammar.model import Grammar, Rule, load

__all__ = ["Grammar", "Rule", "Sequitur", "hindsight", "induce", "induce_many", "load"]
