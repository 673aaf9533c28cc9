"""Macros from the grammar of recorded episodes."""

from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from typing import Any, Literal

import numpy as np

import grammar
from agrl.errors import InputError, check_count
from agrl.macros.recordings import read_recording

Method = Literal["sequitur", "repair", "iggi", "smallest"]


def discover(
    episodes: Iterable[Any] | PathLike[str],
    *,
    returns: Iterable[float] | None = None,
    best: int | None = None,
    max_macros: int | None = 32,
    max_length: int | None = None,
    method: Method = "sequitur",
    k: int = 2,
    mdl: bool = True,
) -> list[tuple[Any, ...]]:
    """Find the action sequences that best compress some episodes.

    Args:
        episodes: A list or array of actions for each episode, a Minari dataset, or the path
            of one, of a JSON or JSON Lines file, or of a run folder.
        returns: A number for each episode, by which `best` chooses. Episodes that carry their
            rewards, as Minari's and a run's do, need none.
        best: Use only this many episodes, those with the highest returns.
        max_macros: The most macros to return, or None for all.
        max_length: The most actions in a macro.
        method, k, mdl: As for `grammar.induce`.

    Returns:
        Tuples of actions, best first as `Grammar.top` ranks them. There may be none.
    """
    limits = {"best": (best, 1), "max_macros": (max_macros, 0), "max_length": (max_length, 2)}
    for name, (value, least) in limits.items():
        if value is not None:
            check_count(name, value, least)
    if returns is not None and best is None:
        raise InputError("returns only serves to choose episodes: add best=N, or leave it out")
    recording = read_recording(episodes)
    sequences = recording.episodes
    if best is not None:
        scores = _check_returns(recording.returns if returns is None else returns, len(sequences))
        sequences = [sequences[index] for index in best_indices(scores, best)]
    return ActionGrammar(sequences, method, k, mdl).macros(max_length)[:max_macros]


class ActionGrammar:
    """The grammar of some episodes' actions."""

    def __init__(self, episodes: Sequence[Any], method: Method, k: int, mdl: bool) -> None:
        self._episodes = episodes
        self._options: dict[str, Any] = {"method": method, "k": k, "mdl": mdl}
        self.grammar = grammar.induce_many(episodes, **self._options)

    def macros(self, max_length: int | None) -> list[tuple[Any, ...]]:
        """The rules' expansions, best first. Two rules may share one, which is given once."""
        rules = self.grammar.top(len(self.grammar.rules), max_length=max_length)
        return list(dict.fromkeys(_as_macro(rule.expand()) for rule in rules))

    def page(self, name: Callable[[Any], str]) -> str:
        """The rules drawn over the episodes, as HTML, with each action under its name."""
        named = [list(map(name, _as_macro(episode))) for episode in self._episodes]
        titles = [f"Episode {i + 1}" for i in range(len(named))]
        return grammar.induce_many(named, **self._options).to_html(titles)


def best_indices(returns: Any, count: int) -> list[int]:
    """Where the highest returns are, in their own order. The earlier one wins a tie."""
    return sorted(np.argsort(-np.asarray(returns), kind="stable")[:count].tolist())


def _check_returns(returns: Any, count: int) -> np.ndarray[Any, np.dtype[np.float64]]:
    if returns is None:
        raise InputError("best needs returns, a number for each episode, to choose by")
    problem = f"returns must hold one finite number for each of the {count} episodes"
    try:
        scores = np.array(list(returns), np.float64)
    except (OverflowError, TypeError, ValueError):
        raise InputError(problem) from None
    if scores.shape != (count,) or not np.isfinite(scores).all():
        raise InputError(problem)
    return scores


def _as_macro(expansion: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(item.item() if isinstance(item, np.generic) else item for item in expansion)
