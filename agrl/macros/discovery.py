"""Macros from the grammar of recorded episodes."""

from collections.abc import Iterable, Mapping, Set
from numbers import Number
from typing import Any, Literal

import numpy as np

import grammar
from agrl.checks import check_count
from agrl.errors import InputError


def discover(
    episodes: Iterable[Any],
    *,
    returns: Iterable[float] | None = None,
    best: int | None = None,
    max_macros: int | None = 32,
    max_length: int | None = None,
    method: Literal["sequitur", "repair", "iggi"] = "sequitur",
    k: int = 2,
    mdl: bool = True,
) -> list[tuple[Any, ...]]:
    """Find the action sequences that best compress some episodes.

    Args:
        episodes: A list or array of actions for each episode, or a Minari dataset.
        returns: A number for each episode, by which `best` chooses. Episodes that carry their
            rewards, as Minari's do, need none.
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
    sequences, own_returns = _read(episodes)
    if best is not None:
        scores = _check_returns(own_returns if returns is None else returns, len(sequences))
        kept = np.sort(np.argsort(-scores, kind="stable")[:best])
        sequences = [sequences[index] for index in kept]

    induced = grammar.induce_many(sequences, method=method, k=k, mdl=mdl)
    expansions = (rule.expand() for rule in induced.top(len(induced.rules), max_length=max_length))
    # Two rules can have one expansion.
    return list(dict.fromkeys(map(_as_macro, expansions)))[:max_macros]


def _read(episodes: Any) -> tuple[list[Any], list[float] | None]:
    """Each episode's actions, and their returns if all of them carry rewards."""
    if hasattr(episodes, "iterate_episodes"):
        episodes = episodes.iterate_episodes()
    misleads = isinstance(episodes, str | bytes | Mapping | Set) or hasattr(episodes, "columns")
    if misleads or not isinstance(episodes, Iterable):
        raise InputError(
            "episodes must be a list with a sequence of actions for each episode, or a Minari "
            f"dataset, not a {type(episodes).__name__}"
        )
    sequences, returns = [], []
    for episode in episodes:
        if isinstance(episode, Number):
            raise InputError("episodes holds actions, not episodes; pass one episode as [actions]")
        sequences.append(getattr(episode, "actions", episode))
        if hasattr(episode, "rewards"):
            returns.append(float(np.sum(episode.rewards)))
    return sequences, returns if len(returns) == len(sequences) else None


def _check_returns(returns: Any, count: int) -> np.ndarray[Any, np.dtype[np.float64]]:
    if returns is None:
        raise InputError("best needs returns, a number for each episode, to choose by")
    problem = f"returns must hold one finite number for each of the {count} episodes"
    try:
        scores = np.array(list(returns), np.float64)
    except (TypeError, ValueError):
        raise InputError(problem) from None
    if scores.shape != (count,) or not np.isfinite(scores).all():
        raise InputError(problem)
    return scores


def _as_macro(expansion: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(item.item() if isinstance(item, np.generic) else item for item in expansion)
